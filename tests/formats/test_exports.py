"""Exports, read by the tools that they are for."""

import contextlib
import csv
import sqlite3

import numpy as np
import pandas as pd
import pytest
from support.captures import foreign, made_up
from support.captures.recorded import small_run, with_every_table
from support.viewers import perfetto_sql

from rocnb.analysis.counters.tables import metrics
from rocnb.analysis.kernels.regions import markers
from rocnb.analysis.kernels.tables import dispatches, kernels
from rocnb.analysis.ranks.summary import reduced
from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import instructions
from rocnb.capture import Capture, Metadata, merge
from rocnb.errors import FileError, OptionError
from rocnb.formats import archive, read
from rocnb.formats.export import export
from rocnb.formats.perfetto import protobuf
from rocnb.formats.perfetto.writer import _lanes
from rocnb.views.catalog import TABLES

T0 = foreign.T0
NAMES = ["run.pftrace", "run.rocpd", "run.db", "run.html", "tables"]
RUN = small_run()


def ask(path, query):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def files_at(path):
    return {file: file.read_bytes() for file in (path.iterdir() if path.is_dir() else [path])}


def test_perfetto_reads_every_slice_flow_and_reading(tmp_path):
    notes = export(RUN, path := tmp_path / "run.pftrace")
    faults, counts, ranges, launched, flows, readings, processes = perfetto_sql.query(
        path,
        "SELECT name FROM stats WHERE value > 0 AND severity != 'info'",
        "SELECT category, count(*) FROM slice GROUP BY 1",
        f"SELECT S.name, S.depth, ts - {T0}, dur, T.name FROM slice S"
        " LEFT JOIN thread_track K ON K.id = track_id LEFT JOIN thread T USING (utid)"
        " WHERE category = 'rocm_marker_api' ORDER BY ts",
        f"SELECT name, ts - {T0}, dur, depth, extract_arg(arg_set_id, 'debug.region') FROM slice"
        " WHERE category = 'rocm_kernel_dispatch' ORDER BY ts",
        f"SELECT A.name, B.ts - {T0} FROM flow JOIN slice A ON A.id = slice_out"
        " JOIN slice B ON B.id = slice_in ORDER BY B.ts",
        f"SELECT name, ts - {T0}, value FROM counter JOIN counter_track T ON T.id = track_id"
        " ORDER BY ts",
        "SELECT name FROM process WHERE pid = 77",
    )
    assert faults == []
    assert dict(counts) == {
        "rocm_kernel_dispatch": 5,
        "rocm_hip_stream": 4,
        "rocm_marker_api": 6,
        "rocm_hip_api": 4,
        "rocm_memory_copy": 1,
    }
    assert [row[:4] for row in ranges] == [
        ("step", 0, 100, 300),
        ("phase", 1, 150, 240),
        ("inner", 2, 200, 100),
        ("here", 3, 250, 0),
        ("crossing", 0, 395, 55),  # it outlasts "step", so it has a track of its own
        ("inner", 0, 500, 50),
    ]
    assert ranges[-1][4] == "worker"
    assert launched == [
        ("=scale(1)", 1000, 1027, 0, "step"),
        ("sum<a, 'b'>", 2000, 500, 0, "inner"),
        ("sum<a, 'b'>", 2100, 100, 0, "inner"),
        ("=scale(1)", 3000, 0, 0, "inner"),
        ("(unknown)", 4000, 100, 0, None),
    ]
    assert flows == [
        ("hipMemcpy", 610),
        ("hipLaunchKernel", 1000),
        ("hipGraphLaunch", 2000),
        ("hipGraphLaunch", 2100),
        ("launch", 3000),
    ]
    assert readings[:4] == [
        ("GPU 0 power", 5, 1.5),
        ("GPU 0 power", 9, 2.5),
        ("GPU 0 SQ_WAVES", 1000, 64),
        ("GPU 0 SQ_WAVES", 2027, 0),
    ]
    assert processes == [("SIMULATED · small · rank 3 · MI300X (simulated)",)]
    assert "PC samples" in notes[0]


