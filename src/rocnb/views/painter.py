"""The program behind `pictures`: a Vega-Lite chart in, a data URL out, one line each."""

import base64
import os
import resource
import sys

import vl_convert

_LARGEST_SVG = 40_000


def data_url(spec: str) -> str:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    kind, image = "svg+xml", svg.encode()
    if len(image) > _LARGEST_SVG:
        kind, image = "png", vl_convert.svg_to_png(svg)
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The engine prints its warnings to standard output.
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        data_url('{"mark": "point"}')  # starts the engine
        for line in sys.stdin:
            print(data_url(line), file=answers, flush=True)
