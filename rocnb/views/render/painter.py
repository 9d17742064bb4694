"""The program behind `pictures`: Vega-Lite charts in and data URLs out, as lines of JSON."""

import base64
import contextlib
import json
import os
import re
import resource
import sys
from typing import Any

import vl_convert

_TAG = re.compile(r"<[^>]*>")
# Within an image nothing reads these, nor sees a hundredth of a pixel.
_UNSEEN = re.compile(r""" (?:class|role|aria-[a-z]+|pointer-events)="[^"]*"|(?<=\.\d\d)\d+""")
_LARGE_SVG = 40_000


def data_url(spec: dict[str, Any]) -> str:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    kind, image = "svg+xml", _TAG.sub(lambda tag: _UNSEEN.sub("", tag[0]), svg).encode()
    if len(image) > _LARGE_SVG and len(png := vl_convert.svg_to_png(svg)) < len(image):
        kind, image = "png", png
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The engine prints its warnings to standard output.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        data_url({"mark": "point"})  # starts the engine
        for line in sys.stdin:
            pictures = {}
            for name, spec in json.loads(line).items():
                with contextlib.suppress(ValueError):
                    pictures[name] = data_url(spec)
            print(json.dumps(pictures), file=answers, flush=True)
