"""Launch sizes in work-items, from the three ways in which traces give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.formats.common.columns import Integers, encode
from rocnb.formats.kineto.events import Event

# These calls take work-items, and roctracer passes their arguments on unchanged.
IN_WORK_ITEMS = ("hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel")
_LARGEST_WORKGROUP = 1024
_UNKNOWN = (0, 0, 0)


def launch_sizes(
    kernels: Sequence[Event], calls: Sequence[Event], call: Integers, *, from_sdk: bool
) -> dict[str, Any]:
    grid, block = _sizes(kernels)
    known = np.asarray(grid.all(axis=1))
    if from_sdk and _swapped(grid[known], block[known]):
        grid, block = block, grid
    else:
        # ROCm 6.2 has the sizes on the call alone. The last row serves kernels with no call.
        of_call = _sizes([*calls, Event()])
        grid, block = (
            np.where(known[:, None], own, given[call])
            for own, given in zip((grid, block), of_call, strict=True)
        )
        in_items = np.array([*(each.name in IN_WORK_ITEMS for each in calls), False])[call]
        grid = np.where(in_items[:, None] & (not from_sdk), grid, grid * block)
    return {
        f"{name}_{axis}": pd.arrays.IntegerArray(column.copy(), (column <= 0) | (column >= limit))
        for name, sizes, limit in (("grid", grid, 1 << 32), ("workgroup", block, 1 << 16))
        for axis, column in zip("xyz", sizes.T, strict=True)
    }


def _sizes(events: Sequence[Event]) -> tuple[Integers, Integers]:
    codes, distinct = encode(
        (*(event.args.grid or _UNKNOWN), *(event.args.block or _UNKNOWN)) for event in events
    )
    sizes = np.array(distinct, dtype=np.int64).reshape(len(distinct), 6)[codes]
    return sizes[:, :3], sizes[:, 3:]


def _swapped(grid: Integers, block: Integers) -> bool:
    """Early builds on rocprofiler-sdk write the workgroup as `grid`, and work-items as `block`."""
    return bool((grid.prod(axis=1) <= _LARGEST_WORKGROUP).all() and (block >= grid).all())
