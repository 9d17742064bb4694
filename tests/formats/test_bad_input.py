"""Files as users really save them, and files that cannot be read."""

import csv
import gc
import gzip
import io
import os
import re
import sqlite3
import zipfile
from decimal import Decimal

import pytest
from support.captures import foreign

from rocnb.errors import FileError
from rocnb.formats import archive, read
from rocnb.formats.common import files


def resaved(text, *, delimiter=",", header=str, cell=str, above=(), blank=None):
    names, *rows = csv.reader(io.StringIO(text))
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, lineterminator="\n")
    writer.writerows([*above, map(header, names)])
    for row in rows:
        writer.writerow(map(cell, row))
        if blank is not None:
            writer.writerow([""] * len(row) * blank)
    return saved.getvalue()


def decimal_comma(cell):
    return re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell)


def scientific(cell):
    return f"{Decimal(cell):E}" if cell.isdecimal() and len(cell) > 3 else cell


SPREADSHEET = {
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "semicolons": lambda text: resaved(text, delimiter=";"),
    "decimal commas": lambda text: resaved(text, delimiter=";", cell=decimal_comma),
    "tabs": lambda text: resaved(text, delimiter="\t"),
    "blank lines": lambda text: resaved(text, blank=0, above=[[]]),
    "blank rows": lambda text: resaved(text, blank=1),
    "title": lambda text: resaved(text, above=[["Monday's run", "", ""]]),
    "lower case": lambda text: resaved(text, header=str.lower),
    "upper case": lambda text: resaved(text, header=str.upper),
    "exact exponents": lambda text: resaved(text, cell=scientific),
    "remarks": lambda text: text.replace("\n", ",checked\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "padding": lambda text: resaved(text, header=" {} ".format, cell=" {} ".format),
}


@pytest.mark.parametrize("change", SPREADSHEET)
@pytest.mark.parametrize("format", ["rocprofv3-csv", "rocprof-compute"])
def test_a_csv_that_went_through_a_spreadsheet_gives_the_same(tmp_path, format, change):
    foreign.WRITERS[format](tmp_path)
    clean = archive.to_bytes(read([tmp_path]))
    for path in tmp_path.iterdir():
        path.write_text(SPREADSHEET[change](path.read_text()), "utf-8", newline="")
    assert archive.to_bytes(read([tmp_path])) == clean


@pytest.mark.parametrize("format", ["rocprofv3-csv", "rocprof-compute"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1.62E+14", "rounded by a spreadsheet"),
        ("1.62068E+14", "rounded by a spreadsheet"),
        ("9.007.199", "is not a"),
        ("", "must not be empty"),
    ],
)
def test_a_spoilt_timestamp_is_named_with_its_row(tmp_path, format, value, cause):
    foreign.WRITERS[format](tmp_path)
    for path in tmp_path.iterdir():
        path.write_text(path.read_text().replace(str(foreign.T0 + 1001), value))
    with pytest.raises(FileError, match=f"csv: in row 3, Start_Timestamp .*{cause}"):
        read([tmp_path])


@pytest.mark.parametrize(
    ("value", "cause"), [("1.23457E+11", "rounded by a spreadsheet"), ('"1,500"', "plain number")]
)
def test_a_spoilt_counter_is_refused(tmp_path, value, cause):
    path = foreign.workload(tmp_path) / "pmc_perf.csv"
    path.write_text(path.read_text().replace(",1.5", f",{value}"))
    with pytest.raises(FileError, match=rf"row 2, TCC_HIT\[5\] .*{cause}"):
        read([tmp_path])


def test_suffixes_in_capitals_give_the_same(tmp_path):
    clean = archive.to_bytes(read([foreign.workload(tmp_path)]))
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_suffix(".CSV"))
    assert archive.to_bytes(read([tmp_path])) == clean


def test_an_empty_counter_or_peak_is_missing(tmp_path):
    foreign.workload(tmp_path)
    for name, value in (("pmc_perf.csv", ",1.5"), ("roofline.csv", ",4000.5")):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(value, ",", 1))
    capture = read([tmp_path])
    assert capture["counters"].query("counter == 'TCC_HIT[5]'")["dispatch_id"].tolist() == [1, 3]
    assert capture.metadata.peaks == {}


