"""Bring the contents of an older `.rocnb` file up to the current version.

A new table, a new column that may be missing and a new metadata field with a default need no
step here: they are simply absent from older files.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

Fields = dict[str, Any]
Tables = dict[str, dict[str, Any]]  # the columns of each table


def _from_version_1(metadata: Fields, tables: Tables) -> None:
    metadata["settings"] = _typed_settings(metadata.get("settings", {}))
    if "label" in (sources := tables.get("sources", {})):
        numbers = sources.pop("label").astype("string").str.extract(r"^Cell \[(\d+)\]$")[0]
        sources["cell"] = pd.to_numeric(numbers)


def _typed_settings(flags: dict[str, str]) -> Fields:
    """Version 1 kept each option as it is typed, such as {"--gpu-id": "0,1"}."""
    settings: Fields = {"from_environment": []}
    for flag, text in flags.items():
        name, words = flag.removeprefix("--").replace("-", "_"), text.split(",")
        if text.startswith("$ROCPROFSYS_"):
            settings["from_environment"].append((name, text[1:]))
            settings[name] = []
        elif name == "dispatch":
            settings[name] = [[int(end) for end in word.split(":")] for word in words]
        elif name == "gpu_id":
            settings[name] = [int(word) for word in words]
        elif name in ("threads", "functions", "cluster"):
            settings[name] = True
        else:
            settings[name] = text if name == "sample_clock" else words
    return settings


# Step n changes the contents of version n, in place, into those of version n + 1.
STEPS: dict[int, Callable[[Fields, Tables], None]] = {1: _from_version_1}
