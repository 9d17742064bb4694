"""JAX's `named_scope`s, which XLA puts in the name of the range around each launch."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture.compat import categories
from rocnb.capture.model import Capture

_THUNK = re.compile(r"Thunk:#(?:name=(.*?),)?hlo_op=([^,#]*)")
_TRANSFORM = re.compile(r"(?:jvp|transpose|vmap|pmap|shard_map|checkpoint|remat)\((.*)\)")
_NO_SCOPE = re.compile(
    r"p?jit\(.*\)|while|body|cond|branch_\d+_fun|checkpoint|rematted_computation"
)


def with_named_scopes(capture: Capture) -> Capture:
    """Makes them the `module` of each launch, and JAX's primitive its operator. For one process."""
    labels = categories(capture.arrays["markers"]["name"])
    thunks = {name: match for name in labels if (match := _THUNK.match(name))}
    if not thunks or not capture.arrays["dispatches"]:
        return capture
    markers, raw = capture["markers"], capture["dispatches"]
    ranges = markers.loc[markers["name"].isin(thunks), ["thread", "start_ns", "end_ns", "name"]]
    launches = raw[["thread", "launch_ns"]].dropna().astype(np.int64).sort_values("launch_ns")
    around = pd.merge_asof(
        launches,
        ranges.dropna().astype({"thread": np.int64}).sort_values("start_ns"),
        left_on="launch_ns",
        right_on="start_ns",
        by="thread",
    ).set_axis(launches.index)
    names = around["name"].where(around["launch_ns"] <= around["end_ns"]).dropna()
    paths = {name: _parts(thunks[name][1] or "") for name in names.unique()}
    scopes = {"/".join(own[:n]) for own, _ in paths.values() for n in range(1, len(own) + 1)}
    facts: dict[str, Any] = {
        "module": {name: "/".join(own) or None for name, (own, _) in paths.items()},
        "operator": {name: primitive for name, (_, primitive) in paths.items()},
        "phase": {name: "backward" if "transpose(" in name else None for name in paths},
    }
    columns = {
        column: raw[column].astype("string").fillna(names.map(own).astype("string"))
        for column, own in facts.items()
    }
    added = pd.DataFrame({"module": sorted(scopes), "process": raw["process"].iloc[0]})
    added["parent"] = [path.rpartition("/")[0] or None for path in added["module"]]
    modules = pd.concat([capture["modules"].astype(object), added], ignore_index=True)
    return capture.replace(dispatches=raw.assign(**columns), modules=modules)


def _parts(name: str) -> tuple[list[str], str | None]:
    """The scopes and the primitive, from such as "jit(f)/transpose(jvp(encoder))/dense/mul"."""
    *parts, primitive = name.split("/")
    scopes = []
    for part in parts:
        while match := _TRANSFORM.fullmatch(part):
            part = match[1]
        scopes += [part] if part and not _NO_SCOPE.fullmatch(part) else []
    return scopes, primitive or None
