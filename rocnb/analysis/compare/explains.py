"""How well each metric's change explains that of its kernel's time."""

import numpy as np
import pandas as pd

# What a programmer changes, with +1 where more of it is slower.
_CAUSES = {
    r"^Coalescing$|Active Threads|Occupancy": -1,
    r"Conflicts?\b|Spill|Unaligned": 1,
}
_TRAFFIC = {r"\bHit\b": -1, r"\bReq|Accesses|Instr|Miss|Atomic": 1}
# A rate or a count of cycles moves because the time did.
_FOLLOWS_TIME = r"(?i)/s\b|cycle|\bns\b"
_FOLLOWS_BY_NAME = r"Utilization|Busy|Stall|IPC|Bandwidth|\bBW\b|OPs|Time|Latency|Active CUs"
_CLEAR = 0.05


def explanation(table: pd.DataFrame, slower: "pd.Series[float]") -> "pd.Series[float]":
    """Higher for a cause that moved as the time did, then traffic, then the rest, then rates.

    `slower` is the change in time for each row, of which only the sign counts.
    """
    old, new = (
        table[f"value_{side}"].to_numpy(float, na_value=np.nan) for side in ("before", "after")
    )
    moved = np.nan_to_num((new - old) / (np.abs(old) + np.abs(new)).clip(min=1e-30))
    direction = np.sign(slower.to_numpy(float, na_value=0))

    def has(column: str, pattern: str) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
        return table[column].str.contains(pattern, na=False).to_numpy(bool)

    follows = has("unit", _FOLLOWS_TIME) | has("metric", _FOLLOWS_BY_NAME)
    tier = np.where(follows, 1.0, 2.0)
    for rank, names, among in ((3, _TRAFFIC, ~follows), (4, _CAUSES, ~has("unit", "/s"))):
        for pattern, sign in names.items():
            agrees = (sign * moved * direction >= 0) & (np.abs(moved) >= _CLEAR)
            tier[has("metric", pattern) & among & agrees] = rank
    return pd.Series(np.where(moved != 0, 2 * tier + np.abs(moved), 0), table.index)
