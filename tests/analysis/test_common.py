import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from rocnb.analysis.common import distinct_rows, medians, rows_in

# Ids that are counted up, ids far apart, and the ends of what a column holds.
IDS = st.none() | st.integers(-3, 6) | st.sampled_from([10**12, 2**63 - 1, -(2**63)])
ROWS = st.lists(st.tuples(st.integers(1, 2), IDS), max_size=12)


def table(rows):
    ids = pd.array([one for _, one in rows], "Int64")
    return pd.DataFrame({"process": np.array([one for one, _ in rows], np.int32), "id": ids})


@given(ROWS, ROWS)
def test_a_row_refers_to_the_first_with_its_process_and_id(rows, referring):
    expected = [rows.index(one) if one in rows and one[1] is not None else -1 for one in referring]
    assert rows_in(table(rows), table(referring), "id").tolist() == expected


@given(st.lists(st.tuples(st.integers(1, 2), IDS, st.sampled_from(["a", "b", None])), max_size=12))
def test_equal_rows_share_a_group_that_is_numbered_as_it_appears(rows):
    frame = table([row[:2] for row in rows])
    texts = [row[2] for row in rows]
    distinct = list(dict.fromkeys(rows))
    for text in (pd.Categorical(texts), pd.array(texts, "string")):
        group, first = distinct_rows([frame["process"], frame["id"], text])
        assert group.tolist() == [distinct.index(row) for row in rows]
        assert first.tolist() == [rows.index(row) for row in distinct]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 10**9))))
def test_medians_equal_those_of_pandas(rows):
    groups, values = np.array(rows, np.int64).reshape(-1, 2).T
    expected = pd.Series(values).groupby(groups).median().reindex(range(4))
    np.testing.assert_array_equal(medians(groups, 4, values), expected)
