"""`host_frames`, from the collector's stack nodes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.qualified import qualifier
from rocnb.collect.host.symbols import Location, Symbols
from rocnb.collect.host.tree import ROOT, Tree, shared_start

_TRUNCATED = "(truncated)"
_UNSURE = Location("(one of several callers)")


def frame_columns(
    recording: Recording, call_trees: Sequence[Tree], symbols: Symbols
) -> tuple[dict[str, Any], NDArray[np.int32]]:
    """Also gives the frame of each node."""
    rows = recording.rows("stack_nodes")
    native = symbols.locations((row["file"], row["offset"]) for row in rows)
    tree = Tree()

    # uftrace hides the callers of a function that it traces, but its own tree has them.
    @functools.cache
    def callers_of(function: str) -> int | None:
        paths = [
            [calls.locations[node] for node in path[:-1]]
            for calls in call_trees
            for path in calls.paths_to(function)
        ]
        if not paths:
            return None
        shared = shared_start(paths)
        unsure = [_UNSURE] if any(len(path) > len(shared) for path in paths) else []
        return functools.reduce(tree.child, shared + unsure, ROOT)

    frames: list[int] = []
    qualified = qualifier()
    for row in rows:
        location = native.get((row["file"], row["offset"])) or Location(
            qualified(row["function"], row["file"], row["line"]),
            row["file"] or None,
            row["line"] if row["line"] > 0 else None,
        )
        parent = ROOT if row["parent"] == ROOT else frames[row["parent"]]
        if parent != ROOT and tree.locations[parent].function == _TRUNCATED:
            found = callers_of(location.function)
            parent = parent if found is None else found
        frames.append(tree.child(parent, location))
    columns = {
        "frame_id": np.arange(len(tree.parents)),
        "parent_id": [None if parent == ROOT else parent for parent in tree.parents],
        **{
            name: [location[part] for location in tree.locations]
            for part, name in enumerate(Location._fields)
        },
    }
    return columns, np.array(frames, np.int32)
