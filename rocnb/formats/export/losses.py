"""Say what a capture has and a format cannot hold."""

from collections.abc import Collection

from rocnb.analysis.ranks.summary import is_reduced
from rocnb.capture import Capture

_DESCRIBING = ("processes", "threads", "gpus", "symbols", "host_frames")
_REDUCED = "the kernel totals to which this profile was reduced on a cluster"
_WORDS = {
    "overflow": "the totals of launches past the memory budget",
    "collectives": "the details of collectives",
    "markers": "marks and ranges",
    "api_calls": "runtime calls",
    "listing": "disassembly",
    "samples": "PC samples",
    "sources": "source text",
    "gpu_metrics": "GPU readings",
    "stored_metrics": "metrics",
    "pauses": "when recording was paused",
    "host_samples": "host stacks",
    "host_lines": "the Python lines behind idle time",
    "calls": "the counts of host calls",
    "lock_waits": "waits for locks",
    "overhead": "the profiler's overhead",
    **{f"rank_{of}": "the ranks' totals" for of in ("totals", "kernels", "steps", "collectives")},
}


def not_held(capture: Capture, format: str, held: Collection[str]) -> tuple[str, ...]:
    """Any table that `held` does not name counts, so that a new one is never lost in silence."""
    words = _WORDS | ({"overflow": _REDUCED} if is_reduced(capture) else {})
    lost = [
        words.get(name, name.replace("_", " "))
        for name, table in capture.tables.items()
        if len(table) and name not in held and name not in _DESCRIBING
    ]
    if capture.metadata.dropped_launches or capture.metadata.dropped_records:
        lost.append("the count of records that were dropped")
    if not lost:
        return ()
    listed = ", ".join(dict.fromkeys(lost))
    return (f"{format} cannot hold {listed}. A saved .rocnb file keeps everything.",)
