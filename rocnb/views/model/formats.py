"""Numbers and text as a reader wants them. None of these sees a missing value."""

import re
from collections.abc import Callable
from typing import Any

Format = Callable[[Any], str]

MISSING = "N/A"
TIME_UNITS = ((10**9, "s"), (10**6, "ms"), (10**3, "µs"), (1, "ns"))
_SIZE_UNITS = ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B"))
_PREFIXES = ((10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k"), (1, ""))
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def number(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    return "<0.1%" if 0 < value < 0.05 else f"{value:.1f}%"


def duration(nanoseconds: float, padded: bool = True) -> str:
    scale, unit = time_unit(nanoseconds)
    value = nanoseconds / scale
    digits = f"{value:#.3g}" if padded and scale > 1 and abs(value) < 99.95 else number(value)
    return f"{digits} {unit}"


def short_duration(nanoseconds: float) -> str:
    """For sentences. It drops the trailing zeros that line up a column: "2 ms", not "2.00 ms"."""
    return duration(nanoseconds, padded=False)


def size(byte_count: float) -> str:
    scale, unit = _unit(byte_count, _SIZE_UNITS)
    return f"{number(byte_count / scale)} {unit}"


def rate(per_second: float, unit: str) -> str:
    """Such as "1.2 TB/s". Rates count in thousands, as data sheets do."""
    scale, prefix = _unit(per_second, _PREFIXES)
    return f"{number(per_second / scale)} {prefix}{unit}/s"


def byte_rate(per_second: float) -> str:
    return rate(per_second, "B")


def flop_rate(per_second: float) -> str:
    return rate(per_second, "FLOP")


def offset(value: int) -> str:
    return f"{int(value):#x}"


def plural(amount: int, noun: str, nouns: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else nouns or noun + 's'}"


def time_unit(nanoseconds: float) -> tuple[int, str]:
    return _unit(nanoseconds, TIME_UNITS)


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or reorder what stands around it."""
    if text.isprintable():
        return text
    return _CONTROL.sub("\ufffd", text.expandtabs(4).replace("\n", " "))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _unit(value: float, units: tuple[tuple[int, str], ...]) -> tuple[int, str]:
    size = abs(value)
    for unit in units:
        if size >= unit[0] * 0.9995:
            break
    return unit
