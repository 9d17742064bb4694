"""Write what the front end takes from rocnb/views/model, or `--check` it.

That is the types of its messages, and the figures by which its own formatting is tested.
"""

import argparse
import inspect
import json
import sys
import types
import typing
from pathlib import Path

from typing_extensions import get_type_hints, is_typeddict

from rocnb.views.model import formats, messages
from rocnb.views.model.charts import Spec
from rocnb.views.render.hosts import MIME_TYPE

FRONT_END = Path(__file__).parents[1] / "labextension"
_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", types.NoneType: "null"}


def _type(hint: typing.Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint == Spec:
        return "Spec"
    if is_typeddict(hint):
        return str(hint.__name__)
    if origin is list:
        item = _type(arguments[0])
        return f"({item})[]" if "|" in item and not item.startswith("[") else f"{item}[]"
    if origin is dict:
        return f"Record<{', '.join(map(_type, arguments))}>"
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
    lines = inspect.cleandoc(struct.__doc__ or "").splitlines()
    comment = f"/** {lines[0]} */\n" if lines else ""
    if lines[1:]:
        comment = "".join(["/**\n", *(f" * {line}".rstrip() + "\n" for line in lines), " */\n"])
    return f"{comment}export interface {struct.__name__} {{\n{fields}}}\n"


def typescript() -> str:
    units = "".join(f'  [{scale}, "{name}"],\n' for scale, name in formats.TIME_UNITS)
    head = f"""// scripts/payload.py writes this from rocnb/views/model/messages.py. Do not edit.

export const MIME_TYPE = "{MIME_TYPE}";
export const VERSION = {messages.VERSION};
export const PIECE_SPANS = {messages.PIECE_SPANS};
export const NAMED_KERNELS = {messages.NAMED_KERNELS};
export const TIME_UNITS = [
{units}] as const;

export type Spec = Record<string, unknown>;
"""
    return "\n".join([head, *map(_interface, filter(is_typeddict, vars(messages).values()))])


def formatted() -> str:
    """The front end words the figures that change as the user zooms, and must do so alike."""
    edges = (0, 0.04, 1, 1.2, 9.996, 12.34, 99.94, 99.96, 123.4, 999.4, 999.6)
    amounts = [*edges, *(round(edge * 1000**power) for power in (1, 2, 3, 4) for edge in edges[1:])]
    cases = [
        (format.__name__, amount, format(amount))
        for format in (formats.count, formats.number, formats.percent, formats.duration)
        for amount in (amounts if format is formats.duration else edges)
    ]
    lines = ",\n".join(f"  {json.dumps(case, ensure_ascii=False)}" for case in cases)
    return f"[\n{lines}\n]\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is stale")
    check = parser.parse_args().check
    files = {"src/result/payload.ts": typescript(), "test/formatted.json": formatted()}
    for name, text in files.items():
        if not check:
            (FRONT_END / name).write_text(text, encoding="utf-8")
        elif (FRONT_END / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is stale. Run scripts/payload.py, then labextension/check.")