@pytest.mark.parametrize(("delimiter", "value"), [(",", "4,096"), (";", "4.096"), (";", "4,096")])
def test_thousands_are_not_read_as_a_fraction(tmp_path, delimiter, value):
    path = foreign.workload(tmp_path) / "sysinfo.csv"
    text = path.read_text()
    path.write_text(resaved(text, delimiter=delimiter, cell=lambda c: c.replace("304", value)))
    with pytest.raises(FileError, match=f"sysinfo.csv: in row 2, cu_per_gpu '{value}'"):
        read([tmp_path])


@pytest.mark.parametrize(
    ("table", "column"), [("hip_api_trace", "Function"), ("memory_copy_trace", "Direction")]
)
def test_a_row_of_totals_is_no_record(tmp_path, table, column):
    first = "Domain" if column == "Function" else "Kind"
    row = {
        first: "HIP",
        column: "a",
        "Source_Agent_Id": 1,
        "Start_Timestamp": 1,
        "End_Timestamp": 2,
    }
    path = foreign.write_csv(tmp_path / f"{table}.csv", [row, row | {first: "Total", column: ""}])
    with pytest.raises(FileError, match=f"in row 3, {column} '' must not be empty"):
        read([path])


@pytest.mark.parametrize("first", ["Total", "ns", ""])
def test_a_row_of_totals_or_units_is_no_sample(tmp_path, first):
    row = {"Sample_Timestamp": "1.62E+14", "Dispatch_Id": 1, "Instruction": "s_nop 0"}
    path = tmp_path / "out_pc_sampling_host_trap.csv"
    assert read([foreign.write_csv(path, [row, row])])["samples"]["count"].sum() == 2
    with pytest.raises(FileError, match=f"in row 3, Sample_Timestamp '{first}' is not a number"):
        read([foreign.write_csv(path, [row, row | {"Sample_Timestamp": first}])])


def test_the_joined_files_of_two_processes_are_not_added_up(tmp_path):
    counted = {"Counter_Name": "SQ_WAVES", "Counter_Value": 8}
    rows = [row | counted | {"Process_Id": pid} for pid in (5, 6) for row in foreign.kernel_rows()]
    with pytest.raises(FileError, match=r"all\.csv: its rows are from several processes"):
        read([foreign.write_csv(tmp_path / "all.csv", rows)])


def test_a_marker_keeps_the_no_break_space_that_its_user_typed(tmp_path):
    foreign.rocprofv3_csv(tmp_path)
    path = tmp_path / "my_run_marker_api_trace.csv"
    path.write_text(path.read_text().replace("step", "step\xa01"))
    assert read([tmp_path])["markers"]["name"][0] == "step\xa01"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("", "", "kB"), ("gfx942", 2100, 5)], "2 rows below its header.* row of units"),
        ([("gfx942", "2100 MHz", 5)], "in row 2, max_sclk '2100 MHz' is not a plain number"),
    ],
)
def test_units_in_the_machine_s_facts_are_refused(tmp_path, rows, cause):
    names = ("gpu_arch", "max_sclk", "cpu_memory")
    path = foreign.workload(tmp_path) / "sysinfo.csv"
    foreign.write_csv(path, [dict(zip(names, row, strict=True)) for row in rows])
    with pytest.raises(FileError, match=f"sysinfo.csv: .*{cause}"):
        read([tmp_path])


def test_peaks_are_the_first_device_s_however_the_rows_are_sorted(tmp_path):
    path = foreign.workload(tmp_path) / "roofline.csv"
    rows = [{"device": number, "HBMBw": 4000 + number, "L2Bw": ""} for number in (1, 0)]
    foreign.write_csv(path, rows)
    assert read([tmp_path]).metadata.peaks == {"HBMBw": 4000}
    foreign.write_csv(path, [{"device": "", "HBMBw": "", "L2Bw": "GB/s"}, *rows])
    with pytest.raises(FileError, match=r"roofline\.csv: in row 2, device '' must not be empty"):
        read([tmp_path])


