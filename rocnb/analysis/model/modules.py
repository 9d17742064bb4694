"""The tree of `nn.Module`s, with the work of each and of all that is inside it."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, cached, codes, sums
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.model.operators import counted_calls, signatures
from rocnb.capture import Capture

_NUMBER = re.compile(r"(?<![^.])\d+$")
_PHASES = ("forward", "backward")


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
    names = nodes["module"].tolist()
    return {path: names[row] for path, row in node_of.items()}


@cached
def folded(capture: Capture) -> Folded:
    nodes, node_of = _tree(capture["modules"])
    raw, calls = capture["dispatches"], capture["operator_calls"]
    count, parents = len(nodes), nodes["parent"].tolist()

    def rows_of(table: pd.DataFrame) -> Rows:
        found = [node_of.get(path, -1) for path in table["module"].cat.categories]
        return np.take(np.array([*found, -1], np.intp), np.asarray(codes(table["module"]), np.intp))

    def own(rows: Rows, values: Any) -> Any:
        return sums(rows + 1, count + 1, values)[1:]

    of_launch, lengths = rows_of(raw), launch_durations(capture)
    of_call = np.where(counted_calls(capture), rows_of(calls), -1)
    flops = np.nan_to_num(signatures(capture).of_calls("flops"))
    self_ns = own(of_launch, lengths)
    totals = {
        "launches": own(of_launch, np.ones(len(raw))),
        "kernel_ns": self_ns.copy(),
        **{f"{name}_ns": own(of_launch, lengths * raw["phase"].eq(name)) for name in _PHASES},
        "flops": np.bincount(of_call + 1, flops, count + 1)[1:].astype(float),
        "host_ns": own(of_call, calls["host_ns"].fillna(0)),
    }
    for values in totals.values():
        for row in reversed(range(count)):
            if parents[row] >= 0:
                values[parents[row]] += values[row]
    all_ns = lengths.sum() + capture["overflow"]["total_ns"].sum()
    table = nodes.assign(**totals, self_ns=self_ns)
    table["percent"] = 100 * table["kernel_ns"] / max(all_ns, 1)
    table["flops"] = table["flops"].astype("Float64").where(table["flops"] > 0)
    order = _in_tree_order(table)
    if not table["host_ns"].any():  # it was not recorded
        table["host_ns"] = pd.Series(pd.NA, table.index, "Int64")
    place = np.full(count + 1, -1)
    place[order] = np.arange(len(order))
    columns = ["module", "class", "depth", "instances", "launches", "kernel_ns", "percent"]
    columns += ["self_ns", "forward_ns", "backward_ns", "flops", "host_ns"]
    return Folded(
        table.iloc[order][columns].reset_index(drop=True),
        place[table["parent"].to_numpy()[order]],
        place[of_launch],
    )


def _tree(raw: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """Returns the folded modules, parents first, and the row of each path."""
    children: defaultdict[str | None, list[tuple[str, Any]]] = defaultdict(list)
    distinct = raw[["module", "parent", "type"]].drop_duplicates("module")
    for path, parent, kind in distinct.itertuples(index=False):
        children[None if pd.isna(parent) else parent].append((path, kind))
    rows: list[tuple[str, Any, int, int, int]] = []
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
        for (name, kind), paths in groups.items():
            row_of |= dict.fromkeys(paths, len(rows))
            pending.append((len(rows), name, paths))
            rows.append((name, kind, rows[parent][2] + 1 if parent >= 0 else 0, len(paths), parent))
    types: dict[str, Any] = {"module": STRING, "class": STRING}
    types |= dict.fromkeys(("depth", "instances", "parent"), np.int64)
    return pd.DataFrame(rows, columns=list(types)).astype(types), row_of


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


def _in_tree_order(table: pd.DataFrame) -> list[int]:
    """Each module that did any work, followed by its children, the slowest first."""
    worked = table[(table["launches"] > 0) | (table["host_ns"] > 0)]
    below: defaultdict[int, list[Any]] = defaultdict(list)
    for row, parent in worked[::-1].sort_values(["kernel_ns", "host_ns"])["parent"].items():
        below[parent].append(row)
    order, pending = [], below[-1]
    while pending:
        order.append(pending.pop())
        pending += below[order[-1]]
    return order
