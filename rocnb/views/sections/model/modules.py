"""The tree of modules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.model.modules import folded
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Launches, Section, Table, ViewSettings
from rocnb.views.sections.model.operators import CPU_TIME, KERNEL_TIME, SHARE

_PRINTED, _LISTED, _LONGEST = 12, 200, 60
_NAMES = (Column("label", "Module", style="code"), Column("kind", "Class", missing=""))
_OF_LAUNCHES = (
    Column("self_ns", "Own", formats.duration, help="Outside its children", narrowed="blank"),
    Column("launches", "Launches", formats.count, narrowed="launches"),
)
_PHASES = (
    Column("forward_ns", "Forward", formats.duration, narrowed="blank"),
    Column("backward_ns", "Backward", formats.duration, narrowed="blank"),
)


def module_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["modules"].empty or (tree := folded(capture)).table.empty:
        return
    table = tree.table
    on_gpu = bool(table["launches"].any())
    # The largest come first, in the tree's order, so that any cut keeps each row's parents.
    size = table["kernel_ns" if on_gpu else "host_ns"].to_numpy()
    largest = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
    # A list of layers says nothing that its one row of layers does not.
    lists = table["class"].isin(["ModuleList", "ModuleDict"]).to_numpy() & (tree.parents >= 0)
    largest, above = largest[~lists[largest]], tree.parents.copy()
    while (hidden := np.append(lists, False)[above]).any():
        above[hidden] = tree.parents[above[hidden]]
    whole = not {"all", "modules"}.isdisjoint(settings.show)
    shown = np.sort(largest[: _LISTED if whole else _PRINTED])
    order = np.concatenate([shown, np.setdiff1d(largest, shown)])
    place = np.full(len(table) + 1, -1)
    place[order] = np.arange(len(order))
    times = "×" + table["instances"].astype(str)
    frame = table.assign(
        label=_labels(table),
        kind=table["class"].where(table["instances"] == 1, table["class"] + " " + times),
    ).iloc[order]
    names = _NAMES if table["class"].notna().any() else _NAMES[:1]
    columns = [*names, SHARE, KERNEL_TIME, *_OF_LAUNCHES] if on_gpu else [*names, CPU_TIME]
    columns += _PHASES if table["backward_ns"].any() and table["forward_ns"].any() else ()
    parents = place[above[order]].tolist()
    launches = Launches(lambda: place[tree.of_launch], "module", parents) if on_gpu else None
    tables = [Table(frame, columns, len(shown), _LISTED, launches=launches)]
    yield Section("modules", "Modules", _notes(capture), tables)


def _labels(table: pd.DataFrame) -> list[str]:
    """Whole paths, which lose their start where they are long."""
    return [
        " " * min(depth, 8)
        + (path if len(path) <= _LONGEST else "…" + path[-_LONGEST:].split(".", 1)[-1])
        for path, depth in zip(table["module"], table["depth"], strict=True)
    ]


def _notes(capture: Capture) -> list[str]:
    if capture.metadata.origin != "kineto":
        return []
    return ["A trace names modules by their classes. A live profile has their attributes."]
