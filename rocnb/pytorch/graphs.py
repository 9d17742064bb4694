"""Give a replayed kernel the operator, module and line that it had when its graph was captured.

Runtimes do not say which node a kernel is, so a replay is lined up with each captured graph by
its kernels' names, sizes and order. What the graphs that fit do not agree on stays unknown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.arch.amd import RUNTIME_KERNELS
from rocnb.capture import Capture, conform
from rocnb.capture.merge import concatenate
from rocnb.pytorch.calls import Rows

ORIGIN = [
    *("operator", "python_file", "python_line", "operator_call", "module", "phase"),
    *("library_file", "library_line"),
]
_LEAST_SEEN = 0.8  # of a graph's kernels, where a trace has lost some


@dataclass(frozen=True, eq=False)
class Graph:
    """The launches that one capture recorded, in order."""

    nodes: pd.DataFrame  # from `as_nodes`
    names: Sequence[str | None]
    work_items: Rows  # 0 where unknown
    calls: pd.DataFrame  # `operator_calls` and `modules`, to which the nodes refer
    modules: pd.DataFrame
    tokens: int | None = None  # the batch size that a server captured it for


class Replay(NamedTuple):
    """What is known of one launch of a graph, beyond its kernels."""

    tokens: int | None = None
    graph: Graph | None = None  # where the runtime's handles tell


def as_nodes(origins: Mapping[str, Any]) -> pd.DataFrame:
    required = dict.fromkeys(("process", "dispatch_id", "start_ns", "end_ns"), 0)
    return conform("dispatches", {**origins, **required})[ORIGIN]


def with_replays(
    capture: Capture, graphs: Sequence[Graph], replays: Mapping[int, Replay]
) -> Capture:
    """For a capture of one process. `replays` is by correlation id."""
    if not graphs:
        return capture
    raw = capture["dispatches"]
    symbols = capture["symbols"].set_index("symbol_id")["name"]
    pending = raw[raw["correlation_id"].isin(list(replays))]
    if pending.empty:
        return capture
    pending = pending.sort_values("dispatch_id")
    names = pd.Categorical(symbols.reindex(pending["symbol_id"]))
    # The runtime replays copies and fills as kernels of its own.
    own = ~names.isin([name for name in names.categories if name.startswith(RUNTIME_KERNELS)])
    pending, names = pending[own], names[own]
    sizes = pending[["grid_x", "grid_y", "grid_z"]].to_numpy(np.int64, na_value=0).prod(axis=1)
    matcher = _Matcher(graphs, names.categories)
    kernels = np.stack([names.codes, sizes], axis=1)
    found = np.full((3, len(pending)), -1)
    groups: Any = pending.groupby("correlation_id", sort=False, observed=True).indices
    for number, (call, rows) in enumerate(sorted(groups.items())):
        found[:2, rows] = matcher.match(kernels[rows], replays[call])
        found[2, rows] = number
    return _with_origins(capture, matcher, pending.index.to_numpy(), *found)


class _Matcher:
    """Nodes are numbered through all graphs."""

    def __init__(self, graphs: Sequence[Graph], names: "pd.Index[str]") -> None:
        self.graphs = graphs
        self.nodes = concatenate([graph.nodes for graph in graphs])
        self.of_node = np.repeat(np.arange(len(graphs)), [len(graph.nodes) for graph in graphs])
        self.calls = concatenate([_calls_of_nodes(graph) for graph in graphs])
        self._first = np.searchsorted(self.of_node, np.arange(len(graphs)))
        code = {name: number for number, name in enumerate(names)}
        self._kernels = [
            np.stack([[code.get(n, -2) if n else -1 for n in graph.names], graph.work_items], 1)
            for graph in graphs
        ]
        self._work = _numbered(self.calls[["operator", "shapes", "arguments"]])
        self._place = _numbered(self.nodes[["module", "python_file", "python_line"]])
        self._fits: dict[tuple[bytes, Graph | None], dict[int, Rows]] = {}
        self._last = -2

    def match(self, kernels: Rows, replay: Replay) -> tuple[Rows, Rows]:
        """For each kernel, the node that gives its operator, and the one that gives its place."""
        if (key := (kernels.tobytes(), replay.graph)) not in self._fits:
            lined = {
                n: _lined_up(kernels, own)
                for n, own in enumerate(self._kernels)
                if replay.graph in (None, self.graphs[n])
            }
            fits = {n: rows for n, rows in lined.items() if rows is not None}
            exact = {n: rows for n, rows in fits.items() if len(self._kernels[n]) == len(kernels)}
            self._fits[key] = exact or fits
        fits = self._fits[key]
        chosen = self._narrowed(list(fits), replay)
        self._last = chosen[0] if len(chosen) == 1 else -2
        if not chosen:
            return np.full(len(kernels), -1), np.full(len(kernels), -1)
        nodes = np.array([np.where(fits[n] < 0, -1, fits[n] + self._first[n]) for n in chosen])
        work, place = (
            np.where(((facts[nodes] == facts[nodes[0]]) & (nodes >= 0)).all(axis=0), nodes[0], -1)
            for facts in (self._work, self._place)
        )
        return work, place

    def _narrowed(self, fitting: list[int], replay: Replay) -> list[int]:
        sizes = {graph.tokens for graph in self.graphs if graph.tokens}
        if replay.tokens and sizes:
            # A server pads its batch to the next size that it captured.
            padded = min((size for size in sizes if size >= replay.tokens), default=None)
            fitting = [n for n in fitting if self.graphs[n].tokens in (padded, None)]
        # A model that is captured in pieces replays them in their order.
        after = self._last + 1
        in_pieces = after in fitting and self.graphs[after].tokens
        return [after] if in_pieces and in_pieces == self.graphs[self._last].tokens else fitting


def _lined_up(kernels: Rows, nodes: Rows) -> Rows | None:
    """Each kernel's node, or None if it is another graph. Rows hold a name's code and a size."""
    if len(kernels) == len(nodes):
        if _alike(kernels, nodes).all():
            return np.arange(len(nodes))
        # Branches of a graph may run in any order.
        known = (np.minimum(kernels, nodes) != [-1, 0]).all(axis=0)
        own, theirs = (np.lexsort((rows * known).T) for rows in (kernels, nodes))
        return theirs[np.argsort(own)] if _alike(kernels[own], nodes[theirs]).all() else None
    few, many = sorted((kernels, nodes), key=len)
    if len(few) < _LEAST_SEEN * len(many) or (nodes[:, 0] == -1).any():
        return None
    # A place is certain where the earliest fit and the latest are the same.
    early, late = _subsequence(few, many), _subsequence(few[::-1], many[::-1])
    if early is None or late is None:
        return None
    certain = early == len(many) - 1 - late[::-1]
    if few is kernels:
        return np.where(certain, early, -1)
    rows = np.full(len(kernels), -1)
    rows[early[certain]] = np.flatnonzero(certain)
    return rows


def _alike(kernels: Rows, nodes: Rows) -> Any:
    return (kernels == nodes) | (kernels == [-1, 0]) | (nodes == [-1, 0])


def _subsequence(few: Rows, many: Rows) -> Rows | None:
    rest = enumerate(many.tolist())
    places = [
        next((at for at, (n, s) in rest if n == name and (s == size or not s or not size)), -1)
        for name, size in few.tolist()
    ]
    return None if -1 in places else np.array(places)


def _numbered(table: pd.DataFrame) -> Rows:
    return np.asarray(table.groupby(list(table), dropna=False, observed=True).ngroup(), np.int64)


def _calls_of_nodes(graph: Graph) -> pd.DataFrame:
    calls = graph.calls.drop(columns="process").set_index("operator_call")
    ids = graph.nodes["operator_call"].to_numpy(np.int64, na_value=-1)
    return calls.reindex(ids).reset_index(drop=True).astype({"launches": float})


def _with_origins(
    capture: Capture, matcher: _Matcher, rows: Rows, work: Rows, place: Rows, replay: Rows
) -> Capture:
    raw, calls = capture["dispatches"], capture["operator_calls"]
    ids = np.append(matcher.nodes["operator_call"].to_numpy(np.int64, na_value=-1), -1)[work]
    # Each replay makes each captured call once more.
    called = np.flatnonzero(ids >= 0)
    _, first, number = np.unique(
        replay[called] << 32 | ids[called], return_index=True, return_inverse=True
    )
    first_id, process = (
        calls["operator_call"].to_numpy().max(initial=-1) + 1,
        raw["process"].iloc[0],
    )
    again = matcher.calls.iloc[work[called[first]]].assign(
        process=process,
        operator_call=first_id + np.arange(len(first)),
        module=matcher.nodes["module"].array.take(place[called[first]], allow_fill=True),
    )
    columns = {}
    for name in ORIGIN:
        node = work if name in ("operator", "phase") else place
        source = np.arange(len(raw))
        source[rows[node >= 0]] = len(raw) + node[node >= 0]
        columns[name] = concatenate([raw[[name]], matcher.nodes[[name]]])[name].array.take(source)
    columns["operator_call"] = raw["operator_call"].array.copy()
    columns["operator_call"][rows[work >= 0]] = None
    columns["operator_call"][rows[called]] = first_id + number
    used = [matcher.graphs[n] for n in np.unique(matcher.of_node[place[place >= 0]])]
    modules = concatenate([capture["modules"], *(graph.modules for graph in used)])
    return capture.replace(
        dispatches=raw.assign(**columns),
        operator_calls=concatenate([calls, conform("operator_calls", again)]),
        modules=modules.drop_duplicates("module", ignore_index=True).assign(process=process),
    )
