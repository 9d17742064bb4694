"""One trace as a `Capture`."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.capture import Capture, Metadata
from rocnb.capture.names import kernel_name
from rocnb.capture.schema import CYCLES, Columns
from rocnb.formats.common.assemble import assemble, source_columns
from rocnb.formats.common.columns import as_text, pick, positions
from rocnb.formats.rocprofv3.viewer import snapshots
from rocnb.formats.thread_trace.code import is_label
from rocnb.formats.thread_trace.waves import Waves

ORIGIN = "thread-trace"
LAUNCH = re.compile(r"ui_output_agent_(?P<agent>\d+)_dispatch_(?P<dispatch>\d{1,18})")
_NO_WAVE = (
    "caught no wave: the traced compute unit got none of the launch. Launch more workgroups, or "
    "trace others with rocprofv3's --att-shader-engine-mask and --att-target-cu."
)


def as_capture(path: Path, code: pd.DataFrame, waves: Waves | None = None) -> Capture:
    """`path` is the folder, or the stats CSV, which has no waves."""
    launch = LAUNCH.search(path.resolve().name)
    dispatch_id = launch and int(launch["dispatch"])
    symbols, rows = _by_kernel(code)
    ran = rows[rows["hits"] > 0]
    tables: dict[str, Columns] = {
        "symbols": symbols,
        "listing": {
            **rows[["instruction_id", "symbol_id", "code_object_id", "offset", "instruction"]],
            **source_columns(rows["source"]),
        },
        "traced": ran[["instruction_id", "symbol_id", *CYCLES]].assign(dispatch_id=dispatch_id),
    }
    notes = [] if len(ran) else [f"The thread trace {path.name} {_NO_WAVE}"]
    if waves:
        tables |= {"sources": snapshots(path), **_wave_tables(waves, rows, dispatch_id)}
        notes += _losses(path, waves, tables["wave_steps"])
    return assemble(Metadata(ORIGIN, vendor="amd", notes=tuple(notes)), **tables)


def _by_kernel(code: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The kernels, and the instructions with their `symbol_id`."""
    opens = is_label(code)
    labels, rows = code[opens], code[~opens].reset_index(drop=True)
    function = (np.cumsum(opens) - 1)[~opens]
    # A called function has a label too, but it returns and does not end the program.
    ending = np.unique(function[(rows["instruction"] == "s_endpgm").to_numpy(bool)])
    if len(ending) == 1 and ending[0] >= 0:
        labels, function = labels.iloc[ending], np.zeros_like(function)
    texts = rows["instruction"].astype("string").fillna("").to_numpy(object)
    names = zip(labels["source"], labels["instruction"], strict=True)
    symbols = pd.DataFrame(
        {
            "symbol_id": np.arange(len(labels)),
            "name": as_text(
                kernel_name(label.lstrip("; ") if pd.isna(name) else name) for name, label in names
            ),
            "code_hash": as_text(_hash(texts[function == n]) for n in range(len(labels))),
            **{name: labels[name].to_numpy() for name in ("code_object_id", "offset")},
        }
    )
    ids = pick(symbols["symbol_id"], function)
    return symbols, rows.assign(instruction_id=np.arange(len(rows)), symbol_id=ids)


def _hash(instructions: Any) -> str:
    return hashlib.sha256("\n".join(instructions).encode()).hexdigest()[:16]


def _wave_tables(found: Waves, rows: pd.DataFrame, dispatch_id: int | None) -> dict[str, Columns]:
    def ids(numbers: "pd.Series[int]") -> Any:
        found = positions(rows["number"], numbers)  # an instruction's id is its position
        return pd.arrays.IntegerArray(found.astype(np.int32), found < 0)

    steps = found.steps.drop(columns="number").assign(instruction_id=ids(found.steps["number"]))
    first = steps.groupby("wave_id", observed=True)["instruction_id"].first()
    first = first.reindex(found.waves.index).fillna(-1)
    awaited = found.awaited
    return {
        "waves": found.waves.assign(
            wave_id=found.waves.index,
            dispatch_id=dispatch_id,
            symbol_id=pick(rows["symbol_id"], first.to_numpy(np.intp)),
        ),
        "wave_steps": steps,
        "awaited": awaited[["count"]]
        .assign(instruction_id=ids(awaited["number"]), cause_id=ids(awaited["cause"]))
        .dropna()
        .assign(
            dispatch_id=dispatch_id,
            symbol_id=lambda own: pick(rows["symbol_id"], own["instruction_id"].to_numpy(np.intp)),
        ),
    }


def _losses(folder: Path, waves: Waves, steps: Columns) -> list[str]:
    notes = []
    if waves.unread:
        notes.append(
            f"{len(waves.unread):,} of the waves' files in {folder.name} are missing or damaged, "
            f"such as {waves.unread[0]}. The instructions' totals still count those waves."
        )
    if unknown := int(steps["instruction_id"].isna().sum()):
        notes.append(
            f"AMD's decoder could not place {unknown:,} executed instructions of {folder.name} in "
            "the code, so only the waves count them. A larger --att-buffer-size may help."
        )
    return notes
