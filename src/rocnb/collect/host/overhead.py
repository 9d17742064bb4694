"""How much the profiler slowed the code."""

from rocnb.capture import Capture


def with_overhead(capture: Capture, plain_ns: int | None) -> Capture:
    """`plain_ns` is how long the same program took with no profiler."""
    return capture