def test_timestamps_cut_to_fifteen_digits_get_a_note(tmp_path):
    path = foreign.write_csv(tmp_path / "k.csv", foreign.kernel_rows())
    assert "15 digits" not in " ".join(read([path]).metadata.notes)
    path.write_text(re.sub(r"(\d{15})\d", r"\g<1>0", path.read_text()))
    assert "15 digits" in " ".join(read([path]).metadata.notes)


def saved(folder):
    archive.save(read([foreign.kineto(folder)]), folder / "run.rocnb")
    return folder / "run.rocnb"


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("write", [*foreign.TRACES.values(), saved])
def test_a_cut_file_is_named(tmp_path, write, packed):
    path = write(tmp_path)
    whole = gzip.compress(path.read_bytes()) if packed else path.read_bytes()
    for length in (len(whole) * 3 // 5, len(whole) - 5):
        path.write_bytes(whole[:length])
        with pytest.raises(FileError, match=f"{path.name}: .*cut short"):
            read([path])
    assert gc.isenabled()


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr("xl/workbook.xml", "")
    return data.getvalue()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "it is empty"),
        (b"\n \n", "it is empty"),
        (gzip.compress(b""), "it is empty"),
        (b"\x7fELF" + bytes(range(256)), "not a capture"),
        (b"name,age,city\nAda,36,London\n", "not a capture"),
        (b'{"cells": []}', "JSON, but not a capture"),
        (b"[1, 2]", "not a capture"),
        (b'{"traceEvents": [{"ph": "X", "cat": "v8"}]}', "not PyTorch's"),
        (b'{"rocprofiler-sdk-tool": 3}', "does not allow"),
        (b'{"code": [], "header": ["ISA", "Latency"]}', "not a capture"),
        (b"Name,Calls,TotalDurationNs\n", "a summary"),
        ("Kernel_Name,Agent_Id,x\n".encode("utf-16"), "UTF-16"),
        (b"Kernel_Name,Agent_Id,Dispatch_Id\nk,1,1\n", "no column Start_Timestamp"),
        (zipped(), "workbook"),
        (b'{"traceEvents": [], "a": ' + b"[" * 200_000, "nesting passes the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named_with_the_cause(tmp_path, contents, cause):
    (tmp_path / "mystery").write_bytes(contents)
    with pytest.raises(FileError, match=f"mystery: .*{cause}"):
        read([tmp_path / "mystery"])


def test_paths_that_hold_nothing(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for paths, cause in [
        ([], "nothing to open"),
        ([tmp_path], "no capture in this folder"),
        ([tmp_path / "typo"], "typo: there is no such file"),
        ([tmp_path / "pipe"], "not a plain file"),
    ]:
        with pytest.raises(FileError, match=cause):
            read(paths)


def test_a_locked_database(tmp_path):
    writer = sqlite3.connect(path := foreign.rocpd(tmp_path))
    writer.execute("BEGIN EXCLUSIVE")
    with pytest.raises(FileError, match=r"77_results\.db: it is locked"):
        read([path])
    writer.close()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read every file")
def test_a_file_without_permission(tmp_path):
    foreign.rocprofv3_json(tmp_path).chmod(0)
    with pytest.raises(FileError, match=r"77_results\.json: permission denied"):
        read([tmp_path])


def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path):
    # The damage at the end would be the error if the 4 GiB before it were read.
    bomb = gzip.compress(b'{"traceEvents": [') + gzip.compress(b" " * (16 << 20)) * 256 + b"junk"
    (tmp_path / "bomb.json.gz").write_bytes(bomb)
    with pytest.raises(FileError, match=f"limit of {files.MAX_EXPANSION} times"):
        read([tmp_path / "bomb.json.gz"])


def test_a_file_past_the_size_limit(tmp_path):
    os.truncate(path := foreign.kineto(tmp_path), files.MAX_UNPACKED_BYTES + 1)
    with pytest.raises(FileError, match="limit of 16 GiB"):
        read([path])
