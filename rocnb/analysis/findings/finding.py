"""What every rule gives: a kind and its numbers. views/wording turns them into sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

# These say what limits a kernel that has no fault, so they have no estimate and come last.
LIMITS = ("bandwidth_bound", "compute_bound")


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "memory_latency"
    gain_ns: int | None  # an upper bound on the elapsed time that the fix saves
    facts: dict[Any, Any]  # the numbers and names behind it, which differ by kind
    kernel: str | None = None
    variant: int | None = None
    file: str | None = None
    line: int | None = None
    samples: int | None = None  # the PC samples behind it, which rank it if the gain is unknown
    one_off: bool = False  # compilation, autotuning or warm-up: shown apart, never the verdict
    # The job's elapsed time, with no profiler, that the fix is expected to save. It sets the order.
    estimate_ns: int | None = None


def by_gain(found: Iterable[Finding]) -> list[Finding]:
    def place(one: Finding) -> tuple[bool, bool, int, int, int]:
        expected = one.gain_ns if one.estimate_ns is None else one.estimate_ns
        sizes = -(expected or 0), -(one.gain_ns or 0), -(one.samples or 0)
        return one.one_off, one.kind in LIMITS, *sizes

    return sorted(found, key=place)
