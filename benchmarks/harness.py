"""What every benchmark shares: one table row for each figure, beside its peer."""

import math
from dataclasses import dataclass

HEADER = "| What | rocnb | Peer | Ratio |\n|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    peer: float | None
    peer_name: str
    unit: str

    def __str__(self) -> str:
        peer = ratio = ""
        if self.peer is not None:
            peer = f"{self._figure(self.peer)} ({self.peer_name})"
            ratio = f"{self.ours / self.peer if self.peer else math.inf:.2f}"
        return f"| {self.what} | {self._figure(self.ours)} | {peer} | {ratio} |"

    def _figure(self, value: float) -> str:
        digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{digits} {self.unit}".strip()


def report(*rows: Row) -> None:
    print(HEADER, *rows, sep="\n", flush=True)
