"""Opening as users do, with the options of rocprof-compute."""

import contextlib
import os
import re
import sqlite3
import subprocess
import sys

import pytest
from support.captures import foreign
from support.captures.foreign import SCALE, SUM, process, sample
from support.kernel import start_kernel

import rocnb


@pytest.fixture
def run(tmp_path):
    """Offset 0x20 has one sample, 0x100 three and 0x1000 two."""
    offsets = [0x20, *[0x100] * 3, *[0x1000] * 2]
    samples = [*(sample(offset=offset) for offset in offsets), sample(dispatch=2, offset=0x2000)]
    return foreign.rocprofv3_json(tmp_path / "run", process(stochastic=samples)).parent


def shown_offsets(profile):
    return re.findall(r"^ *(0x[0-9a-f]+) ", repr(profile), re.MULTILINE)


@pytest.mark.parametrize(
    ("order", "rows", "offsets"),
    [
        ("offset", 0, ["0x20", "0x100", "0x1000"]),
        ("count", 0, ["0x100", "0x1000", "0x20"]),
        ("offset", 2, ["0x20", "0x100"]),
        ("count", 1, ["0x100"]),
    ],
)
def test_instructions_are_sorted_and_then_cut(run, order, rows, offsets):
    profile = rocnb.open(run, kernel=0, pc_sampling_sorting_type=order, pc_sampling_rows=rows)
    assert shown_offsets(profile) == offsets


@pytest.mark.parametrize(
    ("options", "dispatches", "samples"),
    [
        ({"kernel": 0}, [1, 3], 6),
        ({"kernel": "sum"}, [2], 1),
        ({"kernel": [1, "scale"]}, [1, 2, 3], 7),
        ({"dispatch": "2:3"}, [2, 3], 1),
        ({"gpu_id": 1}, [2], 1),
    ],
)
def test_a_filter_keeps_launches_with_their_samples(run, options, dispatches, samples):
    whole, part = rocnb.open(run), rocnb.open(run, **options)
    assert part.dispatches["dispatch_id"].tolist() == dispatches
    assert part.instructions["count"].sum() == samples
    assert list(part.instructions) == list(whole.instructions)


@pytest.mark.parametrize("kernel", [2, "nothing"])
def test_a_kernel_that_is_not_there_lists_those_that_are(run, kernel):
    with pytest.raises(rocnb.RocnbError, match=re.escape(f"0: {SCALE}\n  1: {SUM}")):
        rocnb.open(run, kernel=kernel)


def test_samples_without_launches_can_be_chosen_by_position(tmp_path):
    assert rocnb.open(foreign.viewer(tmp_path), kernel=0).instructions["count"].sum() == 7


def test_a_capture_says_when_it_lacks_the_isa_for_blame(run):
    assert "cannot be traced" in repr(rocnb.open(run))
    foreign.disassembly(run)
    assert "cannot be traced" not in repr(rocnb.open(run))


def test_list_stats_shows_only_kernels_and_dispatches(run):
    titles = re.findall(r"^(.+)\n-+$", repr(rocnb.open(run, list_stats=True)), re.MULTILINE)
    assert titles == ["Kernels", "Dispatches"]


def test_a_capture_with_no_samples_has_every_column(run, tmp_path):
    sampled, plain = rocnb.open(run), rocnb.open(foreign.kineto(tmp_path), block=21)
    for table in ("instructions", "stalls", "lines", "blame"):
        assert getattr(plain, table).empty
        assert list(getattr(plain, table)) == list(getattr(sampled, table))
    assert "no PC samples" in repr(plain)


def test_the_command_line_writes_the_analysis_database(run, tmp_path):
    words = ["analyze", run, "-k", "0", "--output-format", "db", "--output-name", "out"]
    done = subprocess.run(
        [sys.executable, "-m", "rocnb", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "cannot hold" in done.stderr
    with contextlib.closing(sqlite3.connect(tmp_path / "out.db")) as database:
        query = "SELECT kernel_name, sum(count) FROM compute_pc_sampling_view GROUP BY 1"
        assert database.execute(query).fetchall() == [(SCALE, 6)]


def test_the_magic_opens_saves_and_explains(run, tmp_path):
    with start_kernel(os.environ | {"ROCNB_DEVICE": "host"}, tmp_path) as kernel:
        kernel.run("%load_ext rocnb")
        assert "scale" in kernel.run("%rocprof --path run --save kept.rocnb -o p").text
        assert kernel.evaluate("p.kernels['calls'].tolist()") == [2, 1]
        refused = kernel.run("%rocprof --path absent", check=False)
    assert "absent: there is no such file" in refused.stderr
    assert rocnb.open(tmp_path / "kept.rocnb").kernels.equals(rocnb.open(run).kernels)
