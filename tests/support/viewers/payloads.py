"""Reads what the front end is sent."""

import base64
import json
import zlib


def unpacked(packed):
    return json.loads(zlib.decompress(base64.b64decode(packed["deflated"])))


def section(page, name):
    return next(one for one in unpacked(page.packed)["sections"] if one["name"] == name)
