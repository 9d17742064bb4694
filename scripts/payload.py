"""Write the front end's payload.ts from rocnb/views/model/messages.py, or `--check` it."""

import argparse
import json
import sys
import types
import typing
from pathlib import Path

from typing_extensions import get_type_hints, is_typeddict

from rocnb.views.model import messages
from rocnb.views.model.charts import Spec

TARGET = Path(__file__).parents[1] / "labextension/src/result/payload.ts"
_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", types.NoneType: "null"}


def _type(hint: typing.Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint == Spec:
        return "Spec"
    if is_typeddict(hint):
        return str(hint.__name__)
    if origin is list:
        item = _type(arguments[0])
        return f"({item})[]" if "|" in item else f"{item}[]"
    if origin is tuple:
        return f"[{', '.join(map(_type, arguments))}]"
    if origin is typing.Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (typing.Union, types.UnionType):
        return " | ".join(map(_type, arguments))
    return _PLAIN[hint]


def _interface(struct: typing.Any) -> str:
    fields = "".join(
        f"  {name}{'?' if name in struct.__optional_keys__ else ''}: {_type(hint)};\n"
        for name, hint in get_type_hints(struct).items()
    )
    comment = f"/** {struct.__doc__} */\n" if struct.__doc__ else ""
    return f"{comment}export interface {struct.__name__} {{\n{fields}}}\n"


def typescript() -> str:
    head = f"""// scripts/payload.py writes this from rocnb/views/model/messages.py. Do not edit.

export const MIME_TYPE = "{messages.MIME_TYPE}";
export const VERSION = {messages.VERSION};

export type Spec = Record<string, unknown>;
"""
    return "\n".join([head, *map(_interface, filter(is_typeddict, vars(messages).values()))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the file is stale")
    if not parser.parse_args().check:
        TARGET.write_text(typescript(), encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != typescript():
        sys.exit(f"{TARGET.name} is stale. Run scripts/payload.py, then labextension/check.")
