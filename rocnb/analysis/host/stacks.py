"""Sampled host stacks, by function."""

from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, Rows, cached, rows_in, take, totals_by
from rocnb.analysis.host.threads import thread_names
from rocnb.analysis.source import cell_numbers, location
from rocnb.capture import Capture
from rocnb.capture.frames import is_python


@cached
def frame_parents(capture: Capture) -> Rows:
    frames = capture["host_frames"]
    return rows_in(frames, frames[["process"]].assign(frame_id=frames["parent_id"]), "frame_id")


@cached
def sample_frames(capture: Capture) -> Rows:
    return rows_in(capture["host_frames"], capture["host_samples"], "frame_id")


@cached
def function_tree(capture: Capture) -> tuple[pd.DataFrame, Rows]:
    """The frames of all processes without their lines, each after its parent; and each sample's."""
    frames = capture["host_frames"]
    nodes: dict[tuple[int, str, Any], int] = {}
    of_frame: list[int] = []
    depths: list[int] = []
    places = zip(frame_parents(capture).tolist(), frames["function"], frames["file"], strict=True)
    for row, (caller, function, file) in enumerate(places):
        parent = of_frame[caller] if 0 <= caller < row else -1
        # The lines of one native function can lie in many headers.
        own_file = file if is_python(str(file)) else None
        of_frame.append(
            nodes.setdefault((parent, _label(capture, function, file), own_file), len(nodes))
        )
        if len(depths) < len(nodes):
            depths.append(depths[parent] + 1 if parent >= 0 else 0)
    types: dict[str, Any] = {"parent": np.intp, "function": STRING, "file": STRING}
    tree = (
        pd.DataFrame(list(nodes), columns=list(types))
        .astype(types)
        .assign(depth=np.array(depths, np.intp))
    )
    return tree, np.array([*of_frame, -1], np.intp)[sample_frames(capture)]


def _label(capture: Capture, function: Any, file: Any) -> str:
    if function != "<module>":
        return str(function)
    is_cell = file in cell_numbers(capture)
    return location(capture, file, None) if is_cell else PurePath(str(file)).name


@cached
def stack_totals(capture: Capture) -> pd.DataFrame:
    """`count` and `time_ns` of each thread and `node` of the function tree."""
    samples = capture["host_samples"].assign(node=function_tree(capture)[1])
    keys = ["process", "thread", "node"]
    return totals_by(samples[samples["node"] >= 0], keys, ["count", "time_ns"])


@cached
def stacks(capture: Capture) -> pd.DataFrame:
    """A stack is its functions, outermost first, with semicolons between. Longest time first."""
    tree, totals = function_tree(capture)[0], stack_totals(capture)
    paths: list[str] = []
    for parent, function in zip(tree["parent"], tree["function"], strict=True):
        paths.append(f"{paths[parent]};{function}" if parent >= 0 else function)
    nodes = totals["node"].to_numpy(np.intp)
    table = pd.DataFrame(
        {
            "thread": totals["thread"],
            "stack": pd.array(paths, dtype=STRING).take(nodes),
            "count": totals["count"].astype(np.int64),
            "time_ns": totals["time_ns"],
            "percent": 100 * totals["time_ns"] / max(totals["time_ns"].sum(), 1),
            "function": take(tree["function"], nodes),
            "thread_name": thread_names(capture, totals),
            "process": totals["process"],
        }
    )
    return table.sort_values("time_ns", ascending=False, kind="stable", ignore_index=True)


def inclusive(parents: Rows, keys: NDArray[Any], leaves: Rows, times: Any) -> "pd.Series[Any]":
    """The time of the stacks that hold each key, however often. A key of -1 is left out."""
    own = pd.Series(np.asarray(times)).groupby(leaves, observed=True).sum()
    own = own[own.index >= 0]
    stack, node = np.arange(len(own)), own.index.to_numpy(np.intp)
    levels = [pd.DataFrame({"stack": stack[:0], "key": keys[:0]})]
    for _ in range(len(parents)):
        levels.append(pd.DataFrame({"stack": stack, "key": keys[node]}))
        stack, node = stack[parents[node] >= 0], parents[node][parents[node] >= 0]
        if not len(node):
            break
    held = pd.concat(levels).drop_duplicates().query("key >= 0")
    return (
        pd.Series(own.to_numpy()[held["stack"]])
        .groupby(held["key"].to_numpy(), observed=True)
        .sum()
    )


@cached
def sampled_functions(capture: Capture) -> pd.DataFrame:
    """Each function's sampled time, with its callees (`total_ns`) and without (`self_ns`)."""
    tree, totals = function_tree(capture)[0], stack_totals(capture)
    keys = (
        tree.groupby(["function", "file"], dropna=False, sort=False, observed=True)
        .ngroup()
        .to_numpy(np.intp)
    )
    nodes = totals["node"].to_numpy(np.intp)
    total = inclusive(tree["parent"].to_numpy(), keys, nodes, totals["time_ns"])
    own = (
        totals["time_ns"]
        .groupby(keys[nodes], observed=True)
        .sum()
        .reindex(total.index, fill_value=0)
    )
    table = tree[["function", "file"]].iloc[np.unique(keys, return_index=True)[1][total.index]]
    table = table.assign(self_ns=own.to_numpy(np.int64), total_ns=total.to_numpy(np.int64))
    table["percent"] = 100 * table["total_ns"] / max(totals["time_ns"].sum(), 1)
    return table.sort_values(["self_ns", "total_ns"], ascending=False, ignore_index=True)


def stack_spans(capture: Capture, deepest: int = 64) -> pd.DataFrame:
    """Nested slices: a function lasts for as long as one sample after another holds it."""
    tree, nodes = function_tree(capture)
    parents, depths = tree["parent"].to_numpy(), tree["depth"].to_numpy()
    samples = capture["host_samples"].assign(node=nodes)[nodes >= 0]
    samples = samples.sort_values(["process", "thread", "start_ns"])
    process, thread, start, end, node = (
        samples[name].to_numpy() for name in ("process", "thread", "start_ns", "end_ns", "node")
    )
    follows = np.append(
        False, (process[1:] == process[:-1]) & (thread[1:] == thread[:-1]) & (start[1:] == end[:-1])
    )
    levels = []
    for depth in range(depths[node].max(initial=0), -1, -1):
        here = depths[node] == depth
        if depth < deepest:
            continues = here & follows[: len(node)] & (node == np.roll(node, 1))
            first, last = here & ~continues, here & ~np.roll(continues, -1)
            times = {"start_ns": start[first], "end_ns": end[last]}
            name = take(tree["function"], node[first])
            levels.append(
                pd.DataFrame(
                    {
                        "process": process[first],
                        "thread": thread[first],
                        "depth": depth,
                        "name": name,
                        **times,
                    }
                )
            )
        node = np.where(here & (depth > 0), parents[node], node)
    return pd.concat(levels[::-1], ignore_index=True)
