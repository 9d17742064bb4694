"""Reads what the front end is sent."""

import base64
import json
import zlib

import numpy as np
import pandas as pd


def _inflated(text):
    return json.loads(zlib.decompress(base64.b64decode(text)))


def unpacked(packed):
    return _inflated(packed["deflated"])


def section(page, name):
    return next(one for one in unpacked(page.packed)["sections"] if one["name"] == name)


def piece(page, name):
    return _inflated(page.piece(name))


def marks(spans):
    """A lane's summary or piece, with a row for each block or span."""
    frame = pd.DataFrame([spans["kinds"][kind] for kind in spans["kind"]] or spans["kinds"])
    frame = frame.reindex(range(len(spans["start"])))
    plain = {key: spans[key] for key in ("length", "value", "holds", "linkLane") if key in spans}
    return frame.assign(
        **plain,
        **{key: np.cumsum(spans[key]) for key in ("start", "link") if key in spans},
        count=spans.get("count", 1),
        busy=spans.get("busy", spans["length"]),
    )
