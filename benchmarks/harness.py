"""What every benchmark shares: one table row for each figure, beside its peer."""

import math
import operator
from dataclasses import dataclass

HEADER = "| What | rocnb | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|"
_RELATIONS = {"<=": operator.le, ">=": operator.ge}


@dataclass(frozen=True)
class Row:
    """`target` is such as "ratio <= 1.1", "ours <= 2" or "difference <= 3", or empty."""

    what: str
    ours: float
    peer: float | None
    peer_name: str
    unit: str
    target: str = ""

    def __str__(self) -> str:
        figures = {"ours": self.ours}
        peer = ratio = met = ""
        if self.peer is not None:
            times = self.ours / self.peer if self.peer else math.inf
            figures |= {"ratio": times, "difference": self.ours - self.peer}
            peer = f"{self.peer:.3g} {self.unit} ({self.peer_name})"
            ratio = f"{figures['ratio']:.2f}"
        if self.target:
            figure, relation, bound = self.target.split()
            met = "yes" if _RELATIONS[relation](figures[figure], float(bound)) else "**no**"
        target = self.target.removeprefix("ours ").replace("<=", "≤").replace(">=", "≥")
        return (
            f"| {self.what} | {self.ours:.3g} {self.unit} | {peer} | {ratio} | {target} | {met} |"
        )


def report(*rows: Row) -> None:
    print(HEADER, *rows, sep="\n", flush=True)
