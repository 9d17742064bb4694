"""The graphs that a trace saw captured, and the traces of captures that servers write beside it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rocnb.capture import conform
from rocnb.capture.names import kernel_name
from rocnb.formats.common import files
from rocnb.formats.common.columns import optional_integers, positions
from rocnb.formats.kineto.callers import Spans
from rocnb.formats.kineto.events import Event
from rocnb.formats.kineto.model import Model
from rocnb.pytorch.graphs import Graph, Replay, as_nodes

FOLDER = "capture_traces"
_LAUNCH = re.compile(r"(?!.*(Graph|HostFunc)).*Launch")
# How vLLM and SGLang name a step, and a capture, after its number of tokens.
_TOKENS = (
    re.compile(r"execute_context_\d+\((\d+)\)_generation_\d+\((\d+)\)"),
    re.compile(r"(?:execute|capture)_(?:diffusion_)?(\d+)_"),
    re.compile(r"step\[.*\btoks=(\d+)"),
    re.compile(r"(?:step\[.*\bbs=|bs_)(\d+)"),
)


class _Listed(msgspec.Struct):
    file: str = ""
    batch_size: Any = None


def is_replay(calls: Sequence[Event]) -> Any:
    return np.array([*("GraphLaunch" in call.name for call in calls), False])


def replays(calls: list[Event], markers: list[Event]) -> dict[int, Replay]:
    launches = [call for call in calls if "GraphLaunch" in call.name]
    tokens = _tokens_around(launches, markers)
    return {call.args.correlation: Replay(own) for call, own in zip(launches, tokens, strict=True)}


def captured_graphs(
    events: Mapping[str, list[Event]], model: Model, size: int | None = None
) -> list[Graph]:
    calls = events["calls"]
    if not any("BeginCapture" in call.name for call in calls):
        return []
    ran = positions(
        *(optional_integers(events[k], "args.correlation") for k in ("kernels", "calls"))
    )
    groups: list[list[int]] = []
    capturing = False
    for row in sorted(range(len(calls)), key=lambda row: calls[row].ts):
        name = calls[row].name
        if "BeginCapture" in name or "EndCapture" in name:
            capturing = "Begin" in name
            groups += [[]] * capturing
        elif capturing and ran[row] < 0 and _LAUNCH.match(name):
            groups[-1].append(row)
    groups = [group for group in groups if group]
    rows = np.array([row for group in groups for row in group], np.int64)
    owned = {"process": 0}
    operator = model.operator[rows]
    nodes = as_nodes(model.origins(rows, operator))
    shared = (
        conform("operator_calls", {**model.operator_calls(operator), **owned}),
        conform("modules", {**model.modules, **owned}),
    )
    tokens = _tokens_around([calls[group[0]] for group in groups], events["markers"])
    ends = np.cumsum([len(group) for group in groups])
    return [
        Graph(
            nodes.iloc[end - len(group) : end],
            [_kernel_of(calls[row]) for row in group],
            np.zeros(len(group), np.int64),
            *shared,
            tokens=size or own,
        )
        for group, end, own in zip(groups, ends, tokens, strict=True)
    ]


def capture_traces(
    path: Path, rank: int | None, wanted: Iterable[Replay]
) -> dict[Path, int | None]:
    """The traces of captures beside a run that may hold its graphs, with their sizes."""
    folder = path.parent / FOLDER
    listing = folder / "execution_details.json"
    listed = []
    if listing.is_file():
        with files.reading(listing):
            listed = files.decode_text(bytearray(listing.read_bytes()), list[_Listed])
    sizes = {one.file: one.batch_size for one in listed if isinstance(one.batch_size, int)}
    traces = [one for one in sorted(folder.glob("[!.]*.json*")) if one != listing]
    own = [one for one in traces if re.search(rf"rank.?{rank or 0}(?!\d)", one.name)]
    found = {one: sizes.get(one.name) or _tokens(one.name) for one in own or traces}
    needed = {replay.tokens for replay in wanted}
    captured = sorted(size for size in found.values() if size)
    padded = {next((size for size in captured if size >= (own or 0)), None) for own in needed}
    return {one: size for one, size in found.items() if None in needed or size in (*padded, None)}


def beside_a_run(formats: Mapping[Path, str]) -> list[Path]:
    """The traces of captures, which only explain the run beside their folder."""
    traces = [path for path, format in formats.items() if format == "kineto"]
    runs = {path.parent for path in traces}
    return [path for path in traces if path.parent.name == FOLDER and path.parent.parent in runs]


def _kernel_of(call: Event) -> str | None:
    return kernel_name(call.args.kernel) if isinstance(call.args.kernel, str) else None


def _tokens(name: str) -> int | None:
    match = next(filter(None, (pattern.match(name) for pattern in _TOKENS)), None)
    return sum(map(int, match.groups())) if match else None


def _tokens_around(calls: list[Event], markers: list[Event]) -> list[int | None]:
    steps = [marker for marker in markers if _tokens(marker.name)] if calls else []
    rows = Spans(steps).innermost(Spans(calls))
    return [_tokens(steps[row].name) if row >= 0 else None for row in rows]
