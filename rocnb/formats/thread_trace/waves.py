"""The files of single waves: each instruction that one ran, and what each wait waited for."""

import functools
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from msgspec import Raw, Struct
from numpy.typing import NDArray

from rocnb.errors import FileError
from rocnb.formats.common import files

_NAME = re.compile(r"se(\d+)_sm(\d+)_sl(\d+)_wv(\d+)\.json")
_STEP = {"f0": "cycle", "f2": "stall_cycles", "f3": "latency_cycles", "f4": "number"}
_PLACE = ["shader_engine", "compute_unit", "simd", "slot", "start_cycle", "end_cycle"]


class _Cause(Struct, array_like=True, frozen=True, gc=False):
    number: int


_Awaited = tuple[int, tuple[_Cause, ...]]


class _Wave(Struct):
    cu: int
    simd: int
    slot: int
    begin: int
    end: int
    instructions: Raw  # as Python objects, these would take most of the time and memory
    waitcnt: Raw = Raw(b"null")


class _WaveFile(Struct):
    wave: _Wave


class _Index(Struct):
    wave_filenames: dict[str, dict[str, dict[str, dict[str, tuple[str, int, int]]]]] | None = None


class Waves(NamedTuple):
    """`number` and `cause` are those of rows of code.json."""

    waves: pd.DataFrame
    steps: pd.DataFrame  # wave_id, cycle, stall_cycles, latency_cycles and number
    awaited: pd.DataFrame  # number, cause and count
    unread: list[str]  # files that are missing or damaged


def read_waves(folder: Path) -> Waves:
    paths = {files.plain_name(path): path for path in sorted(folder.iterdir(), reverse=True)}
    unread = [name for name in _listed(paths.get("filenames.json")) if name not in paths]
    named = {tuple(map(int, m.groups())): paths[m[0]] for m in map(_NAME.fullmatch, paths) if m}
    places, steps = [], []
    lists: Counter[_Awaited] = Counter()
    awaited_in = functools.lru_cache(maxsize=8)(_awaited)  # waves that take one path have one list
    for (engine, *_), path in sorted(named.items()):
        try:
            with files.reading(path):
                wave = files.decode_json(path, _WaveFile).wave
                own = awaited_in(bytes(wave.waitcnt))
                steps.append(_steps(wave.instructions))
        except FileError:
            unread.append(path.name)
            continue
        places.append((engine, wave.cu, wave.simd, wave.slot, wave.begin, wave.end))
        lists.update(own)
    columns = {
        name: np.concatenate([np.zeros(0, np.int64), *(one[name] for one in steps)])
        for name in _STEP.values()
    }
    wave_ids = np.repeat(np.arange(len(steps), dtype=np.int32), [len(s["cycle"]) for s in steps])
    pairs = [(wait, one.number, n) for (wait, causes), n in lists.items() for one in causes]
    awaited = pd.DataFrame(pairs, columns=["number", "cause", "count"], dtype=np.int64)
    return Waves(
        pd.DataFrame(places, columns=_PLACE, dtype=np.int64),
        pd.DataFrame({"wave_id": wave_ids, **columns}, copy=False),
        awaited.groupby(["number", "cause"], as_index=False, observed=True).sum(),
        unread,
    )


def _awaited(text: bytes) -> Counter[_Awaited]:
    return Counter(msgspec.json.decode(text, type=list[_Awaited] | None))


def _listed(index: Path | None) -> list[str]:
    if index is None:
        return []
    with files.reading(index):
        engines = files.decode_json(index, _Index).wave_filenames or {}
    return [
        name
        for simds in engines.values()
        for slots in simds.values()
        for waves in slots.values()
        for name, _, _ in waves.values()
    ]


def _steps(rows: Raw) -> dict[str, NDArray[np.int64]]:
    """A JSON list of lists of integers is CSV, once its brackets are line ends."""
    text = bytes(rows).translate(None, b" \t\r\n[").replace(b"],", b"\n").rstrip(b"]")
    if text in (b"", b"null"):
        return dict.fromkeys(_STEP.values(), np.zeros(0, np.int64))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text + b"\n"),
        pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(_STEP, pa.int64()),
            include_columns=list(_STEP),
            null_values=[],
        ),
    )
    return {name: table[column].to_numpy() for column, name in _STEP.items()}
