"""What tracing costs a program, in terms of the runtime calls that the run itself timed."""

from typing import NamedTuple

from rocnb.arch.lookup import vendors
from rocnb.capture import Capture


class TracingCost(NamedTuple):
    """docs/verdict.md says how these were measured."""

    plain_launch_ns: int  # what a launch call takes with no profiler; the rest of it is tracing
    # What cannot be timed inside a call, as shares of the run's usual launch call.
    around_call: float
    for_operator: float
    for_backward_launch: float
    for_triton_launch: float  # rocnb notes which compiled kernel it is
    # Of the time that such a copy takes beyond so many bytes a nanosecond, this share is tracing.
    pageable_upload: float = 0
    staging_rate: float = 13
    # Queries too, which come back to back, so that the run itself shows the cost round a call.
    traces_every_call: bool = False


_NVIDIA = TracingCost(3500, 0.22, 0.135, 0.9, 0.35, pageable_upload=0.33)
_AMD = TracingCost(3500, 0.1, 0.05, 0.25, 0.12, traces_every_call=True)


def tracing_cost(capture: Capture) -> TracingCost:
    return _NVIDIA if vendors(capture) == {"nvidia"} else _AMD
