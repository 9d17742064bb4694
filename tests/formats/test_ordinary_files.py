"""Files that users really have: odd names, older tools, summaries, and other programs' files."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from support.captures import foreign
from support.captures.foreign import LAUNCHES, SCALE, T0, TOTALS, write_csv

import rocnb
from rocnb.errors import FileError
from rocnb.formats import read
from rocnb.formats.kineto import pieces

NAMES = [
    'load "wiki" shard',
    '{"layer": 3, "op": "attention"}',
    '"quoted"',
    'say "hi"',
    '5"',
    'a","b',
    'a", "b',
    '{"name": "x", "pid": 3}, {"y": ""}',
    'C:\\data\\"é"',
]


def totals(profile):
    return {row.kernel: (row.calls, row.total_ns) for row in profile.kernels.itertuples()}


def marker_names(path):
    return sorted(read([path])["markers"]["name"])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_kineto_did_not_escape(tmp_path, name, indent):
    text = json.dumps(foreign.trace(), indent=indent)
    text = text.replace('"inner"', f'"{name}"').replace('"main"', f'"{name}"')
    (tmp_path / "trace.json").write_text(text, "utf-8")
    capture = read([tmp_path])
    assert sorted(capture["markers"]["name"]) == sorted([name, "step"])
    assert (capture["threads"]["name"].tolist(), len(capture["dispatches"])) == ([name], 3)


def test_broken_names_are_mended_piece_by_piece(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 100)
    (path := foreign.kineto(tmp_path)).write_text(path.read_text().replace("inner", NAMES[0]))
    assert marker_names(path) == [NAMES[0], "step"]


@pytest.mark.parametrize("rate", ["inf", "-nan", "NaN"])
def test_a_rate_that_is_no_number_does_not_lose_the_trace(tmp_path, rate):
    text = (path := foreign.kineto(tmp_path)).read_text()
    path.write_text(text.replace('"bytes": 64', f'"memory bandwidth (GB/s)": {rate}, "bytes": 64'))
    assert read([path])["copies"]["bytes"][0] == 64


@pytest.mark.slow
def test_the_names_that_pytorch_itself_breaks(tmp_path):
    torch = pytest.importorskip("torch")
    with torch.profiler.profile(record_shapes=True) as profiler:
        profiler.add_metadata("note", 'my "run"')
        for name in NAMES[:-1]:
            with torch.profiler.record_function(name):
                torch.ones(4) + 1
    profiler.export_chrome_trace(str(tmp_path / "trace.json"))
    assert marker_names(tmp_path) == sorted(NAMES[:-1])


@pytest.mark.parametrize("name", [*NAMES, 'two\n"lines"'])
def test_a_name_that_rocprofv3_did_not_escape(tmp_path, name):
    kernels = foreign.rocprofv3_csv(tmp_path)
    kernels.write_text(kernels.read_text().replace('""b""', '"b"'))
    path = tmp_path / "my_run_marker_api_trace.csv"
    path.write_text(path.read_text().replace("inner", name), "utf-8")
    assert marker_names(tmp_path) == sorted([name, "step"])
    assert totals(rocnb.open(tmp_path)) == TOTALS


@pytest.mark.parametrize("format", foreign.TRACES)
def test_odd_bytes_in_a_name_lose_nothing(tmp_path, format):
    foreign.TRACES[format](tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"inner", b"\xc3\xa9n\xffr"))
    assert marker_names(tmp_path)[-2:] == ["step", "én\\xffr"]


@pytest.mark.parametrize("name", ["train_results.json", "2024_results.json", "loss_rank0.json"])
@pytest.mark.parametrize("text", ['{"loss": 2.5}', '{"loss": NaN}', "[1]", '{"a": 1}\n{"a": 2}'])
def test_a_trainer_s_results_do_not_spoil_their_folder(tmp_path, name, text):
    foreign.kineto(tmp_path)
    (tmp_path / name).write_text(text)
    (tmp_path / "eval_results.json").touch()
    assert len(read([tmp_path])["dispatches"]) == 3


def database(schema):
    def write(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(schema)

    return write


NEWER = """CREATE TABLE rocpd_kernel_dispatch_a (id); CREATE TABLE rocpd_metadata_a (tag, value);
    INSERT INTO rocpd_metadata_a VALUES ('schema_version', '4.0.0')"""
UNREAD = [
    ("run.bin", b"\n\x02\x08\x01\n\x02\x08\x02", "Perfetto trace.*--output-format"),
    ("run.pftrace", b"\n{\x08\x01", "Perfetto"),
    ("run.pb", b"\n\x0d\x08\x01\x12\x09/host:CPU", "XPlane"),
    ("run.nsys-rep", b"NVIDIA Tegra Profiler Report", "Nsight Systems.*rocnb profile"),
    ("run.sqlite", database("CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (a)"), "Nsight Systems"),
    ("run.json", b'[{"children": [], "frame": {}, "metrics": {}}]', "Proton"),
    ("run.json.gz", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("9_results.db", database(NEWER), r"schema 4\.0\.0.*rocpd convert"),
    ("jax.trace.json", b'{"traceEvents": [{"ph": "X"}]}', "not PyTorch's"),
    ("9_1_shader_engine_0_1.att", b"\x01\x02\0", "raw thread trace.*trace-decoder"),
    ("run.json.zst", b"(\xb5/\xfd", "Unpack"),
    ("run.json", '{"traceEvents": []}'.encode("utf-16"), "UTF-16"),
    ("9_scratch_memory_trace.csv", b"Kind,Start_Timestamp,End_Timestamp\n", "does not read"),
]


@pytest.mark.parametrize(("name", "contents", "cause"), UNREAD, ids=[row[2] for row in UNREAD])
def test_what_is_not_read_is_named_alone_and_beside_a_capture(tmp_path, name, contents, cause):
    path = tmp_path / name
    contents(path) if callable(contents) else path.write_bytes(contents)
    for given in (path, tmp_path):
        with pytest.raises(FileError, match=f"{name}: .*{cause}"):
            read([given])
    foreign.kineto(tmp_path)
    capture = read([tmp_path])
    assert len(capture["dispatches"]) == 3
    assert any(note.startswith(f"Not read: {name}") for note in capture.metadata.notes)


def test_a_packed_file_is_skipped_only_if_it_is_its_namesake(tmp_path):
    path = foreign.kineto(tmp_path)
    for rank, launches in ((None, 3), (1, 6)):
        foreign.write_json(path, foreign.trace(None if rank is None else 0))
        packed = gzip.compress(json.dumps(foreign.trace(rank)).encode())
        path.with_suffix(".json.gz").write_bytes(packed)
        assert len(read([tmp_path])["dispatches"]) == launches


def statistics(path, **more):
    rows = [{"Name": k, "Calls": n, "TotalDurationNs": ns, **more} for k, (n, ns) in TOTALS.items()]
    return write_csv(path, rows)


def test_statistics_alone_give_the_kernels_totals(tmp_path):
    statistics(tmp_path / "7_hip_api_stats.csv")
    statistics(tmp_path / "7_kernel_stats.csv", MinNs=501, MaxNs=2003)
    profile = rocnb.open(tmp_path)
    assert (totals(profile), profile.kernels["max_ns"][0]) == (TOTALS, 2003)
    assert "the totals of 3 launches" in str(profile)
    assert "memory budget" not in profile.view.text()


@pytest.mark.parametrize("write", [foreign.rocprofv3_csv, foreign.rocprofv3_json])
@pytest.mark.parametrize("name", ["my_run_kernel_stats.csv", "77_kernel_stats.csv"])
def test_statistics_beside_their_launches_add_nothing(tmp_path, write, name):
    write(tmp_path)
    statistics(tmp_path / name)
    assert totals(rocnb.open(tmp_path)) == TOTALS


def v1_json(folder):
    def record(name, section, start, end, **args):
        times = {"BeginNs": T0 + start, "EndNs": T0 + end, "pid": 77, "tid": 77, **args}
        lane = {"pid": str(section), "tid": "77", "ts": str(start), "dur": "0"}
        return {"ph": "X", "name": name, **lane, "args": {k: str(v) for k, v in times.items()}}

    events = [{}, record("step", 0, 100, 400), record("CopyHostToDevice", 1, 50, 60)]
    events.append(record("<barrier packet>", 8, 6000, 6100))
    for x in LAUNCHES:
        events += [
            record("hipLaunchKernel", 2, x.called, x.called + 9),
            record(x.name, 6 + x.node, x.start, x.end, **{"stream-id": 1}),
            {"ph": "s", "id": x.id, "pid": 2, "tid": 77, "ts": x.called + 4},
            {"ph": "t", "id": x.id, "pid": 6 + x.node, "tid": 1, "ts": x.start},
        ]
    rocminfo = {"Agent3.DeviceType": "GPU", "Agent3.MarketingName": "AMDInstinctMI210"}
    document = {"traceEvents": events, "otherData": rocminfo}
    return foreign.write_json(folder / "results.json", document)


def v1_csv(folder, timed=True):
    rows = [
        {"Index": x.id - 1, "KernelName": f"{x.name}.kd", "gpu-id": x.node, "pid": 77, "grd": 1024}
        | {"FETCH_SIZE": "None" if x.id == 3 else 1.5}
        | ({"BeginNs": T0 + x.start, "EndNs": T0 + x.end, "DurationNs": 9} if timed else {})
        for x in LAUNCHES
    ]
    return write_csv(folder / "results.csv", rows)


def test_rocprof_v1_s_trace(tmp_path):
    profile = rocnb.open(v1_json(tmp_path))
    assert (totals(profile), profile.completeness.dropped) == (TOTALS, 0)
    assert profile.dispatches["region"].fillna("").tolist() == ["step", "step", ""]
    assert profile.dispatches["gpu"].tolist() == [0, 1, 0]
    assert profile.copies["kind"].tolist() == ["host_to_device"]
    assert profile.capture.metadata.device == "AMD Instinct MI210"


def test_rocprof_v1_s_files_are_one_run(tmp_path):
    stats = rocnb.open(statistics(tmp_path / "results.stats.csv"))
    assert totals(stats) == TOTALS
    assert stats.kernels["min_ns"].isna().all()
    for path in (v1_csv(tmp_path), v1_json(tmp_path), tmp_path):
        profile = rocnb.open(path)
        assert (totals(profile), profile.capture.metadata.origin) == (TOTALS, "rocprof-v1")
        assert profile.counters["value"].tolist() == [1.5, 1.5]
        assert len(profile.markers) == 1


def test_rocprof_v1_without_timestamps_says_how_to_get_them(tmp_path):
    profile = rocnb.open(v1_csv(tmp_path, timed=False))
    assert totals(profile)[SCALE] == (2, 0)
    assert str(profile).startswith("3 launches, with no record of kernel times.")
    assert "--timestamp on" in " ".join(profile.completeness.notes)
