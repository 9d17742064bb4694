"""Each kind of value, from text or from Python. A ValueError says what to give instead."""

import keyword
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

StrPath = str | os.PathLike[str]

PC_SAMPLING = "21"
BLOCKS = {
    "0": "topstats",
    "1": "sysinfo",
    "2": "sol",
    "3": "memchart",
    "4": "roof",
    "5": "cpc",
    "6": "spi",
    "7": "wavefront",
    "10": "cu_ins",
    "11": "cu_pipe",
    "12": "lds",
    "13": "ins_cache",
    "14": "sl1d",
    "15": "tatd",
    "16": "vl1d",
    "17": "l2",
    "18": "l2_per_channel",
    PC_SAMPLING: "pc_sampling",
}
_BLOCK_OF_ALIAS = {alias: number for number, alias in BLOCKS.items()}
_BLOCK_NUMBER = re.compile(r"\d+(\.\d+){0,2}")


def _items(value: Any) -> list[Any]:
    """Text splits at commas, except inside the brackets of a C++ name."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | set | range) else [value]
    items, depth = [""], 0
    for character in value:
        depth = max(0, depth + (character in "<([") - (character in ">)]"))
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def list_of(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def convert_each(value: Any) -> tuple[Any, ...]:
        if not (items := _items(value)):
            raise ValueError("it needs at least one value")
        return tuple(dict.fromkeys(map(convert, items)))

    return convert_each


def whole(least: int, most: int = 2**63 - 1) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if not re.fullmatch(r"[0-9]+", str(value)) or not least <= int(value) <= most:
            limit = f" to {most}" if most < 2**63 - 1 else ""
            raise ValueError(f"give a whole number from {least}{limit}")
        return int(value)

    return convert


def one_of(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"choose from {', '.join(choices)}")
        return str(value)

    return convert


def block(value: Any) -> str:
    block = _BLOCK_OF_ALIAS.get(str(value), str(value))
    if not _BLOCK_NUMBER.fullmatch(block) or block.partition(".")[0] not in BLOCKS:
        known = ", ".join(f"{number} ({alias})" for number, alias in BLOCKS.items())
        raise ValueError(f"there is no block {value}. The blocks are {known}")
    return PC_SAMPLING if block.startswith(f"{PC_SAMPLING}.") else block


def counter(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z]\w*", value, re.ASCII):
        raise ValueError("give names of counters, such as SQ_WAVES,SQ_INSTS_LDS")
    return value


def counters(value: Any) -> tuple[str, ...]:
    """rocprofv3 parts them by spaces."""
    return list_of(counter)(",".join(value.split()) if isinstance(value, str) else value)


def formulas(value: Any) -> tuple[tuple[str, str], ...]:
    """Names and formulas, from "name=formula" or a dict. With no name, a formula is its own."""
    given = [f"{a}={b}" for a, b in value.items()] if isinstance(value, dict) else value
    parts = (item.rpartition("=") for item in list_of(text)(given))
    named = [(name.strip() or formula.strip(), formula.strip()) for name, _, formula in parts]
    if len(dict(named)) < len(named):
        raise ValueError("give each formula a name of its own")
    return tuple(named)


def pairs(value: Any) -> tuple[tuple[str, str], ...]:
    """Old and new names, from "old=new" or a dict."""
    given = [f"{a}={b}" for a, b in value.items()] if isinstance(value, dict) else value
    parts = [item.partition("=") for item in list_of(text)(given)]
    if not all(old and new for old, _, new in parts):
        raise ValueError("write each as OLD=NEW")
    return tuple((old.strip(), new.strip()) for old, _, new in parts)


def span(value: Any) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)(?:[:-]([0-9]+))?", str(value))
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise ValueError("give numbers or inclusive ranges, such as 1,5:8")
    return int(match[1]), int(match[2] or match[1])


def text(value: Any) -> str:
    if not isinstance(value, str | int) or not str(value) or "\0" in str(value):
        raise ValueError("give some text")
    return str(value)


def path(value: Any) -> str:
    return os.path.expanduser(text(os.fspath(value) if isinstance(value, os.PathLike) else value))


def list_of_paths(value: Any) -> tuple[str, ...]:
    """A comma may be part of a file's name."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(map(path, value if several else [value]))


def variable(value: Any) -> str:
    if not str(value).isidentifier() or keyword.iskeyword(value):
        raise ValueError("give the name of a Python variable, or use --save for a file")
    return str(value)


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("give True or False")
    return value


def unchanged(value: Any) -> Any:
    return value


def looks_like_counters(word: str) -> bool:
    return bool(re.fullmatch(r"([A-Z][A-Z0-9]*(_\w+)+,?)+", word))


def looks_like_blocks(word: str) -> bool:
    parts = word.strip(",").split(",")
    return all(part in _BLOCK_OF_ALIAS or _BLOCK_NUMBER.fullmatch(part) for part in parts)
