"""The host's side of the GPU's time: Python lines, idle time and amd-smi's readings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, integers, sorted_table
from rocnb.analysis.gaps import has_gpu_work, known_gaps, why_no_idle
from rocnb.analysis.host.idle import (
    gpu_usage,
    idle,
    idle_lines,
    longest_gaps,
    may_share_a_gpu,
    python_locations,
)
from rocnb.analysis.host.lines import python_lines
from rocnb.analysis.host.readings import gpu_metrics
from rocnb.analysis.source import cell_numbers, kept_lines, location, source_lines
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, ReadingTrack, Section, Table, ViewSettings

_LONGEST_WHOLE_CELL = 20
_COSTLIEST = 3
_MOST_GPUS = 8
_CAUSES = {
    "late_launch": "The host was late to launch",
    "synchronisation": "A call waited for the GPU",
    "blocking_copy": "A copy call blocked",
    "allocation": "Allocation",
    "compilation": "Compilation",
    "unknown": "The work was already queued, or it is unknown",
}
_READINGS = {
    "busy_percent": ("busy", "%", 1, 100),
    "memory_bytes": ("memory", "GiB", 2**30, None),
    "power_watts": ("power", "W", 1, None),
    "temperature_celsius": ("temperature", "°C", 1, None),
}
_TIMES = {
    "kernel_ns": ("Kernels", "GPU time of the kernels that this line launched"),
    "copy_ns": ("Copies", "GPU time of its copies"),
    "idle_ns": ("GPU idle", "Idle time that this line caused"),
    "host_ns": ("Host", "Sampled time in this line and all that it called"),
}


def python_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    known = (
        len(capture["host_samples"])
        or capture["dispatches"]["python_line"].count()
        or capture["api_calls"]["python_line"].count()
    )
    if not known or (lines := python_lines(capture)).empty:
        return
    shown = {key: integers(lines[key], 0) for key in ("launches", *_TIMES)}
    # The host's time runs beside the GPU's, so the two do not add up.
    cost = np.maximum(shown["kernel_ns"] + shown["copy_ns"] + shown["idle_ns"], shown["host_ns"])
    longest = float(max(shown[key].max() for key in _TIMES))
    columns = [Column("launches", "Launches", formats.count, missing="")] + [
        Column(key, label, formats.duration, longest, help=meaning, missing="")
        for key, (label, meaning) in _TIMES.items()
    ]
    columns = [column for column in columns if shown[column.key].any()]
    keys = [column.key for column in columns]
    blanked = {key: pd.arrays.IntegerArray(shown[key], shown[key] == 0) for key in keys}
    lines = sorted_table(
        {str(key): own.array for key, own in lines.items()} | blanked | {"cost": cost}, ["cost"]
    )
    columns.append(Column("source", "Source", style="code", missing=""))
    tables, file = [], lines["python_file"].iloc[0]
    text, own = source_lines(capture).get(file, []), lines["python_file"] == file
    # A short cell that has the costliest lines reads best whole.
    numbers = sorted(kept_lines(capture).get(file, ()))
    is_short_cell = file in cell_numbers(capture) and 0 < len(numbers) <= _LONGEST_WHOLE_CELL
    if is_short_cell and own.head(_COSTLIEST).all():
        text = [text[number - 1] for number in numbers]
        whole = pd.DataFrame({"python_file": file, "python_line": numbers, "source": text})
        frame = whole.merge(lines.loc[own, ["python_line", *keys]], how="left")
        number, label = Column("python_line", "Line", str), location(capture, file, None)
        tables.append(Table(frame, [number, *columns], len(text), caption=label, ranked=False))
        lines = lines[~own]
    if len(lines):
        frame = lines.assign(source=lines["source"].str.strip())
        rows, caption = (5, "Other lines") if tables else (10, "")
        tables.append(Table(frame, [Column("location", "Line"), *columns], rows, caption=caption))
    yield Section("python_lines", "Python lines", tables=tables)


def idle_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if not has_gpu_work(capture):
        return
    if why := why_no_idle(capture):
        yield Section("idle", "Idle time", notes=[why], collapsed=True)
    causes, usage = idle(capture), gpu_usage(capture)
    if causes.empty:
        return
    idle_ns, whole_ns = usage["idle_ns"].sum(), (usage["busy_ns"] + usage["idle_ns"]).sum()
    subject = "The GPU was" if len(usage) == 1 else f"Summed over {len(usage)} GPUs, they were"
    if may_share_a_gpu(capture):
        processes = usage["process"].nunique()
        subject = f"Summed over {processes:,} processes, each seeing only its own work, a GPU was"
    notes = [f"{subject} idle for {formats.duration(idle_ns)} of {formats.duration(whole_ns)}."]
    if len(capture["pauses"]):
        notes.append(
            "Time outside the chosen regions, or in a pause, is left out."
            if capture.metadata.is_live
            else "Time between profiler cycles, or in which lost launches ran, is left out."
        )
    if capture.metadata.start_ns is None and len(capture["api_calls"]):
        notes.append("That is from the first GPU activity to the last.")
    if len(capture["counters"]):
        notes.append("Collecting counters makes the GPU wait between kernels, which counts here.")
    if not capture.metadata.settings.traces("memory_copy"):
        notes.append("Copies were not traced, so they count as idle time.")
    cause, time = Column("cause", "Cause"), Column("time_ns", "Idle", formats.duration)
    share = Column("percent", "Share", formats.percent, bar=100)
    longest = longest_gaps(capture, 50)
    longest["location"] = python_locations(capture, longest)
    count = sum(len(own.after) for own in known_gaps(capture))
    lines = idle_lines(capture)
    where = [
        Column(key, label, missing="")
        for key, label in (("location", "Line"), ("operator", "Operator"))
        if lines[key].notna().any()
    ]
    length = Column("duration_ns", "Gap", formats.duration, bar=True)
    tables = [
        Table(_in_words(causes), [cause, time, share]),
        *([Table(_in_words(lines), [*where, cause, time, share], 5, 50, "Where")] if where else []),
        Table(
            _in_words(longest),
            [length, cause, *where],
            3,
            50,
            f"The longest of {formats.plural(count, 'gap')}",
        ),
    ]
    yield Section("idle", "Idle time", notes, tables, collapsed=bool(idle_ns < whole_ns / 10))


def _in_words(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(cause=pd.array([_CAUSES[one] for one in table["cause"].tolist()], STRING))


def reading_tracks(capture: Capture) -> Iterator[ReadingTrack]:
    if capture["gpu_metrics"].empty:
        return
    readings = gpu_metrics(capture)
    gpus = readings.groupby(["process", "gpu"], dropna=False, observed=True)
    for (process, gpu), own in list(gpus)[:_MOST_GPUS]:
        whose = f", process {process!s}" if readings["process"].nunique() > 1 else ""
        for metric, values in own.groupby("metric", observed=True):
            name, unit, scale, maximum = _READINGS.get(str(metric), (str(metric), "", 1, None))
            scaled = values[["time_ns"]].assign(value=values["value"] / scale)
            yield ReadingTrack(f"GPU {gpu!s} {name}{whose}", scaled, unit, maximum)
