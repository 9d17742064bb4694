"""Workload folders, in Omniperf 1's layout, the wide one and the long one."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rocnb.arch.registers import correct_registers
from rocnb.capture import Capture, Metadata
from rocnb.capture.merge import concatenate
from rocnb.capture.names import kernel_name
from rocnb.formats.common import files
from rocnb.formats.common.assemble import assemble, flat_sizes, split_symbols
from rocnb.formats.common.columns import as_text, look_up, numbered, rewrite
from rocnb.formats.common.replays import fold
from rocnb.formats.common.sheets import Header, Sheet, key
from rocnb.formats.compute.machine import gpu_rows, machine_facts, read_peaks, read_system

_LEVEL = re.compile(r"(?:results_|pmc_perf_)?(SQC?_\w*LEVEL\w*?)(?:_ACCUM)?\.csv")
_ACCUMULATOR = "SQ_ACCUM_PREV_HIRES"
_SAME = ["dispatch_id", "name", "repeat"]
_PASS = re.compile(r"(pmc_perf_|results_).*\.csv")
_BOOKKEEPING = re.compile(
    r"(index|dispatchid|kernel(name|id)|gpuid|queue(id|index)|[pt]id|grd|wgr|lds|scr|fbar|sig|obj"
    r"|(grid|workgroup|wave)size|ldsperworkgroup|scratchperworkitem|(arch|accum)?vgpr|sgpr|guid"
    r"|(dispatch|begin|end|complete|duration)ns|(start|end)timestamp|correlationid|node|unnamed:|)[.\d]*"
)
_NUMBER = re.compile(r"-?\d[\d.,\s]*([eE][-+]?\d+)?")
_HARDWARE = re.compile(r"(?i)((?:SQC?|TC[ACP]|T[AD]|SPI|CP[CF]|GRBM|GL\dC)_.*?)(_sum|_avr|_m..)?")


def is_counter_file(header: Header) -> bool:
    return header.has("Kernel_Name", "GPU_ID") and (header.has("Grid_Size") or header.has("grd"))


def is_pass(path: Path) -> bool:
    name = files.plain_name(path)
    return bool(_PASS.fullmatch(name) or _LEVEL.fullmatch(name))


def is_in_workload(path: Path) -> bool:
    """Omniperf 1 ran rocprof v1, whose files have the same columns."""
    is_named = files.plain_name(path) == "pmc_perf.csv" or bool(_LEVEL.fullmatch(path.name))
    return is_named or path.name.startswith("pmc_perf_") or path.with_name("sysinfo.csv").exists()


def read(paths: Sequence[Path]) -> Capture:
    """`paths` is the merged file, or the files of each pass where they were never merged."""
    folder = paths[0].parent
    beside = {files.plain_name(path): path for path in sorted(folder.iterdir(), reverse=True)}
    levels = [path for name, path in beside.items() if _LEVEL.fullmatch(name) and path not in paths]
    sheets = [Sheet(path) for path in paths]
    launches, counters, rows = [], [], 0
    for sheet in sheets:
        own, values = read_sheet(sheet)
        launches.append(own)
        counters.append(values.assign(row=values["row"] + rows))
        rows += len(own)
    every = concatenate(launches)
    counters += [_accumulator(Sheet(path), every) for path in levels]
    folded, values, notes = fold(every, concatenate(counters), _SAME)
    numbers = numbered(folded["gpu"])
    folded = folded.drop(columns="repeat").assign(gpu=look_up(numbers, folded["gpu"]))
    system = read_system(beside.get("sysinfo.csv"))
    machine = machine_facts(system)
    metadata = Metadata(
        "rocprof-compute",
        name=system.get(key("workload_name")),
        vendor="amd",
        has_timeline=False,
        machine=machine,
        peaks=read_peaks(beside.get("roofline.csv")),
        merged_accumulator=_merged_accumulator(sheets[0]),
        notes=(*(note for sheet in sheets for note in sheet.notes), *notes),
    )
    capture = assemble(
        metadata,
        gpus=gpu_rows(machine, list(numbers.values()) or [0]),
        counters=values,
        **split_symbols(folded),
    )
    return correct_registers(capture, system.get(key("rocm_version")))


def _merged_accumulator(sheet: Sheet) -> str | None:
    """An accumulator's column follows that of the counter which it sums."""
    before = {name: previous for previous, name in itertools.pairwise(sheet.header.names)}
    level = _LEVEL.fullmatch(f"{before.get(_ACCUMULATOR)}.csv")
    return f"{level[1]}_ACCUM" if level and not is_pass(sheet.path) else None


