"""What must hold under pandas 2, which has no copy-on-write, as under pandas 3."""

import subprocess
import sys

import pandas as pd
import pytest
from support.captures.recorded import SAVED

import rocnb
from rocnb.capture.compat import as_str

FILE = SAVED / "version-1.rocnb"


def tables_of(result):
    names = [name for name in dir(type(result)) if not name.startswith("_")]
    return {n: table for n in names if isinstance(table := getattr(result, n), pd.DataFrame)}


@pytest.mark.parametrize(
    "make", [rocnb.open, lambda file: rocnb.compare(file, file)], ids=["profile", "comparison"]
)
def test_edits_in_place_never_reach_the_next_reader(make):
    result, edited = make(FILE), 0
    for table in tables_of(result).values():
        for place in range(table.shape[1] * (len(table) > 0)):
            if table.dtypes.iloc[place].kind in "iuf":
                table.iloc[0, place] = 77
                edited += 1
    assert edited > 10
    untouched = tables_of(make(FILE))
    for name, table in tables_of(result).items():
        pd.testing.assert_frame_equal(table, untouched[name], obj=name)


@pytest.mark.parametrize("name", ["capture", "capture_so_far"])
def test_a_raw_table_takes_edits_as_any_does_and_the_results_do_not(name):
    profile = rocnb.open(FILE)
    raw = getattr(profile, name)
    table = raw["dispatches"]
    assert type(table) is pd.DataFrame
    starts = table["start_ns"]
    starts -= starts.min()
    table.loc[0, "end_ns"] = table["end_ns"].max() + 1
    assert table["end_ns"].idxmax() == 0
    pd.testing.assert_frame_equal(profile.kernels, rocnb.open(FILE).kernels)
    edited = rocnb.Profile(raw.replace(dispatches=table), profile.options)
    assert edited.dispatches["end_ns"].max() == table["end_ns"][0]


@pytest.mark.parametrize(
    ("values", "dtype"), [(["7", None], "category"), (["7", None], object), ([7, None], "Int32")]
)
def test_what_is_missing_does_not_become_text(values, dtype):
    assert as_str(pd.Series(values, dtype=dtype)).dropna().tolist() == ["7"]


def test_pandas_keeps_the_user_s_options_and_gives_no_warning(tmp_path):
    code = f"""if True:
        import pandas as pd
        described = lambda: pd.describe_option(_print_desc=False)
        before = described()
        import rocnb
        profile = rocnb.open({str(FILE)!r})
        repr(profile), profile.export("run.rocpd"), profile.export("run.pftrace")
        assert "mode.chained_assignment" in before and described() == before"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"FutureWarning" in done.stderr) == (0, False), done.stderr
