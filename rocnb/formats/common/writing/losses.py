"""Say what a capture has and a format cannot hold."""

from collections.abc import Collection

from rocnb.analysis.gaps import is_reduced
from rocnb.capture import Capture
from rocnb.capture.schema import RAW_TABLES

_REDUCED = "the kernel totals to which this profile was reduced on a cluster"


def not_held(capture: Capture, format: str, held: Collection[str]) -> tuple[str, ...]:
    """Any table that `held` does not name counts, so that a new one is never lost in silence."""
    lost = [
        _REDUCED if name == "overflow" and is_reduced(capture) else table.contents
        for name, table in RAW_TABLES.items()
        if table.contents and len(capture[name]) and name not in held
    ]
    if capture.metadata.dropped_launches or capture.metadata.dropped_records:
        lost.append("the count of records that were dropped")
    if not lost:
        return ()
    listed = ", ".join(dict.fromkeys(lost))
    return (f"{format} cannot hold {listed}. A saved .rocnb file keeps everything.",)