def test_perfetto_nests_host_stacks_and_says_where_it_cuts_them(tmp_path):
    frames = {"frame_id": range(300), "parent_id": [None, *range(299)]}
    run = RUN.replace(
        host_frames={"process": 77, **frames, "function": [f"f{n}" for n in range(300)]},
        host_samples={"process": 77, "thread": 78, "frame_id": [1, 0, 299], "count": 1}
        | {"start_ns": [10, 20, 30], "end_ns": [20, 30, 45], "time_ns": 10},
    )
    notes = export(run, path := tmp_path / "run.pftrace")
    faults, top, count = perfetto_sql.query(
        path,
        "SELECT name FROM stats WHERE value > 0 AND severity != 'info'",
        "SELECT name, depth, ts, dur FROM slice WHERE category = 'host_stack' AND depth < 2",
        "SELECT count(*) FROM slice WHERE category = 'host_stack'",
    )
    assert faults == []
    assert top == [("f0", 0, 10, 35), ("f1", 1, 10, 10), ("f1", 1, 30, 15)]
    assert count == [(251,)]
    assert "host stacks" not in notes[0]
    assert "250 frames" in notes[1]


def test_rocpd_answers_rocprofv3_s_views(tmp_path):
    notes = export(RUN, path := tmp_path / "run_results.db")
    assert ask(path, f"SELECT name, region, start - {T0}, duration, pid FROM kernels")[:2] == [
        ("=scale(1)", "step", 1000, 1027, 77),
        ("sum<a, 'b'>", "inner", 2000, 500, 77),
    ]
    assert ask(path, "SELECT name, total_calls, total_duration FROM top_kernels") == [
        ("=scale(1)", 2, 1.027),
        ("sum<a, 'b'>", 2, 0.6),
        (None, 1, 0.1),
    ]
    assert ask(path, "SELECT total(percentage) FROM top_kernels") == [(pytest.approx(100),)]
    assert ask(path, "SELECT category, count(*) FROM regions GROUP BY 1") == [
        ("HIP_RUNTIME_API_EXT", 3),
        ("MARKER_CORE_RANGE_API", 5),
    ]
    joined = "SELECT R.name FROM kernels K JOIN regions R USING (guid, stack_id) ORDER BY K.start"
    assert ask(path, joined) == [("hipLaunchKernel",), ("hipGraphLaunch",), ("hipGraphLaunch",)]
    assert ask(path, "SELECT size, src_agent_type, dst_agent_type FROM memory_copies") == [
        (64, "GPU", "CPU")
    ]
    assert ask(path, "SELECT dispatch_id, value FROM counters_collection") == [(1, 64), (3, 8)]
    assert ask(path, "SELECT count(*) FROM regions_and_samples") == [(11,)]
    assert "rocpd cannot hold disassembly, PC samples" in notes[0]


@pytest.mark.parametrize("processes", [1, 2])
def test_rocpd_opens_again(tmp_path, processes):
    run = merge([RUN] * processes)
    export(run, tmp_path / "run.rocpd")
    again = read([tmp_path / "run.rocpd"])
    for table in (dispatches, kernels, markers):
        pd.testing.assert_frame_equal(table(again), table(run))
    for name in ("copies", "api_calls", "counters", "gpu_metrics", "processes", "gpus"):
        pd.testing.assert_frame_equal(again[name], run[name], check_categorical=False)


def test_the_analysis_database_keeps_rocprof_compute_s_rules(tmp_path):
    notes = export(RUN, path := tmp_path / "run.db")
    assert ask(path, "PRAGMA foreign_key_check") == []
    assert ask(
        path,
        "SELECT kernel_name, code_object_offset, total_count, issue_count, stall_count"
        " FROM compute_instruction_line NATURAL JOIN compute_kernel"
        " NATURAL JOIN compute_code_object_store NATURAL LEFT JOIN compute_pc_sample_state",
    ) == [
        ("=scale(1)", 0, 4, 3, 1),
        ("=scale(1)", 8, 7, 0, 7),
        ("=scale(1)", 12, None, None, None),
        ("sum<a, 'b'>", 256, 4, None, None),
    ]
    assert ask(path, "SELECT count(*) FROM compute_pc_sample_state") == [(3,)]
    assert ask(path, "SELECT sum(count) FROM compute_instruction_sample") == [(15,)]
    assert ask(path, 'SELECT stall_reason FROM compute_pc_sampling_view WHERE "offset" = 8') == [
        ('{"WAITCNT":7}',)
    ]
    view = "SELECT kernel_name, dispatch_count, duration_ns_median FROM compute_kernel_view"
    assert ask(path, view) == [
        (None, 1, 100),
        ("=scale(1)", 2, 513.5),
        ("sum<a, 'b'>", 1, 500),
        ("sum<a, 'b'> [variant 1]", 1, 100),
    ]
    assert "marks and ranges" in notes[0]
    assert notes[1].startswith("6 samples with no kernel")


