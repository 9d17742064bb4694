"""What every rule gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.capture import Capture

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("kind", "kernel", "message", "evidence"), STRING),
    "gain_ns": pd.Int64Dtype(),
    **dict.fromkeys(("advice", "file"), STRING),
    "line": pd.Int32Dtype(),
    "samples": pd.Int64Dtype(),
    "one_off": "bool",
    "variant": pd.Int32Dtype(),
}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A piece of advice. Its texts are whole sentences, with a kernel's full name in backticks."""

    kind: str  # such as "memory_latency"
    message: str  # what is wrong; the first finding's is the end of the verdict
    advice: str  # what to try
    evidence: str  # the figures behind it
    gain_ns: int | None  # an upper bound on the time to gain; None ranks last
    kernel: str | None = None
    variant: int | None = None
    file: str | None = None
    line: int | None = None
    samples: int | None = None  # that bear it out; they rank findings whose gain is unknown
    one_off: bool = False  # compilation, autotuning or warm-up: shown apart, never the verdict


Rule = Callable[[Capture], Iterable[Finding]]


def as_table(found: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Series([getattr(finding, name) for finding in found], dtype=dtype)
            for name, dtype in _COLUMNS.items()
        }
    )


def duration(nanoseconds: float) -> str:
    """Such as "412 ms"."""
    for unit, size in (("ns", 1), ("µs", 1e3), ("ms", 1e6)):
        if nanoseconds < 999.5 * size:
            return f"{nanoseconds / size:.3g} {unit}"
    seconds = nanoseconds / 1e9
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def named(kernel: str | None) -> str:
    return "an unnamed kernel" if kernel is None else f"`{kernel}`"
