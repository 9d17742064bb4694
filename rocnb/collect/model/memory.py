"""Allocations: PyTorch's blocks, and what other code took from the runtime."""

import numpy as np
import pandas as pd

from rocnb.capture import Capture
from rocnb.collect.decode.recording import Recording
from rocnb.collect.model.origins import Origins
from rocnb.pytorch.devices import gpu_numbers

_TABLE = "memory_records"


def memory_events(capture: Capture, recording: Recording, origins: Origins | None) -> pd.DataFrame:
    events = pd.DataFrame(recording.columns(_TABLE, like="memory_events"))
    if origins:
        events = events.assign(
            operator=origins.operators_of(_TABLE), module=origins.of(_TABLE)["module"]
        )
    events["bytes"] = recording.raw(_TABLE)["bytes"]
    of_pytorch = events["allocator"].eq("pytorch")
    blocks, runtime = events[of_pytorch], _paired(events[~of_pytorch], events[of_pytorch])
    used = capture["dispatches"]["gpu"]
    released_where_taken = _next_gpu(capture, runtime["time_ns"]).where(runtime["bytes"] > 0)
    return pd.concat(
        [
            blocks.assign(gpu=gpu_numbers(blocks["gpu"], used)),
            runtime.assign(gpu=released_where_taken.groupby(runtime["address"]).ffill()),
        ]
    ).sort_index()


def _paired(runtime: pd.DataFrame, blocks: pd.DataFrame) -> pd.DataFrame:
    """Gives each release its size. Leaves out what PyTorch's allocator took, and earlier blocks."""
    columns = ["address", "bytes", "failed"]
    events = pd.concat([runtime[columns], blocks[columns]]).sort_index()
    events = events[events["address"].isin(runtime["address"]) & ~events["failed"]]
    own = pd.Series(events.index.isin(runtime.index), events.index)
    # PyTorch's first block begins where the memory that it has just taken begins.
    taken = own & ~own.groupby(events["address"]).shift(-1, fill_value=True)
    size = events["bytes"].where(~taken & (events["bytes"] > 0))[own]
    before = size.groupby(events["address"]).shift()
    size = size.fillna(-before.where(events["bytes"][own] < 0)).dropna()
    # PyTorch tries again after a failure, and says so itself if it gives up.
    failed = runtime[runtime["failed"] & blocks.empty]
    return pd.concat(
        [runtime.loc[size.index].assign(bytes=size.astype(np.int64)), failed]
    ).sort_index()


def _next_gpu(capture: Capture, times: "pd.Series[int]") -> "pd.Series[int]":
    """The runtime's calls name no GPU. Memory is taken to be where the next launch runs."""
    launches = capture["dispatches"][["launch_ns", "gpu"]].dropna().sort_values("launch_ns")
    gpus = launches["gpu"] if len(launches) else capture["gpus"]["gpu"].head(1)
    rows = np.searchsorted(launches["launch_ns"].to_numpy(np.int64), times).clip(max=len(gpus) - 1)
    return pd.Series(gpus.astype("Int16").array.take(rows, allow_fill=True), times.index)
