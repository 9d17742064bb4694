"""Which files make up the capture at a path, and which of them belong together."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocnb.errors import FileError
from rocnb.formats import files
from rocnb.formats.compute import workload
from rocnb.formats.detect import EXPORT, Kind, detect
from rocnb.formats.rocprofv3 import csv_set

# In a folder, a file with such a name must be readable: skipping it would lose a process or a rank.
_PROMISING = re.compile(
    r".*(_results\.(json|db)|\.trace\.json|rank.?\d+\.json|\.rpd|\.rocnb)|pmc_perf\.csv"
)
_DATA = re.compile(r".*\.(json|csv|db)")
_RESULTS = re.compile(r"_?results\.(json|db)$")
_DERIVED = {"rocnb": 1, "rocprof-compute-db": 3}
_VIEWER_FILES = ("filenames.json", "snapshots.json")
_WORKLOAD_FILES = ("sysinfo.csv", "roofline.csv")


@dataclass
class Part:
    """What one call of a reader takes. `files` gives each file's `Kind.detail`."""

    format: str
    files: dict[Path, str]
    chosen: bool = False  # named by the user, not found in a folder

    @property
    def path(self) -> Path:
        return next(iter(self.files))


@dataclass
class Found:
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def search(paths: Sequence[Path]) -> Found:
    found = Found()
    for given in paths:
        path = Path(given).expanduser()
        with files.reading(path):
            if files.plain_name(path) in _VIEWER_FILES + _WORKLOAD_FILES and path.is_file():
                path = path.parent
            found.parts += _in_folder(path, found.notes) if path.is_dir() else _of_file(path)
    distinct = {part.path.resolve(): part for part in found.parts}
    found.parts = _once_each(list(distinct.values()), found.notes)
    return found


def _of_file(path: Path) -> list[Part]:
    path.stat()
    if not path.is_file():
        raise files.unreadable(path, "it is not a plain file.", "Save the capture to one first.")
    kind = detect(path)
    if kind.format is None:
        raise files.unreadable(path, kind.detail)
    kinds = {path: kind}
    if kind.format == "rocprofv3-csv":
        prefix = csv_set.prefix_of(path)
        for other in sorted(path.parent.iterdir()):
            same_set = csv_set.prefix_of(other) == prefix and other.is_file()
            if same_set and files.plain_name(other) != files.plain_name(path):
                kinds[other] = _detect_in_folder(other, [])
    parts = _group(dict(sorted(kinds.items())))
    return [Part(part.format, part.files, chosen=True) for part in parts]


def _in_folder(folder: Path, notes: list[str]) -> list[Part]:
    parts = _group({path: _detect_in_folder(path, notes) for path in _walk(folder)})
    if not parts:
        raise FileError(
            f"Cannot read {folder}: there is no capture in this folder or below it.",
            "Give the folder that rocprofv3, rocprof-compute or the PyTorch profiler wrote to.",
        )
    nearest = min(map(_remoteness, parts))
    derived = [part.path.name for part in parts if _remoteness(part) > nearest]
    notes += [f"{name} was made from a capture, so it was not read." for name in derived]
    return [part for part in parts if _remoteness(part) == nearest]


def _remoteness(part: Part) -> int:
    """0 for what a profiler recorded. Files made from that follow, the fullest first."""
    return 2 if EXPORT in part.files.values() else _DERIVED.get(part.format, 0)


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        with files.reading(error.filename):
            raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        # Hidden folders hold copies, such as Jupyter's checkpoints.
        folders[:] = sorted((name for name in folders if name[0] != "."), key=_natural)
        for name in sorted(names, key=_natural):
            packed_twin = name.endswith(".gz") and name.removesuffix(".gz") in names
            if not name.startswith((".", "~$")) and not packed_twin:
                yield Path(parent, name)


def _natural(name: str) -> list[str]:
    """pmc_2 before pmc_10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def _detect_in_folder(path: Path, notes: list[str]) -> Kind:
    name = files.plain_name(path)
    promising = _PROMISING.fullmatch(name) or csv_set.TABLE_NAME.fullmatch(name)
    if name.endswith((".ipynb", "_code_obj_info.json")) or not (promising or path.is_file()):
        return Kind(None)
    try:
        with files.reading(path):
            path.stat()
            kind = detect(path) if path.is_file() else Kind(None, "it is not a plain file.")
    except FileError:
        if promising or _DATA.fullmatch(name):
            raise
        return Kind(None)
    if kind.format is None and promising:
        raise files.unreadable(path, kind.detail)
    if kind.format is None and _DATA.fullmatch(name) and files.CUT in kind.detail:
        notes.append(f"{path.name} is empty or cut short, so it was not read.")
    # Scripts and notes may quote a capture's keys.
    quoting = path.suffix in (".py", ".md", ".txt", ".log", ".html")
    return Kind(None) if quoting else kind


def _group(kinds: dict[Path, Kind]) -> list[Part]:
    parts: dict[object, Part] = {}
    merged = {p.parent for p in kinds if files.plain_name(p) == workload.MERGED}
    workloads = merged | {p.parent for p, k in kinds.items() if k.format and workload.is_pass(p)}
    for path, (format, detail) in kinds.items():
        key: object = path
        if format is None or any(folder / "out" in path.parents for folder in workloads):
            continue  # `out` holds the raw passes of a workload
        if format == "rocprofv3-csv":
            key = (path.parent, csv_set.prefix_of(path))
        elif format == "rocprof-compute" and path.parent in workloads:
            is_merged = files.plain_name(path) == workload.MERGED
            if not (is_merged if path.parent in merged else workload.is_pass(path)):
                continue
            key = path.parent
        elif format == "rocpd" and path.parent in workloads:
            continue  # the passes again, kept by --retain-rocpd-output
        parts.setdefault(key, Part(format, {})).files[path] = detail
    return list(parts.values())


def _once_each(parts: list[Part], notes: list[str]) -> list[Part]:
    """rocprofv3 writes one run in each format that it is asked for. The fullest is read."""
    runs: dict[object, Part] = {}
    for part in sorted(parts, key=_fullness):
        name = files.plain_name(part.path)
        if part.format == "rocprofv3-csv":
            runs.setdefault((part.path.parent, csv_set.prefix_of(part.path)), part)
        elif part.format in ("rocprofv3-json", "rocpd") and _RESULTS.search(name):
            runs.setdefault((part.path.parent, _RESULTS.sub("", name)), part)
        else:
            runs[part.path] = part
    kept = {id(part) for part in runs.values()}
    if twins := [part.path.name for part in parts if id(part) not in kept]:
        more = f" and {len(twins) - 1:,} more" * (len(twins) > 1)
        notes.append(
            f"Not read, as a fuller format has the same prefix: {twins[0]}{more}. If that is "
            "another run, open it by its own name."
        )
    return [part for part in parts if id(part) in kept]


def _fullness(part: Part) -> int:
    if part.format == "rocprofv3-json":
        return 0
    return 1 if "samples" in part.files.values() else 2 if part.format == "rocpd" else 3
