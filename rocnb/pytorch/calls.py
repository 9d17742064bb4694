"""From nested calls of operators to the one that carries each launch's meaning.

That is the outermost known operator around the launch, such as `aten::convolution`, or with none
the innermost of all.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.capture.arrays import without_unused
from rocnb.capture.compat import categories
from rocnb.pytorch.operators import category, rule

Rows = NDArray[np.int64]
BACKWARD = "autograd::engine::evaluate_function"
OPTIMIZER = "Optimizer."  # a range, which a tree holds only to tell the phase
_PHASES = pd.CategoricalDtype(pd.Index(["forward", "backward", "optimizer"]))
# Autocast converts inputs inside the operator, and then calls that again with them.
_CAST = "aten::_to_copy"
_UPDATES = re.compile(r"aten::_(foreach|amp|fused_(adam|sgd|adagrad))")


class Tree(NamedTuple):
    """A row for each call of an operator. A row of -1 is none."""

    parent: Rows
    name: "pd.Categorical[str]"
    module: "pd.Categorical[str]"
    host_ns: Rows  # of a call that ran on the CPU, and otherwise -1
    inputs: Callable[[Rows], dict[str, Any]]  # `shapes` and `arguments` of these rows


class Calls:
    """Answers for the calls of one process."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._names = tree, categories(tree.name)
        count = len(tree.parent)
        names = np.append(tree.name.codes, -1)
        known, cast = self._named(rule), self._named(_CAST.__eq__)
        collective = self._named(lambda name: category(name) == "collective")
        # Each array has one more place, which row -1 selects.
        chosen, superseded = np.full(count + 1, -1), np.zeros(count + 1, bool)
        self._backward = self._named(lambda name: name.startswith(BACKWARD))
        self._optimizer = self._named(lambda name: name.startswith(OPTIMIZER))
        is_range = self._optimizer.copy()
        for rows in levels(tree.parent):
            above = tree.parent[rows]
            outer = chosen[above]
            outer[cast[rows] | (collective[rows] & ~collective[outer])] = -1
            again = known[rows] & (outer >= 0) & (names[outer] == names[rows])
            superseded[outer[again]] = True
            chosen[rows] = np.where(again | (known[rows] & (outer < 0)), rows, outer)
            self._backward[rows] |= self._backward[above]
            self._optimizer[rows] |= self._optimizer[above]
        every = np.append(np.arange(count), -1)
        self._chosen = np.where(chosen >= 0, chosen, np.where(is_range, -1, every))
        self._on_host = np.flatnonzero(((chosen == every) & ~superseded)[:-1] & (tree.host_ns >= 0))
        self._updates = self._named(_UPDATES.match)
        self._collective = collective

    def chosen(self, innermost: Rows) -> Rows:
        return self._chosen[innermost]

    def launches(self, innermost: Rows, module: "pd.Categorical[str]") -> dict[str, Any]:
        """The columns of launches that were made in these calls and modules."""
        chosen, backward = self._chosen[innermost], self._backward[innermost]
        # Gradients are reduced in buckets, which belong to no one module.
        codes = np.where(backward & self._collective[chosen], -1, module.codes)
        # An optimizer may run the model, in a closure.
        updates = (self._optimizer[innermost] | self._updates[chosen]) & (codes < 0)
        phase = np.select([backward, updates, (chosen >= 0) | (codes >= 0)], [1, 2, 0], -1)
        return {
            "operator_call": pd.arrays.IntegerArray(chosen.astype(np.int32), chosen < 0),
            "module": pd.Categorical.from_codes(codes, dtype=module.dtype),
            "phase": pd.Categorical.from_codes(phase, dtype=_PHASES),
        }

    def table(self, innermost: Rows) -> dict[str, Any]:
        """`operator_calls`: the chosen calls of these launches, and those that ran on the CPU."""
        tree, chosen = self._tree, self._chosen[innermost]
        launches = np.bincount(chosen[chosen >= 0], minlength=len(tree.parent))
        kept = launches > 0
        kept[self._on_host] = True
        rows = np.flatnonzero(kept)
        host_ns = tree.host_ns[rows]
        return {
            **self.launches(rows, tree.module.take(rows)),
            "operator_call": rows,
            "operator": without_unused(tree.name.take(rows)),
            **tree.inputs(rows),
            "launches": launches[rows],
            "host_ns": pd.arrays.IntegerArray(host_ns, (host_ns < 0) | (launches[rows] > 0)),
        }

    def _named(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        passed = np.array([*map(bool, map(test, self._names)), False])
        return np.append(passed[self._tree.name.codes], False)


def levels(parent: Rows) -> list[Rows]:
    """The rows of a forest, by depth."""
    depth, above = np.zeros(len(parent), np.int64), parent.copy()
    rows = np.flatnonzero(above >= 0)
    while len(rows):
        depth[rows] += 1
        above[rows] = parent[above[rows]]
        rows = rows[above[rows] >= 0]
    return np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