def _accumulator(sheet: Sheet, launches: pd.DataFrame) -> pd.DataFrame:
    """What the merged file lacks: the accumulator means something else in each of these passes."""
    own, counters = read_sheet(sheet)
    merged = launches[_SAME].assign(place=np.arange(len(launches))).drop_duplicates(_SAME)
    row = own[_SAME].merge(merged, how="left")["place"].fillna(-1).to_numpy(np.int64)
    counters = counters.assign(row=row[counters["row"]])
    return counters[(counters["row"] >= 0) & counters["counter"].str.endswith("_ACCUM")]


def read_sheet(sheet: Sheet) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Launches, and counters that refer to them by `row`."""
    launches = _launches(sheet)
    if sheet.has("Counter_Name"):
        # Each pass has its own timestamps, which it repeats for every counter.
        passes = launches.groupby(
            ["dispatch_id", "name", "start_ns", "end_ns"], dropna=False, observed=True
        )
        row = passes.ngroup().to_numpy()
        launches = launches.iloc[np.unique(row, return_index=True)[1]].assign(repeat=0)
        names, values = sheet.text("Counter_Name"), sheet.decimals("Counter_Value")[0]
    else:
        launches["repeat"] = launches.groupby(
            ["dispatch_id", "name"], dropna=False, observed=True
        ).cumcount()
        columns = _counter_columns(sheet)
        row = np.tile(np.arange(len(sheet)), len(columns))
        names = as_text(map(_counter_name, columns)).repeat(len(sheet))
        values = sheet.decimals(*columns).ravel() if columns else np.zeros(0)
    level = _LEVEL.fullmatch(files.plain_name(sheet.path))
    accumulated = f"{level[1]}_ACCUM" if level else None
    names = rewrite(names, lambda name: accumulated if name == _ACCUMULATOR else name)
    return launches, pd.DataFrame({"row": row, "counter": names, "value": values}).dropna()


def _launches(sheet: Sheet) -> pd.DataFrame:
    start, end = (
        ("BeginNs", "EndNs") if sheet.has("BeginNs") else ("Start_Timestamp", "End_Timestamp")
    )
    is_timed = sheet.has(start, end, "EndNs") or not sheet.has("Index")
    return pd.DataFrame(
        {
            "dispatch_id": sheet.integers("Dispatch_ID", "Index", required=True),
            "name": rewrite(sheet.text("Kernel_Name", required=True), kernel_name),
            "gpu": sheet.integers("GPU_ID"),
            "queue": sheet.integers("Queue_ID"),
            **(sheet.span(start, end, averaged=True) if is_timed else {"start_ns": 0, "end_ns": 0}),
            **flat_sizes(
                sheet.integers("Grid_Size", "grd"), sheet.integers("Workgroup_Size", "wgr")
            ),
            "lds_bytes": sheet.integers("LDS_Per_Workgroup", "lds"),
            "scratch_bytes": sheet.integers("Scratch_Per_Workitem", "scr"),
            "vgprs": sheet.integers("Arch_VGPR", "vgpr"),
            "agprs": sheet.integers("Accum_VGPR"),
            "sgprs": sheet.integers("SGPR"),
        }
    )


def _counter_columns(sheet: Sheet) -> list[str]:
    """Joining the passes leaves second copies, such as SQ_WAVES_11 beside SQ_WAVES."""
    names = sheet.header.names
    present = {name.upper() for name in names}
    return [
        name
        for name in dict.fromkeys(names)
        if not _BOOKKEEPING.fullmatch(key(name))
        and not ((copy := re.fullmatch(r"(.+)[_.]\d+", name)) and copy[1].upper() in present)
        and (_HARDWARE.fullmatch(name) or _has_numbers(sheet, name))
    ]


def _has_numbers(sheet: Sheet, column: str) -> bool:
    return any(map(_NUMBER.fullmatch, sheet.text(column).categories))


def _counter_name(column: str) -> str:
    match = _HARDWARE.fullmatch(re.sub(r"\s", "_", column))
    return match[1].upper() + (match[2] or "").lower() if match else column
