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
    kernel_gap_ns: int  # added on the GPU, between two kernels that were both queued


_NVIDIA = TracingCost(plain_launch_ns=3500, around_call=0.3, for_operator=0.15, kernel_gap_ns=0)
_AMD = TracingCost(plain_launch_ns=3500, around_call=0.1, for_operator=0.05, kernel_gap_ns=0)


def tracing_cost(capture: Capture) -> TracingCost:
    return _NVIDIA if vendors(capture) == {"nvidia"} else _AMD
