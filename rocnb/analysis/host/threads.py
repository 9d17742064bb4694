"""What threads are called."""

from typing import Any

import pandas as pd

from rocnb.analysis.common import rows_in, take
from rocnb.capture import Capture


def thread_names(capture: Capture, table: pd.DataFrame) -> Any:
    """For each row's `process` and `thread`. A thread that was renamed has its last name."""
    threads = capture["threads"][::-1]
    return take(threads["name"], rows_in(threads, table, "thread"))


def thread_labels(capture: Capture, table: pd.DataFrame) -> list[str]:
    """Names can repeat, so each has its id too."""
    return [
        f"thread {thread}" if pd.isna(name) else f"{name} ({thread})"
        for name, thread in zip(thread_names(capture, table), table["thread"], strict=True)
    ]
