"""The tree of `nn.Module`s, with the work of each and of all that is inside it."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import (
    STRING,
    Rows,
    cached,
    cells,
    codes,
    distinct_rows,
    integers,
    matching,
    sums,
    table_of,
)
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.model.operators import counted_calls, signatures
from rocnb.capture import Capture
from rocnb.capture.compat import categories

_NUMBER = re.compile(r"(?<![^.])\d+$")
_PHASES = ("forward", "backward")
_NAMING = {"module": STRING, "class": STRING, "depth": np.int64, "instances": np.int64}


class _Node(NamedTuple):
    module: str
    kind: str | None
    depth: int
    instances: int
    parent: int


class Folded(NamedTuple):
    """Rows are those of `modules`."""

    table: pd.DataFrame
    parents: Rows
    of_launch: Rows  # for each raw dispatch; -1 with no module


@cached
def modules(capture: Capture) -> pd.DataFrame:
    """One row for each `nn.Module`, repeated layers folded. Figures include the modules inside."""
    return folded(capture).table


def folded_paths(capture: Capture) -> dict[str, str]:
    """Each module's path, with its repeated layers folded."""
    nodes, node_of = _tree(capture["modules"])
    return {path: nodes[row].module for path, row in node_of.items()}


@cached
def folded(capture: Capture) -> Folded:
    nodes, node_of = _tree(capture["modules"])
    raw, calls, count = capture["dispatches"], capture["operator_calls"], len(nodes)

    def rows_of(table: pd.DataFrame) -> Rows:
        found = [node_of.get(path, -1) for path in categories(table["module"])]
        return np.array([*found, -1], np.intp).take(np.asarray(codes(table["module"])))

    def own(rows: Rows, values: Any) -> Any:
        return sums(rows + 1, count + 1, values)[1:]

    of_launch, lengths = rows_of(raw), launch_durations(capture)
    of_call = np.where(counted_calls(capture), rows_of(calls), -1)
    flops = np.nan_to_num(signatures(capture).of_calls("flops"))
    self_ns = own(of_launch, lengths)
    totals = {
        "launches": own(of_launch, 1),
        "kernel_ns": self_ns.copy(),
        **{f"{one}_ns": own(of_launch, lengths * matching(raw["phase"], one)) for one in _PHASES},
        "flops": np.bincount(of_call + 1, flops, count + 1)[1:].astype(float),
        "host_ns": own(of_call, integers(calls["host_ns"], 0)),
    }
    for values in totals.values():
        for row in reversed(range(count)):
            if nodes[row].parent >= 0:
                values[nodes[row].parent] += values[row]
    order = np.array(_in_tree_order(nodes, totals), np.intp)
    place = np.full(count + 1, -1)
    place[order] = np.arange(len(order))
    kept = {name: values[order] for name, values in totals.items()}
    all_ns = lengths.sum() + integers(capture["overflow"]["total_ns"]).sum()
    named = table_of([nodes[row][:-1] for row in order], _NAMING)
    columns: dict[Any, Any] = {
        **dict(named.items()),
        **{name: kept[name] for name in ("launches", "kernel_ns")},
        "percent": 100 * kept["kernel_ns"] / max(all_ns, 1),
        "self_ns": self_ns[order],
        **{f"{one}_ns": kept[f"{one}_ns"] for one in _PHASES},
        "flops": pd.arrays.FloatingArray(kept["flops"], kept["flops"] <= 0),
        "host_ns": kept["host_ns"],
    }
    if not totals["host_ns"].any():  # it was not recorded
        columns["host_ns"] = pd.array([None] * len(order), "Int64")
    parents = place[[nodes[row].parent for row in order]]
    return Folded(pd.DataFrame(columns, copy=False), parents, place[of_launch])


def _tree(raw: pd.DataFrame) -> tuple[list[_Node], dict[str, int]]:
    """Returns the folded modules, parents first, and the row of each path."""
    children: defaultdict[str | None, list[tuple[str, Any]]] = defaultdict(list)
    first = distinct_rows([raw["module"]])[1]
    columns = (cells(raw[name], first) for name in ("module", "parent", "type"))
    for path, parent, kind in zip(*columns, strict=True):
        children[parent].append((path, kind))
    nodes: list[_Node] = []
    row_of: dict[str, int] = {}
    # Each entry is a folded module's row, its path, and the paths of its instances.
    pending: list[tuple[int, str, list[Any]]] = [(-1, "", [None])]
    for parent, prefix, instances in pending:
        groups: defaultdict[tuple[str, Any], list[str]] = defaultdict(list)
        for instance in instances:
            for path, kind, repeated in _with_repeats(children[instance], children):
                inside = instance is not None and path.startswith(instance + ".")
                name = prefix + path[len(instance) :] if inside else path
                groups[_NUMBER.sub("*", name) if repeated else name, kind].append(path)
        depth = nodes[parent].depth + 1 if parent >= 0 else 0
        for (name, kind), paths in groups.items():
            row_of |= dict.fromkeys(paths, len(nodes))
            pending.append((len(nodes), name, paths))
            nodes.append(_Node(name, kind, depth, len(paths), parent))
    return nodes, row_of


def _with_repeats(
    siblings: list[tuple[str, Any]], children: dict[str | None, Any]
) -> list[tuple[str, Any, bool]]:
    """Numbered layers of one class repeat. The plain steps of a mixed `Sequential` do not."""
    kinds: defaultdict[str, list[Any]] = defaultdict(list)
    for path, kind in siblings:
        kinds[_NUMBER.sub("*", path)].append(kind)
    counts = {stem: Counter(own) for stem, own in kinds.items()}

    def repeats(path: str, kind: Any) -> bool:
        alike = counts[_NUMBER.sub("*", path)]
        return alike[kind] > 1 and (len(alike) == 1 or bool(children.get(path)))

    return [(path, kind, repeats(path, kind)) for path, kind in siblings]


def _in_tree_order(nodes: list[_Node], totals: dict[str, Any]) -> list[int]:
    """Each module that did any work, followed by its children, the slowest first."""
    worked = (totals["launches"] > 0) | (totals["host_ns"] > 0)
    rows = np.lexsort((-np.arange(len(nodes)), totals["host_ns"], totals["kernel_ns"]))
    below: defaultdict[int, list[Any]] = defaultdict(list)
    for row in rows[worked[rows]].tolist():
        below[nodes[row].parent].append(row)
    order, pending = [], below[-1]
    while pending:
        order.append(pending.pop())
        pending += below[order[-1]]
    return order