def test_the_analysis_database_opens_again(tmp_path):
    export(RUN, tmp_path / "run.db")
    again = read([tmp_path / "run.db"])
    columns = ["kernel", "offset", "instruction", "line", "count", "issued", "stall_reasons"]
    pd.testing.assert_frame_equal(instructions(again)[columns], instructions(RUN)[columns])
    pd.testing.assert_frame_equal(blame(again), blame(RUN.replace(sources={})))
    assert kernels(again)["total_ns"].tolist() == kernels(RUN)["total_ns"].tolist()


def test_metrics_come_back_from_the_analysis_database(tmp_path):
    capture = read([foreign.workload(tmp_path)])
    export(capture, tmp_path / "run.db")
    before, after = (
        metrics(each).dropna(subset="value").set_index(["kernel", "metric_id"])["value"]
        for each in (capture, read([tmp_path / "run.db"]))
    )
    assert len(before) > 0
    assert after.to_dict() == before.to_dict()


@pytest.mark.parametrize("name", ["run.rocpd", "run.db"])
def test_a_database_names_the_host_s_records_that_it_lacks(tmp_path, name):
    run = with_every_table(RUN).replace(stored_metrics={}, overflow={})
    note = export(run, tmp_path / name)[0]
    for lacking in ("host stacks", "host calls", "locks"):
        assert lacking in note
    assert ("GPU readings" in note) == (name == "run.db")


def test_csv_has_every_table_and_no_formula(tmp_path):
    names = ["+a", "-a", "@a", "\t=a", "a\r=b", " =a"]
    breaks = ["\n=a", "a\r\n @b", "a\nb", "a-b", "a", "b"]
    export(RUN.replace(markers=RUN["markers"].assign(name=breaks)), tmp_path / "tables")
    with (tmp_path / "tables/markers.csv").open(newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'\n'=a", "a\r\n' @b", *breaks[2:]]
    export(RUN.replace(markers=RUN["markers"].assign(name=names)), tmp_path / "tables")
    tables = {}
    for path in (tmp_path / "tables").iterdir():
        with path.open(newline="") as file:
            tables[path.stem] = list(csv.DictReader(file))
    assert tables.keys() == TABLES.keys()
    assert tables["kernels"][0]["kernel"] == "'=scale(1)"
    assert [row["name"] for row in tables["markers"]] == [
        "a\r'=b" if name[0] == "a" else f"'{name}" for name in names
    ]
    assert tables["dispatches"][0]["launch_ns"] == str(T0 + 110)
    assert tables["dispatches"][-1]["kernel"] == tables["dispatches"][-1]["gpu"] == ""
    assert tables["instructions"][0]["stall_reasons"] == '{"WAITCNT": 7}'


@pytest.mark.parametrize("name", NAMES)
def test_every_file_from_a_simulated_run_says_so(tmp_path, name):
    export(RUN.replace(gpus={}).with_metadata(device=None), tmp_path / name)
    assert all(b"SIMULATED" in data for data in files_at(tmp_path / name).values())
    if name in ("run.rocpd", "run.db"):
        assert read([tmp_path / name]).metadata.simulated


@pytest.mark.parametrize("name", NAMES)
def test_a_real_run_is_not_called_simulated_and_leaks_nothing(tmp_path, name):
    export(read([foreign.rocpd(tmp_path)]), tmp_path / name)
    data = b"".join(files_at(tmp_path / name).values())
    assert foreign.SECRET.encode() not in data
    assert name == "run.html" or b"SIMULATED" not in data  # the report's script knows the word


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_of_nothing_exports(tmp_path, name):
    nothing = Capture.build(Metadata("cell"), processes={"process": [1]})
    assert export(nothing, tmp_path / name) == ()
    assert all(files_at(tmp_path / name).values())


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("name", [*NAMES, "run.rocnb"])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch, name, fault):
    def fail(_):
        raise fault

    old = tmp_path / name / "kernels.csv" if name == "tables" else tmp_path / name
    old.parent.mkdir(exist_ok=True)
    old.write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(FileError if isinstance(fault, OSError) else KeyboardInterrupt):
        (archive.save if name == "run.rocnb" else export)(RUN, tmp_path / name)
    assert files_at(old.parent) == {old: b"old"}


