"""How long the run took, with the profiler and without."""

from dataclasses import dataclass

from rocnb.analysis.common import cached
from rocnb.capture import Capture


@dataclass(frozen=True)
class Elapsed:
    recorded_ns: int | None
    unprofiled_ns: int | None


@cached
def elapsed(capture: Capture) -> Elapsed:
    start, end = capture.metadata.start_ns, capture.metadata.end_ns
    span = None if start is None or end is None else end - start
    return Elapsed(span, span)
