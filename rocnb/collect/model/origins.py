"""The recorded calls of operators and tree of modules, as columns of the records that use them."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.arrays import without_unused
from rocnb.collect.decode.recording import Recording
from rocnb.pytorch import arguments
from rocnb.pytorch.calls import Calls, Rows, Tree
from rocnb.pytorch.modules import Node, module_paths, module_table

_REFERRING = ("dispatches", "captured_launches", "memory_records")
# These hold the module that a wrapper stands for, and users know the two as one.
_WRAPPED = ("_orig_mod", "_checkpoint_wrapped_module", "_fsdp_wrapped_module")
_COMMUNICATES = "record_param_comms"


class Origins:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        parent, self._signature, module = (
            self._field("operator_nodes", name) for name in ("parent", "signature", "module_id")
        )
        used = [module, *(self._field(table, "module_id") for table in _REFERRING)]
        nodes, row_of = _module_tree(recording.rows("module_nodes"))
        paths = module_paths(nodes, row_of[np.unique(pd.unique(np.concatenate(used)))].tolist())
        self.modules = module_table(nodes, paths)
        self._paths: Any = pd.Categorical(paths).take(row_of, allow_fill=True)
        self._texts = recording.columns("signatures", like="operator_calls") or dict.fromkeys(
            ("operator", "shapes", "arguments"), pd.Categorical([])
        )
        host_ns = np.full(len(parent), -1)
        host_ns[self._field("host_operators", "node")] = self._field("host_operators", "host_ns")
        self._names = self._texts["operator"].take(self._signature)
        self._parent = parent
        paths_of_calls: Any = self._paths[module]
        self._calls = Calls(Tree(parent, self._names, paths_of_calls, host_ns, self._inputs))

    def of(self, table: str) -> dict[str, Any]:
        """`operator_call`, `module` and `phase`, for each record of a table."""
        module = self._paths[self._field(table, "module_id")]
        return self._calls.launches(self._field(table, "operator_call"), module)

    def operators_of(self, table: str) -> Any:
        chosen = self._calls.chosen(self._field(table, "operator_call"))
        return self._names.take(chosen, allow_fill=True)

    def calls_of(self, table: str) -> dict[str, Any]:
        return self._calls.table(self._field(table, "operator_call"))

    def collectives(self) -> dict[str, Any]:
        """PyTorch launches a collective inside a record whose last input is the group's size."""
        node = self._field("dispatches", "operator_call")
        inside = np.append(np.asarray(self._names == _COMMUNICATES), False)
        launches = np.flatnonzero(inside[node])
        if not len(launches := launches[self._parent[node[launches]] >= 0]):
            return {}
        pairs = self._signature[[self._parent[node[launches]], node[launches]]].T
        distinct, of_launch = np.unique(pairs, axis=0, return_inverse=True)
        rows = [self._collective(*pair) for pair in distinct.tolist()]
        table = pd.DataFrame(rows, columns=["name", "group_size", "bytes"], dtype=object)
        ids = self._field("dispatches", "dispatch_id")[launches]
        return {**table.iloc[of_launch.ravel()].to_dict("series"), "dispatch_id": ids}  # type: ignore[dict-item]

    def _collective(self, outer: int, inner: int) -> tuple[str | None, int | None, int | None]:
        texts, name = self._texts, self._texts["operator"][outer]
        if not name.startswith("c10d::") or pd.isna(texts["shapes"][outer]):
            return None, None, None
        given, about = (
            arguments.parse(texts["shapes"][row], texts["arguments"][row]) for row in (outer, inner)
        )
        ranks = about[-1] if about and isinstance(about[-1], int) else None
        size = max((sum(t.bytes for t in arguments.tensors([one])) for one in given), default=0)
        # The larger side of these two is a list of lists, which is not read.
        if name in ("c10d::allgather_", "c10d::reduce_scatter_"):
            size *= ranks or 0
        return name.removeprefix("c10d::").strip("_"), ranks, size or None

    def _field(self, table: str, name: str) -> Rows:
        known = table in self._recording
        return np.asarray(self._recording.field(table, name) if known else [], np.int64)

    def _inputs(self, rows: Rows) -> dict[str, Any]:
        return {
            name: without_unused(self._texts[name].take(self._signature[rows]))
            for name in ("shapes", "arguments")
        }


def _module_tree(records: list[dict[str, Any]]) -> tuple[list[Node], Rows]:
    """Returns the modules with parents first, and each id's row among them, ending with -1."""
    latest = {record["module_id"]: record for record in records}
    children: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    for record in latest.values():
        children[record["parent"]].append(record)
    nodes: list[Node] = []
    row_of = np.full(max(latest, default=-1) + 2, -1)
    pending = children[-1]
    for record in pending:
        parent = int(row_of[record["parent"]])
        if record["name"] in _WRAPPED:
            nodes[parent] = nodes[parent]._replace(type=record["type"])
            row_of[record["module_id"]] = parent
        else:
            row_of[record["module_id"]] = len(nodes)
            nodes.append(Node(parent, record["name"] or None, record["type"]))
        pending += children[record["module_id"]]
    return nodes, row_of
