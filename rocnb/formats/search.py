"""Which files make up the capture at a path, and which of them belong together."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocnb.errors import FileError
from rocnb.formats.common import files
from rocnb.formats.format import Part, Refusal
from rocnb.formats.registry import READERS, Detected, detect

_DATA = re.compile(r".*\.(json|csv|db)")
_SIDE_FILES = {name for reader in READERS.values() for name in reader.side_files}
_NOT_PLAIN = Refusal("it is not a plain file.", "Save the capture to one first.")


@dataclass
class Found:
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def search(paths: Sequence[Path]) -> Found:
    if not paths:
        raise FileError(
            "There is nothing to open: the list of paths is empty.", "Check its pattern."
        )
    found = Found()
    for given in paths:
        path = Path(given).expanduser()
        with files.reading(path):
            if files.plain_name(path) in _SIDE_FILES and path.is_file():
                path = path.parent
            found.parts += _in_folder(path, found.notes) if path.is_dir() else _of_file(path)
    distinct = {part.path.resolve(): part for part in found.parts}
    found.parts = _once_each(list(distinct.values()), found.notes)
    return found


def _of_file(path: Path) -> list[Part]:
    if isinstance(detected := _detect(path), Refusal):
        raise files.unreadable(path, *detected)
    claimed = {path: detected, **_claimed(READERS[detected[0]].companions(path), [])}
    return [
        dataclasses.replace(part, chosen=True) for part in _group(dict(sorted(claimed.items())))
    ]


def _in_folder(folder: Path, notes: list[str]) -> list[Part]:
    parts = _group(_claimed(_walk(folder), notes))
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
    return part.files[part.path].remoteness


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


def _detect(path: Path) -> Detected | Refusal:
    with files.reading(path):
        path.stat()
        return detect(path) if path.is_file() else _NOT_PLAIN


def _claimed(paths: Iterable[Path], notes: list[str]) -> dict[Path, Detected]:
    """The captures among files that the user did not name."""
    claimed = {}
    for path in paths:
        name = files.plain_name(path)
        is_needed = any(one.names and re.fullmatch(one.names, name) for one in READERS.values())
        if name.endswith((".ipynb", "_code_obj_info.json")) or not (is_needed or path.is_file()):
            continue
        try:
            detected = _detect(path)
        except FileError:
            if is_needed or _DATA.fullmatch(name):
                raise
            continue
        if not isinstance(detected, Refusal):
            # Scripts and notes may quote a capture's keys.
            if path.suffix not in (".py", ".md", ".txt", ".log", ".html"):
                claimed[path] = detected
        elif is_needed:
            raise files.unreadable(path, *detected)
        elif _DATA.fullmatch(name) and detected.remedy == files.CUT:
            notes.append(f"{path.name} is empty or cut short, so it was not read.")
    return claimed


def _group(claimed: dict[Path, Detected]) -> list[Part]:
    formats = {path: format for path, (format, _) in claimed.items()}
    hidden = {path for reader in READERS.values() for path in reader.hides(formats)}
    parts: dict[object, Part] = {}
    for path, (format, claim) in claimed.items():
        if path not in hidden:
            parts.setdefault((format, claim.group or path), Part(format, {})).files[path] = claim
    return list(parts.values())


def _once_each(parts: list[Part], notes: list[str]) -> list[Part]:
    """Of the formats in which one run was written, the fullest is read."""
    runs: dict[object, Part] = {}
    for part in sorted(parts, key=lambda part: min(claim.rank for claim in part.files.values())):
        runs.setdefault(part.files[part.path].run or part.path, part)
    kept = {id(part) for part in runs.values()}
    if twins := [part.path.name for part in parts if id(part) not in kept]:
        more = f" and {len(twins) - 1:,} more" if len(twins) > 1 else ""
        notes.append(
            f"Not read, as a fuller format has the same prefix: {twins[0]}{more}. If that is "
            "another run, open it by its own name."
        )
    return [part for part in parts if id(part) in kept]
