"""The host's part of one process's capture."""

import fnmatch
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocnb.capture import Capture, conform
from rocnb.collect.decode.edits import ran_in
from rocnb.collect.decode.recording import Recording
from rocnb.collect.decode.sources import with_source
from rocnb.collect.host.calls import TracedCalls, call_columns, lock_columns, thread_calls
from rocnb.collect.host.stacks import frame_columns
from rocnb.collect.host.symbols import Symbols
from rocnb.options import Options

_MOST_NAMES = 12


@dataclass(frozen=True)
class Extras:
    """What was learned outside the collector."""

    thread_names: Mapping[int, str] = field(default_factory=dict)
    notebook_threads: Collection[int] = ()
    traced: dict[int, TracedCalls] = field(default_factory=dict)


def pauses(recording: Recording, options: Options) -> list[tuple[int, int]]:
    """Returns the times when nothing was recorded. With `--regions`, recording begins off."""
    status = recording.rows("status")[-1]
    flips = recording.raw("gate")["time_ns"].tolist() if "gate" in recording else []
    first = [status["start_ns"]] if options.regions else []
    edges = [*first, *flips, status["end_ns"]]
    return list(zip(edges[::2], edges[1::2], strict=False))


def with_host(
    capture: Capture, recording: Recording, options: Options, symbols: Symbols, extras: Extras
) -> Capture:
    process = int(capture["processes"]["process"].iloc[0])
    paused = np.array(pauses(recording, options), np.int64).reshape(-1, 2)
    names = {row["thread"]: row["name"] for row in recording.rows("os_threads")}
    left_out = extras.notebook_threads
    names |= extras.thread_names
    names |= {row["thread"]: row["name"] for row in recording.rows("threads")}
    tables: dict[str, dict[str, Any]] = {}
    if len(paused):
        tables["pauses"] = {"start_ns": paused[:, 0], "end_ns": paused[:, 1]}

    calls = thread_calls(recording, extras.traced, symbols)
    calls = {thread: own for thread, own in calls.items() if thread not in left_out}
    if calls:
        tables["calls"] = call_columns(calls)
    if "contention" in recording:
        waits = conform("lock_waits", {**lock_columns(recording, symbols), "process": process})
        capture = capture.replace(lock_waits=waits[~waits["thread"].isin(left_out)])
    sampled = {
        thread: names.get(thread, "")
        for thread in capture["host_samples"]["thread"].unique().tolist()
    }
    if sampled:
        trees = [calls[thread].tree for thread in extras.traced]
        tables["host_frames"], frame_of_node = frame_columns(recording, trees, symbols)
        samples = capture["host_samples"].assign(
            frame_id=lambda raw: frame_of_node[raw["frame_id"]]
        )
        chosen = [
            thread
            for thread in sampled
            if _is_chosen(thread, sampled[thread], options.sample_threads)
        ]
        capture = capture.replace(host_samples=samples[samples["thread"].isin(chosen)])
    capture = capture.with_notes(*_unmatched(process, sampled, options))
    if names:
        tables["threads"] = {"thread": list(names), "name": list(names.values())}
    capture = capture.replace(
        **{name: {**columns, "process": process} for name, columns in tables.items()}
    )
    files = capture.files()
    return with_source(capture, files, ran_in(recording)) if files else capture


def _is_chosen(thread: int, name: str, patterns: Collection[str]) -> bool:
    return not patterns or any(
        pattern in (str(thread), name) or fnmatch.fnmatchcase(name, pattern) for pattern in patterns
    )


def _unmatched(process: int, sampled: dict[int, str], options: Options) -> Iterator[str]:
    for pattern in options.sample_threads:
        if not any(_is_chosen(thread, name, [pattern]) for thread, name in sampled.items()):
            seen = ", ".join(
                f"{name} ({thread})" for thread, name in list(sampled.items())[:_MOST_NAMES]
            )
            yield (
                f"No thread of process {process} matches --sample-threads {pattern}. "
                f"These were sampled: {seen or 'none'}."
            )
