"""A table that remembers its columns still acts as any DataFrame does."""

import pickle

import pandas as pd

from rocnb.capture.frozen import Frozen


def test_a_column_is_made_once_until_it_is_replaced():
    table = Frozen({"a": [1, 2]})
    assert table["a"] is table["a"]
    table["a"] = [3, 4]
    assert table["a"].tolist() == [3, 4]


def test_what_is_derived_from_it_is_plain_and_has_its_own_columns():
    table = Frozen({"a": [1, 2], "b": [3, 4]})
    table["a"]
    for derived in (table.copy(), table.assign(c=0), table[["a"]].copy(), table.take([0, 1])):
        assert type(derived) is pd.DataFrame
        derived.loc[0, "a"] = 9
        assert (derived["a"].tolist(), table["a"].tolist()) == ([9, 2], [1, 2])
    assert pickle.loads(pickle.dumps(table))["a"].tolist() == [1, 2]
