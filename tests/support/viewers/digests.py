"""Holds a digest to the schema that the package ships."""

import json
from importlib import resources

import jsonschema

SCHEMA = json.loads((resources.files("rocnb.views.digest") / "schema.json").read_text())


def checked(digest):
    jsonschema.validate(digest, SCHEMA)
    assert json.loads(json.dumps(digest, allow_nan=False)) == digest
    return digest
