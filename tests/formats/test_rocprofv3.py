"""What AMD's rocprofv3 writes over nullgpu, against the log of what nullgpu did."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
from collections import Counter

import pandas as pd
import pytest
from support.backends import ROCM, ROOT

import rocnb

pytestmark = [
    pytest.mark.device(only=("nullgpu",), log=True, nullgpu=(("NULLGPU_KERNELS", "* time=1ms"),)),
    pytest.mark.filterwarnings("ignore:rocpd cannot hold"),
]
FILES = {"json": "*.json", "csv": "*.csv", "rocpd": "*.db"}
SAMPLING = "--pc-sampling-beta-enabled --pc-sampling-method stochastic --pc-sampling-unit cycles"
# The columns of rocprofv3's views whose values the export must repeat.
VIEWS = {
    "kernels": "name, pid, tid, dispatch_id, agent_abs_index, start, end, grid_x, workgroup_x,"
    " lds_size, vgpr_count, sgpr_count, stack_id",
    "top_kernels": "name, total_calls, total_duration, average, percentage",
    "regions": "category, tid, start, end, extdata ->> 'message'",
    "samples": "category, tid, timestamp, extdata ->> 'message'",
    "memory_copies": "name, start, end, size, src_agent_type, dst_agent_type",
    "counters_collection": "dispatch_id, kernel_name, counter_name, value, grid_size",
    "threads": "pid, tid",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source, built = ROOT / "notebooks/captures/smooth.hip", tmp_path_factory.mktemp("hip") / "app"
    flags = ["--offload-arch=gfx942", "-O2", "-gline-tables-only", "-o", built]
    libraries = [f"-L{ROCM}/lib", f"-Wl,-rpath,{ROCM}/lib", "-lrocprofiler-sdk-roctx"]
    subprocess.run([ROCM / "bin/hipcc", *flags, source, *libraries], check=True)
    return built


def record(backend, program, options):
    """The run as read from each format alone, and nullgpu's log."""
    folder = backend.folder
    output = ["--output-format", *FILES, "-d", "all", "-o", "run"]
    backend.run("rocprofv3", "--runtime-trace", *options.split(), *output, "--", program)
    for name, pattern in FILES.items():
        (folder / name).mkdir()
        for path in (folder / "all").rglob(pattern):
            shutil.copy(path, folder / name)
    log = [json.loads(line) for line in backend.log.read_text().splitlines()]
    return {name: rocnb.open(folder / name) for name in FILES}, log


def check_export(profile, folder):
    profile.export(folder / "ours.rocpd")
    with (
        contextlib.closing(sqlite3.connect(folder / "rocpd/run_results.db")) as theirs,
        contextlib.closing(sqlite3.connect(folder / "ours.rocpd")) as ours,
    ):
        for view, columns in VIEWS.items():
            names = f"SELECT name FROM pragma_table_info('{view}')"
            assert set(ours.execute(names)) >= set(theirs.execute(names)), view
            rows = f"SELECT {columns.replace(' end', ' [end]')} FROM {view}"
            assert Counter(ours.execute(rows)) == Counter(theirs.execute(rows)), view


def test_every_format_gives_the_launches_and_samples_that_happened(backend, program):
    profiles, log = record(backend, program, f"{SAMPLING} --pc-sampling-interval 1048576")
    ran = [[line["start_ns"], line["end_ns"]] for line in log if line["type"] == "dispatch"]
    sampled = Counter(line["offset"] for line in log if line["type"] == "sample")
    first = profiles["json"]
    assert first.dispatches[["start_ns", "end_ns"]].to_numpy().tolist() == ran
    assert first.dispatches["region"].tolist() == ["step", "normalise"] * 5
    assert first.instructions.set_index("offset")["count"].to_dict() == sampled != {}
    for profile in profiles.values():
        assert profile.simulated
        assert (
            profile.memory["allocated_bytes"].tolist() == first.memory["allocated_bytes"].tolist()
        )
        assert profile.allocations["bytes"].sum() > 0
        for table in ("dispatches", "kernels", "markers", "regions", "api_calls"):
            pd.testing.assert_frame_equal(getattr(profile, table), getattr(first, table))
    for table, key in (("stalls", "reason"), ("lines", "location")):
        counts = [
            getattr(each, table).set_index(["kernel", key])["count"].to_dict()
            for each in (first, profiles["csv"])
        ]
        assert counts[0] == counts[1]
    assert rocnb.open(backend.folder / "all").kernels.equals(first.kernels)
    check_export(first, backend.folder)


def test_every_format_gives_the_counters(backend, program):
    profiles, _ = record(backend, program, "--pmc SQ_WAVES GRBM_COUNT")
    for profile in profiles.values():
        waves = profile.counters.query("counter == 'SQ_WAVES'")
        assert waves["value"].tolist() == [1024 * 4] * 10
        assert profile.kernels["calls"].tolist() == [5, 5]
        assert profile.counters["value"].sum() == profiles["json"].counters["value"].sum()
    check_export(profiles["json"], backend.folder)
