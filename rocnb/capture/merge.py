"""Join the captures of several processes into one."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from rocnb.capture.arrays import Arrays
from rocnb.capture.metadata import Metadata
from rocnb.capture.model import Capture
from rocnb.capture.schema import SCHEMA
from rocnb.capture.sources import Source, joined, sources_of, with_sources


def merge(captures: Sequence[Capture]) -> Capture:
    """Join captures. A process whose id is taken gets a new one, and keeps its `pid`."""
    if len(captures) == 1:
        return captures[0]
    captures = [capture.whole() for capture in captures]
    distinct, sources = _joined_sources([*map(_with_spans, captures)])
    moves, tables = _process_moves(distinct), {}
    for name, columns in SCHEMA.items():
        parts = zip((capture.arrays[name] for capture in distinct), moves, strict=True)
        if filled := [(part, moved) for part, moved in parts if len(part)]:
            tables[name] = stack([part for part, _ in filled])
            if "process" in columns and any(moved for _, moved in filled):
                tables[name]["process"] = np.concatenate([_renumbered(*own) for own in filled])
    metadata = _merge_metadata([capture.metadata for capture in captures])
    # Each host's clock starts at its own boot.
    if "processes" in tables and len(tables["processes"]["host"].dropna().unique()) > 1:
        metadata = dataclasses.replace(metadata, start_ns=None, end_ns=None)
    return with_sources(Capture.build(metadata, **tables), sources)


def concatenate(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stack tables of the same columns, without spelling out their text for each row."""
    arrays = [{str(name): column.array for name, column in part.items()} for part in parts]
    return pd.DataFrame(stack(arrays), copy=False)


def stack(parts: Sequence[Arrays | Mapping[str, Any]]) -> dict[str, Any]:
    """As `concatenate`, for arrays."""
    return {name: _stacked([part[name] for part in parts]) for name, _ in parts[0].items()}


def _stacked(arrays: list[Any]) -> Any:
    first = arrays[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(arrays)
    if isinstance(first, pd.Categorical):
        if any(array.categories is not first.categories for array in arrays):
            return union_categoricals(arrays)
        codes = np.concatenate([array.codes for array in arrays])
        return pd.Categorical.from_codes(codes, dtype=first.dtype, validate=False)
    if all(array.dtype is first.dtype or array.dtype == first.dtype for array in arrays):
        return first._concat_same_type(arrays)  # part of the public interface of pandas' arrays
    return pd.concat(map(pd.Series, arrays), ignore_index=True)


def _with_spans(capture: Capture) -> Capture:
    """Copy the run's start and end into `processes`, since merged metadata spans all runs."""
    start_ns, end_ns = capture.metadata.start_ns, capture.metadata.end_ns
    if start_ns is None or not capture.arrays["processes"]["start_ns"].isna().all():
        return capture
    return capture.assign("processes", start_ns=start_ns, end_ns=end_ns)


def _joined_sources(captures: Sequence[Capture]) -> tuple[list[Capture], dict[str, Source]]:
    """Renames a source file where an earlier capture has other text under the same path."""
    every: dict[str, Source] = {}
    distinct = []
    for capture in captures:
        own, moved = sources_of(capture), {}
        for file, source in own.items():
            folder, slash, base = file.rpartition("/")
            name, version = file, 1
            while own.get(name, source) != source or not joined(every.get(name, source), source):
                version += 1
                name = moved[file] = f"{folder}{slash}version {version} of {base}"
            every[name] = joined(every.get(name, source), source) or source
        distinct.append(_with_files_renamed(capture, moved) if moved else capture)
    return distinct, every


def _with_files_renamed(capture: Capture, moved: dict[str, str]) -> Capture:
    def in_frames(frames: str) -> str:
        places = (frame.rpartition(":") for frame in frames.split(" -> "))
        return " -> ".join(moved.get(file, file) + colon + line for file, colon, line in places)

    def renaming(rename: Callable[[str], str]) -> Callable[[Arrays, str], Any]:
        return lambda table, column: table[column].map(rename, na_action="ignore")

    capture = capture.map_columns("file", renaming(lambda file: moved.get(file, file)))
    return capture.map_columns("frames", renaming(in_frames))


def _process_moves(captures: Sequence[Capture]) -> list[dict[int, int]]:
    """For each capture, the new ids of its processes whose own are taken."""
    ids = [capture.arrays["processes"]["process"].tolist() for capture in captures]
    unused = itertools.count(max(itertools.chain(*ids), default=0) + 1)
    taken: set[int] = set()
    moves = []
    for own in ids:
        moves.append({process: next(unused) for process in own if process in taken})
        taken.update(own)
    return moves


def _renumbered(part: Arrays, moved: dict[int, int]) -> Any:
    codes, distinct = pd.factorize(part["process"])
    return np.array([moved.get(process, process) for process in distinct], np.int32)[codes]


def _merge_metadata(parts: Sequence[Metadata]) -> Metadata:
    # The part that knows most speaks for the run, so the order of the parts does not matter.
    lead = max(
        parts,
        key=lambda part: (
            part.sampling_method == "stochastic",
            bool(part.sampling_method),
            part.vendor or "",
        ),
    )
    described = next((part for part in (lead, *parts) if part.machine), lead)
    accumulators = {part.merged_accumulator for part in parts if part.machine}
    vendors = {part.vendor for part in parts if part.vendor}
    devices = sorted({part.device for part in parts if part.device and part.vendor})
    return dataclasses.replace(
        lead,
        device=" + ".join(devices) or lead.device,
        vendor=lead.vendor if len(vendors) < 2 else None,
        machine=described.machine,
        peaks=described.peaks,
        merged_accumulator=accumulators.pop() if len(accumulators) == 1 else None,
        simulated=any(part.simulated for part in parts),
        start_ns=min((p.start_ns for p in parts if p.start_ns is not None), default=None),
        end_ns=max((p.end_ns for p in parts if p.end_ns is not None), default=None),
        has_timeline=all(part.has_timeline for part in parts),
        blocks=tuple(dict.fromkeys(block for part in parts for block in part.blocks)),
        formulas=tuple({name: text for part in parts for name, text in part.formulas}.items()),
        installed=tuple(dict.fromkeys(path for part in parts for path in part.installed)),
        filtered=any(part.filtered for part in parts),
        partial=next((part.partial for part in parts if part.partial), None),
        dropped_launches=sum(part.dropped_launches for part in parts),
        skipped_launches=sum(part.skipped_launches for part in parts),
        dropped_records=sum(part.dropped_records for part in parts),
        repaired_records=sum(part.repaired_records for part in parts),
        invalid_samples=sum(part.invalid_samples for part in parts),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
