"""Folders and lists: every process counts once, and nothing outside is touched."""

import sqlite3

import pytest
from support.captures import foreign
from support.captures.foreign import SCALE, SECRET, SUM, process, sample

from rocnb.analysis.kernels.tables import kernels
from rocnb.errors import FileError
from rocnb.formats import archive, read
from rocnb.formats.export import export


def calls(capture):
    return dict(kernels(capture)[["kernel", "calls"]].to_numpy().tolist())


def test_processes_whose_ids_collide_stay_apart(tmp_path):
    elsewhere = process()
    elsewhere["buffer_records"]["kernel_dispatch"][0]["end_timestamp"] += 1
    first = foreign.rocprofv3_json(tmp_path / "node1", elsewhere)
    second = foreign.rocprofv3_json(tmp_path / "node2", process(), process(pid=78))
    reported = []
    for paths in ([tmp_path], [first, second], [first, tmp_path, second]):
        capture = read(paths, progress=reported.append)
        assert calls(capture) == {SCALE: 6, SUM: 3}
        assert sorted(capture["processes"]["pid"]) == [77, 77, 78]
        assert capture["dispatches"]["process"].nunique() == 3
    assert reported[:2] == [f"Reading 77_results.json ({n} of 2)" for n in (1, 2)]


def test_one_run_in_several_formats_is_read_once(tmp_path):
    foreign.rocprofv3_csv(tmp_path, prefix="77")
    foreign.rocpd(tmp_path)
    assert read([tmp_path]).metadata.origin == "rocpd"
    foreign.rocprofv3_json(tmp_path)
    for paths in ([tmp_path], sorted(tmp_path.iterdir())):
        capture = read(paths)
        assert (capture.metadata.origin, calls(capture)) == ("rocprofv3-json", {SCALE: 2, SUM: 1})
        assert any(note.startswith("Not read, as a fuller") for note in capture.metadata.notes)


def test_what_rocnb_wrote_into_the_folder_is_not_counted_again(tmp_path):
    capture = read([foreign.rocprofv3_json(tmp_path, process(stochastic=[sample()]))])
    archive.save(capture, tmp_path / "run.rocnb")
    for name in ("run.rocpd", "run.db", "run.pftrace", "tables"):
        export(capture, tmp_path / name)
    export(capture.replace(dispatches=capture["dispatches"].head(1)), tmp_path / "part.rocpd")
    foreign.viewer(tmp_path / "ui_output")
    foreign.rocprofv3_json(tmp_path / ".ipynb_checkpoints")
    (tmp_path / "notes.json").write_text('{"to do": []}')
    again = read([tmp_path])
    assert calls(again) == {SCALE: 2, SUM: 1}
    assert again["samples"]["count"].sum() == 1
    assert "run.rocnb" in " ".join(again.metadata.notes)


def test_a_saved_file_is_preferred_to_its_exports(tmp_path):
    capture = read([foreign.rocprofv3_json(tmp_path)])
    archive.save(capture, tmp_path / "out/run.rocnb")
    for name in ("out/a.db", "out/a.rocpd"):
        export(capture, tmp_path / name)
    again = read([tmp_path / "out"])
    assert (again.metadata.origin, calls(again)) == ("rocprofv3-json", {SCALE: 2, SUM: 1})


def write_pass(folder, number, longer, rows):
    counted = {"Counter_Name": f"C{number}", "Counter_Value": number}
    rows = [row | counted | {"End_Timestamp": row["End_Timestamp"] + longer} for row in rows]
    foreign.write_csv(folder / f"pmc_{number}/node/{100 + number}_counter_collection.csv", rows)


def test_counter_passes_are_one_process(tmp_path):
    for number, longer in ((1, 0), (2, 10), (10, 20)):
        write_pass(tmp_path, number, longer, foreign.kernel_rows())
    capture = read([tmp_path])
    assert kernels(capture)["total_ns"].tolist() == [3004 + 20, 501 + 10]
    assert capture["processes"]["pid"].tolist() == [101]
    totals = capture["counters"].groupby("counter", observed=True)["value"].sum()
    assert totals.to_dict() == {"C1": 3, "C2": 6, "C10": 30}


