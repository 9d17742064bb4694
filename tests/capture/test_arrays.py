"""A capture's tables are arrays, and DataFrames only for those who ask."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from support.captures.recorded import small_run, with_every_table

from rocnb import formats
from rocnb.capture import conform
from rocnb.capture.arrays import Arrays, without_unused

NAMES = ["b", None, "a", "b"]


@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        np.array(NAMES, object),
        pd.Series(NAMES, dtype=object),
        pd.Series(NAMES, dtype="string[python]"),
        pd.Series(NAMES, dtype="string[pyarrow]"),
        pd.Categorical(NAMES, pd.Index(["a", "b"], dtype="string")),
    ],
)
def test_text_is_the_same_however_it_is_given(names):
    column = conform("threads", {"process": 1, "thread": range(4), "name": names})["name"]
    assert column.cat.categories.tolist() == ["a", "b"]
    assert column.cat.codes.tolist() == [1, -1, 0, 1]


def test_a_number_that_does_not_fit_its_column_is_refused():
    def ranks(*values):
        return Arrays.of("processes", {"process": 1, "rank": pd.array(values, "Int64")})["rank"]

    assert ranks(2**31 - 1, None).tolist() == [2**31 - 1, pd.NA]
    with pytest.raises(OverflowError, match="2147483648"):
        ranks(2**31, None)


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        Arrays.of("threads", {"process": 1, "thread": [1, 2], "name": ["main"]})


def test_assigning_a_column_leaves_the_first_capture_as_it_was():
    first = small_run()
    before = first["dispatches"].copy()
    second = first.assign("dispatches", stream=77)
    pd.testing.assert_frame_equal(first["dispatches"], before)
    expected = before.assign(stream=pd.array([77] * len(before), "Int32"))
    pd.testing.assert_frame_equal(second["dispatches"], expected)


def test_every_table_survives_pickling():
    capture = with_every_table(small_run())
    for name, table in pickle.loads(pickle.dumps(capture)).tables.items():
        pd.testing.assert_frame_equal(table, capture[name])


def test_unused_text_is_dropped():
    column = without_unused(pd.Categorical(["c", None, "a"], ["a", "secret", "c"]))
    assert (column.categories.tolist(), column.codes.tolist()) == (["a", "c"], [1, -1, 0])


def test_more_ranks_make_no_more_dataframes(tmp_path, monkeypatch):
    kernel = {"ph": "X", "cat": "kernel", "name": "add", "pid": 0, "tid": 7, "ts": 1e6, "dur": 5}
    paths = [tmp_path / f"{rank}.json" for rank in range(6)]
    for rank, path in enumerate(paths):
        path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": [kernel]}))
    asked, frame = [], Arrays.frame
    monkeypatch.setattr(Arrays, "frame", lambda own: asked.append(len(own)) or frame(own))

    def frames(count):
        asked.clear()
        assert len(formats.read(paths[:count])["dispatches"]) == count
        return len(asked)

    assert frames(6) == frames(2)
