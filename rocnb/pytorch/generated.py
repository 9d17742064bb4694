"""The kernels that torch.compile generates, and what the code that Inductor writes says of them."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.capture import Capture, conform
from rocnb.capture.compat import categories
from rocnb.capture.merge import concatenate
from rocnb.pytorch.operators import rule

NAME = re.compile(r"triton_(?:poi|red|per|spl|tem|for|unk)_(?:fused_?)?(\w*?)(?:_?\d+)?")
_DEFINITION = re.compile(
    r"^((?:#.*\n)*)\w+ = async_compile\.triton\('(\w+)', '''\n?((?s:.*?))^'''", re.MULTILINE
)
_PLACE = re.compile(r"\s*# File: (.+):(\d+) in ")
_ASSIGNED = re.compile(r"\s*(\w+)(?::| =)")


class Definition(NamedTuple):
    operators: str | None
    nodes: list[str]  # of the graph that Inductor was given
    source: str


def definitions(code: str) -> dict[str, Definition]:
    """The kernels in a file that Inductor wrote, by name."""
    found = {}
    for comments, name, source in _DEFINITION.findall(code):
        fused = re.search(r"Original ATen: \[(.+)\]", comments)
        nodes = re.findall(r"%(\w+) :.* = call_function", comments)
        nodes += re.findall(r"\w+", " ".join(re.findall(r" => (.*)", comments)))
        kernel = source[max(source.find("@triton.jit\ndef " + name), 0) :]
        found[name] = Definition(fused and fused[1].replace(".", "::"), nodes, kernel.strip())
    return found


def node_lines(graph: str) -> dict[str, tuple[str, int]]:
    """The file and line of each node, from a graph as `print_readable` gives it."""
    found, place = {}, None
    for line in graph.splitlines():
        if match := _PLACE.match(line):
            place = match[1], int(match[2])
        elif "# No stacktrace" in line:
            place = None
        elif place and (match := _ASSIGNED.match(line)):
            found[match[1]] = place
    return found


def operators_in_name(kernel: str) -> str | None:
    """From its name alone, which joins operators with underscores, though theirs have some too."""
    match = NAME.fullmatch(kernel)
    rest = match[1] if match else ""
    found: list[str] = []
    while rest:
        ends = [each.start() for each in re.finditer("(?<=[^_])(_|$)", rest)]
        known = (end for end in reversed(ends) if rest[:end] == "_to_copy" or _is_known(rest[:end]))
        end = next(known, ends[0] if ends else len(rest))
        found.append(rest[:end])
        rest = rest[end + 1 :]
    return ", ".join(found) or None


def _is_known(name: str) -> bool:
    return rule(f"aten::{name}") is not None


def with_generated_operators(capture: Capture) -> Capture:
    """A generated kernel is an operator of its own, as torch.profiler has it. For one process."""
    names = list(filter(NAME.fullmatch, categories(capture.arrays["symbols"]["name"])))
    if not names:
        return capture
    raw, calls, symbols = capture["dispatches"], capture["operator_calls"], capture["symbols"]
    own = symbols[symbols["name"].isin(names)].set_index("symbol_id")["name"]
    name = own.reindex(raw["symbol_id"]).set_axis(raw.index).astype("string")
    new = name.notna() & name.ne(raw["operator"].astype("string")).fillna(True)
    ids = np.cumsum(new.to_numpy(bool)) + calls["operator_call"].to_numpy().max(initial=-1)
    added = raw.loc[new, ["process", "module", "phase"]].assign(
        operator_call=ids[new], operator=name[new], launches=1
    )
    return capture.replace(
        dispatches=raw.assign(
            operator=raw["operator"].astype("string").mask(new, name),
            operator_call=raw["operator_call"].mask(new, pd.Series(ids, raw.index)),
        ),
        operator_calls=concatenate([calls, conform("operator_calls", added)]),
    )
