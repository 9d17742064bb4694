"""The operators and modules of one rank's trace, and its allocations."""

import functools
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.columns import matching
from rocnb.formats.common.columns import (
    Integers,
    as_text,
    encode,
    integer_columns,
    optional_integers,
    pick,
    texts,
)
from rocnb.formats.kineto.callers import Functions, Spans, operator_rows
from rocnb.formats.kineto.events import Event
from rocnb.formats.kineto.inputs import inputs_of
from rocnb.pytorch.calls import BACKWARD, OPTIMIZER, Calls, Tree, levels
from rocnb.pytorch.modules import Node, module_paths, module_table

_MODULE = "nn.Module: "
_INPUTS = attrgetter("args.dims", "args.types", "args.strides", "args.values")
_CPU = 0  # PyTorch's number for that kind of device


class Model:
    """Where each runtime call was made. In a trace with no GPU, every operator ran on the CPU."""

    def __init__(self, events: Mapping[str, list[Event]]) -> None:
        self._runtime_calls, operators = Spans(events["calls"]), Spans(events["operators"])
        self._functions = Functions(events["functions"])
        on_host = not (events["calls"] or events["kernels"])
        ranges = [one for one in events["markers"] if one.name.startswith(OPTIMIZER)]
        self._scopes = Spans([*operators.events, *ranges]) if ranges else operators
        self._names = texts(self._scopes.events, "name")
        self.operator_names = texts(operators.events, "name") if ranges else self._names
        self._frames = self._functions.starting(_MODULE)
        # For each runtime call, the row of its innermost operator, and its columns.
        self.operator = operator_rows(self._runtime_calls, operators)
        self.python = self._functions.columns("python", self._runtime_calls)
        self._instances, nodes = _instances(self._frames)
        paths = module_paths(nodes, range(len(nodes)))
        self.modules, self._paths = module_table(nodes, paths), as_text(paths)
        parent, own = self._scopes.parents(), self._instance_around(self._scopes)
        self._inherited = _of_forward(self._scopes, self._names, parent, own)
        start_ns, end_ns = self._scopes.times.values()
        module = pick(self._paths, np.where(own >= 0, own, self._inherited[:-1]))
        host_ns = end_ns - start_ns if on_host else np.full(len(parent), -1)
        # A method here would make a cycle, which would keep every event until garbage is collected.
        inputs = functools.partial(_inputs, self._scopes.events)
        self._calls = Calls(Tree(parent, self._names, module, host_ns, inputs))

    def origins(self, call: Integers, operator: Integers) -> dict[str, Any]:
        """Columns of `dispatches` for the work of these rows of the calls and the operators."""
        lines = self.python | self._functions.columns("library", self._runtime_calls)
        columns = {name: pick(column, call) for name, column in lines.items()}
        if self._scopes or self._frames:
            own = np.append(self._instance_around(self._runtime_calls), -1)[call]
            columns |= self._in_modules(own, operator)
        return columns | {"operator": pick(self.operator_names, operator)}

    def operator_calls(self, operator: Integers) -> dict[str, Any]:
        """The raw table, for work that these rows of the operators launched."""
        return self._calls.table(operator) if self._scopes else {}

    def memory_events(self, events: list[Event], base_ns: int) -> dict[str, Any]:
        events = [one for one in events if one.args.device_type not in (_CPU, None)]
        if not events:
            return {}
        spans = Spans(events)
        operator = self._scopes.innermost(spans)
        return {
            **integer_columns(
                events,
                gpu="args.device_id",
                address="args.address",
                bytes="args.size",
                allocated_bytes="args.allocated",
                reserved_bytes="args.reserved",
            ),
            "time_ns": base_ns + spans.times["start_ns"],
            "allocator": "pytorch",
            "failed": [one.name != "[memory]" for one in events],
            "operator": pick(self._names, self._calls.chosen(operator)),
            "module": self._in_modules(self._instance_around(spans), operator)["module"],
            **self._functions.columns("python", spans),
        }

    def _in_modules(self, own: Integers, operator: Integers) -> dict[str, Any]:
        module = pick(self._paths, np.where(own >= 0, own, self._inherited[operator]))
        return self._calls.launches(operator, module)

    def _instance_around(self, spans: Spans) -> Integers:
        return np.append(self._instances, -1)[self._frames.innermost(spans)]


def _inputs(scopes: Sequence[Event], rows: Integers) -> dict[str, Any]:
    chosen = [scopes[row] for row in rows.tolist()]
    codes, _ = encode(_INPUTS(one) if one.args.dims else None for one in chosen)
    distinct = [inputs_of(chosen[row].args) for row in np.unique(codes, return_index=True)[1]]
    return {
        name: as_text(each[place] for each in distinct).take(codes)
        for place, name in enumerate(("shapes", "arguments"))
    }


def _instances(spans: Spans) -> tuple[Integers, list[Node]]:
    """Each call's module. A trace names a module by its class and a number, as in "Linear_3"."""
    known: dict[str, int] = {}
    nodes: list[Node] = []
    frames = spans.events
    instances, above = np.full(len(frames), -1), spans.parents().tolist()
    order = sorted(range(len(frames)), key=lambda row: (frames[row].ts, -frames[row].dur))
    for row in order:
        name = frames[row].name
        if name not in known:
            known[name] = len(nodes)
            parent = int(instances[above[row]]) if above[row] >= 0 else -1
            nodes.append(Node(parent, None, name.removeprefix(_MODULE).rpartition("_")[0] or None))
        instances[row] = known[name]
    return instances, nodes


def _of_forward(scopes: Spans, names: Any, parent: Integers, module: Integers) -> Integers:
    """For each scope of a backward pass, the module whose forward made its node. Ends with -1."""
    found = np.full(len(scopes) + 1, -1)
    if (module < 0).all() or not (is_step := matching(names, f"^{BACKWARD}")).any():
        return found
    table = pd.DataFrame(
        {
            "sequence": optional_integers(scopes.events, "args.sequence"),
            "maker": optional_integers(scopes.events, "args.forward_thread").fillna(0),
            "thread": scopes.threads[0],
            "start": scopes.times["start_ns"],
            "module": module,
        }
    ).sort_values("start", kind="stable")
    steps = table[is_step[table.index]]
    # Several operators may see one number, and the last of them made the node.
    forward = table[table["maker"].eq(0) & table["sequence"].notna()].drop_duplicates(
        ["thread", "sequence"], keep="last"
    )
    pairs = steps[["sequence", "maker"]].dropna().reset_index().merge(forward.drop(columns="maker"))
    # `maker` is PyTorch's own number for a thread: the one that has most of its sequence numbers.
    votes = pairs.value_counts(["maker", "thread"]).reset_index().drop_duplicates("maker")
    pairs = pairs.merge(votes[["maker", "thread"]])
    found[pairs["index"]] = pairs["module"]
    # A gradient is accumulated straight after the node that made it.
    own = pd.Series(found[steps.index], steps.index).where(steps["sequence"].notna())
    found[steps.index] = own.groupby(steps["thread"]).ffill().fillna(-1)
    for rows in levels(parent):
        inner = rows[~is_step[rows]]
        found[inner] = found[parent[inner]]
    return found
