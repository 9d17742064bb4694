"""Which loaded symbols are the same kernel. A kernel's id is its row in `distinct_kernels`."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, cached_for_code, codes, distinct_rows, rows_in, take
from rocnb.capture import Capture


@cached_for_code
def _grouped_symbols(capture: Capture) -> tuple[Rows, Rows]:
    """Each symbol's kernel, or -1 if it is unnamed; and each kernel's first symbol."""
    names, hashes = (codes(capture["symbols"][column]) for column in ("name", "code_hash"))
    named, of_symbol = np.flatnonzero(names >= 0), np.full(len(names), -1, np.intp)
    of_symbol[named], first = distinct_rows([names[named], hashes[named]])
    return of_symbol, named[first]


@cached_for_code
def distinct_kernels(capture: Capture) -> pd.DataFrame:
    """One row for each distinct kernel: `kernel`, `variant` and its first `symbol_row`."""
    first = _grouped_symbols(capture)[1]
    names = take(capture["symbols"]["name"], first)
    counters: dict[str, itertools.count[int]] = defaultdict(itertools.count)
    variants = pd.array([next(counters[name]) for name in names.tolist()], "Int32")
    return pd.DataFrame({"kernel": names, "variant": variants, "symbol_row": first}, copy=False)


def kernel_ids(capture: Capture, table: pd.DataFrame) -> Rows:
    """For each row of a table with `symbol_id`, its kernel id, or -1 if unnamed."""
    of_symbol = np.append(_grouped_symbols(capture)[0], -1)
    return of_symbol[rows_in(capture["symbols"], table, "symbol_id")]


@cached
def dispatch_kernel_ids(capture: Capture) -> Rows:
    return kernel_ids(capture, capture["dispatches"])


def kernel_columns(capture: Capture, rows: Rows) -> dict[str, object]:
    """The `kernel` and `variant` columns for some kernel ids."""
    known = distinct_kernels(capture)
    return {name: known[name].array.take(rows, allow_fill=True) for name in ("kernel", "variant")}


def kernel_ids_by_name(capture: Capture, table: pd.DataFrame) -> Rows:
    """For each row of a table with `kernel` and `variant`, its kernel id, or -1."""

    def keys(of: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
        return zip(of["kernel"].tolist(), of["variant"].tolist(), strict=True)

    ids = {key: number for number, key in enumerate(keys(distinct_kernels(capture)))}
    return np.array([ids.get(key, -1) for key in keys(table)], np.intp)
