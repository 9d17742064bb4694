"""Which loaded symbols are the same kernel."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, rows_in, text
from rocnb.capture import Capture


@cached
def _numbered_symbols(capture: Capture) -> pd.DataFrame:
    symbols = capture["symbols"]
    named = pd.DataFrame({"kernel": text(symbols["name"]), "code": text(symbols["code_hash"])})
    number = named.groupby(["kernel", "code"], dropna=False, sort=False).ngroup()
    return named.assign(number=number.where(named["kernel"].notna(), -1))


@cached
def identities(capture: Capture) -> pd.DataFrame:
    """One row for each distinct kernel: `kernel`, `variant` and its first `symbol_row`."""
    numbered = _numbered_symbols(capture)
    first = numbered[numbered["number"] >= 0].drop_duplicates("number")
    return pd.DataFrame(
        {
            "kernel": first["kernel"].array,
            "variant": first.groupby("kernel").cumcount().astype("Int32").array,
            "symbol_row": first.index.to_numpy(),
        }
    )


def identity_rows(capture: Capture, table: pd.DataFrame) -> Rows:
    """For each row of a table with `symbol_id`, its row in `identities`, or -1 if unnamed."""
    numbers = _numbered_symbols(capture)["number"].to_numpy()
    distinct = pd.Index(numbers[identities(capture)["symbol_row"].to_numpy()])
    of_symbol = np.append(distinct.get_indexer(pd.Index(numbers)), -1)
    return of_symbol[rows_in(capture["symbols"], table, "symbol_id")]


@cached
def dispatch_identities(capture: Capture) -> Rows:
    return identity_rows(capture, capture["dispatches"])


def kernel_columns(capture: Capture, rows: Rows) -> dict[str, object]:
    """The `kernel` and `variant` columns for rows of `identities`."""
    known = identities(capture)
    return {name: known[name].array.take(rows, allow_fill=True) for name in ("kernel", "variant")}


def identities_of(capture: Capture, table: pd.DataFrame) -> Rows:
    """For each row of a table with `kernel` and `variant`, its row in `identities`, or -1."""
    numbered = table[["kernel", "variant"]].merge(identities(capture).reset_index(), how="left")
    return numbered["index"].fillna(-1).to_numpy(np.intp)