def test_a_folder_keeps_the_user_s_other_files_and_a_file_its_mode(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "kernels.csv").touch(mode=0o600)
    export(RUN, tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert (tmp_path / "kernels.csv").read_text().startswith("kernel,")
    assert (tmp_path / "kernels.csv").stat().st_mode & 0o777 == 0o600


def test_unclear_requests_are_refused(tmp_path):
    with pytest.raises(OptionError, match=r"run\.xyz does not say .*perfetto \(\.pftrace\)"):
        export(RUN, tmp_path / "run.xyz")
    with pytest.raises(OptionError, match="no export format 'pdf'"):
        export(RUN, tmp_path / "run.html", "pdf")
    with pytest.raises(FileError, match="not a plain file"):
        export(RUN, tmp_path, "rocpd")
    assert list(tmp_path.iterdir()) == []


def test_rocpd_invents_no_idle_time(tmp_path):
    whole = made_up.capture(made_up.launches(["a", "b"] * 3, [1000] * 6))
    paused = whole.replace(pauses={"process": [1], "start_ns": 2100, "end_ns": 2900})
    totals = {"process": [1], "calls": 1, "total_ns": 1, "min_ns": 1, "max_ns": 1}
    partial = [
        whole.with_metadata(filtered=True),
        paused.with_metadata(skipped_launches=1),
        whole.replace(overflow=totals),
    ]
    for number, run in enumerate([whole, *partial]):
        export(run, path := tmp_path / f"{number}.rocpd")
        assert read([path]).metadata.filtered == (run is not whole)


def test_a_reduced_profile_is_not_blamed_on_the_memory_budget(tmp_path):
    (note,) = export(reduced(RUN), tmp_path / "run.rocpd")
    assert "reduced on a cluster" in note
    assert "budget" not in note


@pytest.mark.slow
def test_perfetto_keeps_each_process_s_own_slices_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("rocnb.formats.perfetto.track_events._BATCH", 7)
    job = merge(made_up.job(ranks=3, steps=4))
    export(job, path := tmp_path / "job.pftrace")
    [kernels, [(flows,)]] = perfetto_sql.query(
        path,
        "SELECT p.name, s.ts, s.dur, s.name, extract_arg(s.arg_set_id, 'debug.dispatch_id')"
        " FROM slice s JOIN process_track t ON t.id = s.track_id JOIN process p USING (upid)"
        " WHERE s.category = 'rocm_kernel_dispatch'",
        "SELECT count(*) FROM flow",
    )
    launches = dispatches(job)[["rank", "start_ns", "duration_ns", "kernel", "dispatch_id"]]
    expected = [(f"rank {rank} · Made-up AMD GPU", *rest) for rank, *rest in launches.to_numpy()]
    assert sorted(kernels) == sorted(expected)
    assert flows == len(launches)


def test_varints_are_those_of_protobuf():
    wrappers = pytest.importorskip("google.protobuf.wrappers_pb2")
    numbers = [0, 1, 127, 128, 300, 2**31, 2**56, 2**63 - 1, -1]
    expected = [
        wrappers.Int64Value(value=number).SerializeToString() or b"\x08\x00" for number in numbers
    ]
    assert protobuf.integer(1, numbers).to_pylist() == expected


def test_rocpd_keeps_the_ranks_of_a_job_apart(tmp_path):
    job = merge(made_up.job(ranks=3, steps=4))
    export(job, path := tmp_path / "job.rocpd")
    columns = ["rank", "kernel", "start_ns", "end_ns", "region"]
    pd.testing.assert_frame_equal(dispatches(read([path]))[columns], dispatches(job)[columns])


def test_perfetto_gives_a_crowd_of_overlapping_slices_just_the_lanes_that_it_needs():
    starts = np.arange(500)
    lanes = _lanes(starts, starts + 100, nest=True)
    assert sorted(set(lanes.tolist())) == list(range(100))
    assert all((np.diff(starts[lanes == lane]) >= 100).all() for lane in range(100))
