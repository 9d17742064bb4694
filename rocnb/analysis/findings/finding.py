"""What every rule gives: a kind and its numbers. views/wording turns them into sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "memory_latency"
    gain_ns: int | None  # an upper bound on the time to gain; None ranks last
    facts: dict[Any, Any]  # the numbers and names behind it, which differ by kind
    kernel: str | None = None
    variant: int | None = None
    file: str | None = None
    line: int | None = None
    samples: int | None = None  # the PC samples behind it, which rank it if the gain is unknown
    one_off: bool = False  # compilation, autotuning or warm-up: shown apart, never the verdict


def by_gain(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda one: (one.one_off, -(one.gain_ns or 0), -(one.samples or 0)))
