"""PyTorch numbers only the GPUs that it can see, and a capture may number them all."""

from typing import Any

import pandas as pd


def gpu_numbers(ordinals: Any, used: Any) -> Any:
    """PyTorch's numbers as those of the GPUs that did work, where there are as many of each."""
    theirs, ours = (sorted(own.dropna().unique().tolist()) for own in (ordinals, used))
    if len(theirs) != len(ours) or theirs == ours:
        return ordinals
    return pd.Series(ordinals).map(dict(zip(theirs, ours, strict=True))).astype("Int16")
