"""The finding that memory-bound operators in a row pass large tensors on."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rocnb.analysis.common import Rows
from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import MEMORY_BOUND, quicker_launches
from rocnb.analysis.findings.program.host import TINY_NS, in_graphs
from rocnb.analysis.findings.program.operators import has_shapes
from rocnb.analysis.host.events import events
from rocnb.analysis.host.framework import framework
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.analysis.model.operators import launch_calls, launch_operator_rows, operator_details
from rocnb.capture import Capture

_LARGE_BYTES, _CHAIN = 8 << 20, 3
# The kernel of one elementwise operator that JAX or CuPy ran by itself. Under jax.jit, XLA would
# have fused it with its neighbours.
_ALONE = re.compile(
    r"^(?:cupy_|wrapped_(?!transpose|slice|broadcast|concatenate|convert|copy|gather|iota))"
    r"([a-z]+(?:_[a-z]+)*)(?:__|$)"
)
# The same with a scalar for an operand. Compiled code has such kernels too.
_WITH_A_SCALAR = re.compile(r"^loop_([a-z]+)_fusion$")


class _Launches(NamedTuple):
    """For each raw dispatch, but for `names`."""

    names: list[Any]  # of the operators
    operators: Rows
    calls: Rows
    sizes: Floats  # in bytes, or else in nanoseconds
    large: Mask  # and memory-bound
    small: Mask  # as on a row's statistics; these are fused along
    sure: Mask  # to have run by itself


def rule(capture: Capture) -> Iterator[Finding]:
    """One fused kernel would take about as long as a chain's median operator does."""
    if capture["dispatches"].empty:
        return
    if not has_shapes(capture) and framework(capture) not in ("jax", "cupy"):
        return
    own = _by_shapes(capture) if has_shapes(capture) else _by_names(capture)
    if not own.large.any():
        return
    work, lengths = events(capture).work, steady_durations(capture)
    keys = (work.start_ns, work.stream, work.gpu, work.process)
    order = np.lexsort([key[: len(lengths)] for key in keys])
    order = order[~own.small[order]]
    large, sizes = own.large[order], np.where(own.large, own.sizes, 1)[order]
    # An operator that takes the last one's result moves about as many bytes.
    follows = large[1:] & large[:-1] & (np.abs(np.log2(sizes[1:] / sizes[:-1])) <= 2.6)
    rows, chain = order[large], np.cumsum(np.append(True, ~follows)[large]) - 1
    opens = np.flatnonzero(np.diff(chain, prepend=-1))
    _, first, call = np.unique((chain << 32) + own.calls[rows], True, True)
    each = np.bincount(call, lengths[rows])
    each, count = each[np.lexsort((each, chain[first]))], np.bincount(chain[first])
    totals, begins = np.bincount(chain, lengths[rows]), np.cumsum(count) - count
    # One operator over and over is a loop that times it.
    kept = np.bincount(chain, own.operators[rows] != own.operators[rows[opens]][chain]) > 0
    kept &= (count >= _CHAIN) & (totals > 0) & (2 * np.bincount(chain, own.sure[rows]) >= count)
    if not kept.any():
        return
    median = (each[begins + (count - 1) // 2] + each[begins + count // 2]) / 2
    expected, best = np.zeros((2, len(lengths)))
    for shorter, left in ((expected, median), (best, each[begins])):
        shorter[rows] = (kept * (1 - left / totals.clip(min=1)))[chain] * lengths[rows]
    longest = rows[np.sort(first[chain[first] == (totals * kept).argmax()])]
    facts = {
        "operators": [own.names[one] for one in own.operators[longest]],
        "bytes": float(own.sizes[longest].sum()) if has_shapes(capture) else None,
        "chains": int(kept.sum()),
        "kernel_ns": int(totals[kept].sum()),
    }
    yield from quicker_launches(capture, "unfused_chain", expected, best, facts)


def _by_shapes(capture: Capture) -> _Launches:
    table, rows = operator_details(capture), launch_operator_rows(capture)
    names, kinds = (table[key].to_numpy(object, na_value="") for key in ("operator", "category"))
    simple = np.isin(kinds, MEMORY_BOUND) | np.array(["softmax" in name for name in names], bool)
    sizes = table["bytes"].to_numpy(float, na_value=np.nan) / table["calls"].to_numpy()
    large, small = (simple & own for own in (sizes >= _LARGE_BYTES, sizes < _LARGE_BYTES))
    flags = large[rows], small[rows], large[rows]
    return _Launches(names.tolist(), rows, launch_calls(capture), sizes[rows], *flags)


def _by_names(capture: Capture) -> _Launches:
    """With no shapes, an elementwise kernel's time stands for its bytes."""
    kernels, ids = [*distinct_kernels(capture)["kernel"].tolist(), ""], dispatch_kernel_ids(capture)
    alone = [_ALONE.match(name) for name in kernels]
    found = [one or _WITH_A_SCALAR.match(name) for one, name in zip(alone, kernels, strict=True)]
    sure, simple = (
        np.array([*map(bool, own)])[ids] & ~in_graphs(capture) for own in (alone, found)
    )
    lengths, names = steady_durations(capture).astype(float), [one and one[1] for one in found]
    flags = simple & (lengths >= TINY_NS), simple & (lengths < TINY_NS), sure
    return _Launches(names, ids, np.arange(len(ids)), lengths, *flags)