def test_passes_that_ran_other_kernels_are_not_mixed_up(tmp_path):
    write_pass(tmp_path, 1, 0, foreign.kernel_rows()[:1])
    write_pass(tmp_path, 2, 0, [foreign.kernel_rows()[0] | {"Kernel_Name": "other"}])
    capture = read([tmp_path])
    assert calls(capture) == {SUM: 1, "other": 1}
    assert capture["counters"].groupby("dispatch_id").size().tolist() == [1, 1]
    assert "different kernels" in " ".join(capture.metadata.notes)


@pytest.mark.parametrize("name", ["78_results.json", "78_kernel_trace.csv", "rank-1.json.gz"])
def test_a_process_whose_file_is_empty_is_not_lost_in_silence(tmp_path, name):
    foreign.rocprofv3_json(tmp_path)
    (tmp_path / name).touch()
    with pytest.raises(FileError, match=f"{name}: it is empty"):
        read([tmp_path])


@pytest.mark.parametrize("format", foreign.WRITERS)
def test_opening_writes_nothing_and_keeps_no_environment(tmp_path, format):
    foreign.WRITERS[format](tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    capture = read([tmp_path])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    held = [repr(capture.metadata), *(table.to_csv() for table in capture.tables.values())]
    assert SECRET not in "".join(held)
    assert format in ("rpd", "rocprofv3-csv") or SECRET.encode() in b"".join(before.values())


@pytest.mark.parametrize("still_open", [False, True])
def test_a_database_with_a_write_ahead_log_is_read_whole_and_left_alone(tmp_path, still_open):
    writer = sqlite3.connect(path := foreign.rpd(tmp_path))
    writer.executescript("PRAGMA journal_mode = WAL; DELETE FROM rocpd_op WHERE id = 3")
    if not still_open:
        writer.close()
    before = sorted(tmp_path.iterdir())
    assert calls(read([path])) == {SCALE: 1, SUM: 1}
    assert sorted(tmp_path.iterdir()) == before
    writer.close()


def test_a_view_in_a_database_is_never_run(tmp_path):
    endless = """
        DROP TABLE rocpd_string;
        CREATE VIEW rocpd_string AS
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id FROM n) SELECT id, '' string FROM n;
    """
    with foreign.database(path := foreign.rpd(tmp_path), endless):
        pass
    with pytest.raises(FileError, match="rocpd_string is missing"):
        read([path])


def naming(folder, *files):
    entry = process(stochastic=[sample(offset=4 * n, index=n) for n in range(len(files))])
    entry["strings"]["pc_sample_comments"] = [f"{file}:1" for file in files]
    return foreign.rocprofv3_json(folder, entry)


def test_source_comes_only_from_source_root(tmp_path):
    root = tmp_path / "checkout"
    (root / "kernels").mkdir(parents=True)
    (root / "kernels/app.hip").write_text("mine")
    (root / "app.hip").write_text("another of that name")
    for secret in (tmp_path / "outside.txt", root / ".env"):
        secret.write_text(SECRET)
    (root / "link.hip").symlink_to(tmp_path / "outside.txt")
    named = ["/cluster/job/kernels/app.hip", tmp_path / "outside.txt", "../outside.txt"]
    path = naming(tmp_path / "capture", *named, "link.hip", ".env", "x" * 5000)
    assert read([path])["sources"].empty
    sources = read([path], source_root=root)["sources"]
    assert sources[["file", "text"]].to_numpy().tolist() == [[named[0], "mine"]]


def test_a_wrong_source_root_says_so(tmp_path):
    path = naming(tmp_path, "/src/app.hip")
    assert "app.hip" in read([path], source_root=tmp_path).metadata.notes[-1]
    with pytest.raises(FileError, match="is not a folder"):
        read([path], source_root=tmp_path / "nowhere")


def test_the_viewer_s_own_copies_of_the_source_are_read_and_no_other_file(tmp_path):
    folder = foreign.viewer(tmp_path / "ui")
    (folder / "source_0_app.hip").write_text("int key;\nmine\n")
    (folder / "keys.txt").write_text(SECRET)
    (folder / "source_1_link").symlink_to(folder / "keys.txt")
    names = {"app.hip": "source_0_app.hip", "a": "keys.txt", "b": "source_1_link"}
    foreign.write_json(folder / "snapshots.json", {"/": {"src": names}})
    sources = read([folder])["sources"]
    assert sources[["file", "text"]].to_numpy().tolist() == [["/src/app.hip", "\nmine\n"]]
