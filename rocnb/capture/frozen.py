"""A table that nothing changes, and so can remember its columns."""

from typing import Any

import pandas as pd


class Frozen(pd.DataFrame):
    """pandas 3 makes a new Series for each `table[name]`, and a result asks for a thousand.

    Whatever is derived from it, even a copy, is a plain DataFrame.
    """

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not str:
            return super().__getitem__(key)
        known = self.__dict__.setdefault("_known_columns", {})
        if key not in known:
            known[key] = super().__getitem__(key)
        return known[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.__dict__.pop("_known_columns", None)
        super().__setitem__(key, value)
