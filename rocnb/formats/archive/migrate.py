"""Bring the contents of an older `.rocnb` file up to the current version.

A new table, a new column that may be missing and a new metadata field with a default need no
step here: they are simply absent from older files.
"""

from typing import Any

import msgspec
import pandas as pd

from rocnb.arch.registers import correct_registers, split_allocation
from rocnb.capture import SCHEMA, Capture, Metadata

Fields = dict[str, Any]
Tables = dict[str, dict[str, Any]]  # the columns of each table


def migrated(version: int, metadata: Fields, tables: Tables) -> Capture:
    """The capture that a file of this version holds. Columns that are unknown are left out."""
    if version < 2:
        _rename_fields_of_version_1(metadata, tables)
    known = {
        name: {column: values for column, values in columns.items() if column in SCHEMA[name]}
        for name, columns in tables.items()
    }
    capture = Capture.build(msgspec.convert(metadata, Metadata), **known)
    return _correct_registers_of_version_1(capture) if version < 2 else capture


def _rename_fields_of_version_1(metadata: Fields, tables: Tables) -> None:
    metadata["settings"] = _typed_settings(metadata.get("settings", {}))
    if "label" in (sources := tables.get("sources", {})):
        labels = pd.Series(sources.pop("label")).astype("string")
        sources["cell"] = pd.to_numeric(labels.str.extract(r"^Cell \[(\d+)\]$")[0])


def _typed_settings(flags: dict[str, str]) -> Fields:
    """Version 1 kept each option as it is typed, such as {"--gpu-id": "0,1"}."""
    settings: Fields = {"from_environment": []}
    for flag, text in flags.items():
        name, words = flag.removeprefix("--").replace("-", "_"), text.split(",")
        if text.startswith("$ROCPROFSYS_"):
            settings["from_environment"].append((name, text[1:]))
            settings[name] = []
        elif name == "dispatch":
            settings[name] = [[int(end) for end in word.split(":")] for word in words]
        elif name == "gpu_id":
            settings[name] = [int(word) for word in words]
        elif name in ("threads", "functions", "cluster"):
            settings[name] = True
        else:
            settings[name] = text if name == "sample_clock" else words
    return settings


def _correct_registers_of_version_1(capture: Capture) -> Capture:
    """Version 1 kept the SDK's counts, unless a code object showed them to be too low."""
    symbols, metadata = capture["symbols"], capture.metadata
    if metadata.origin == "kineto" or symbols["vgprs"].isna().all():
        return capture
    # Only a code object gives spills. The SDK gave a live run both counts or neither.
    compiled = symbols["spills"].notna() | (symbols["agprs"].isna() & metadata.is_live)
    parts = [_with_either_source(symbols[compiled])]
    for process, own in symbols[~compiled].groupby("process", observed=True):
        of_process = {
            name: capture[name][capture[name]["process"] == process]
            for name in ("gpus", "dispatches", "overflow")
        }
        parts.append(
            correct_registers(capture.replace(symbols=own, **of_process))["symbols"].set_axis(
                own.index
            )
        )
    return capture.replace(symbols=pd.concat(parts).sort_index())


def _with_either_source(symbols: pd.DataFrame) -> pd.DataFrame:
    """These counts are the compiler's or the SDK's, so one that the SDK could give is doubted."""
    vgprs, agprs = symbols["vgprs"], symbols["agprs"]
    doubted = ((agprs > 0) & (vgprs % 4 == 0) & ((vgprs + agprs) % 8 == 0)).fillna(False)
    symbols = symbols.copy()
    for row in symbols.index[doubted]:
        for name, count in split_allocation(vgprs[row], agprs[row])._asdict().items():
            symbols.loc[row, name] = count
    return symbols
