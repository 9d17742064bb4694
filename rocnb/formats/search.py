"""Which files make up the capture at a path, and which of them belong together."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocnb.errors import FileError
from rocnb.formats import unread
from rocnb.formats.common import files
from rocnb.formats.format import Part, Refusal
from rocnb.formats.registry import READERS, Detected, detect

_DATA = re.compile(r".*\.(json|csv|db|rpd|rocpd|rocnb)")
_NOTES = (".py", ".md", ".txt", ".log", ".html")  # these may quote a capture's keys
_SIDE_FILES = {name for reader in READERS.values() for name in reader.side_files}
_LINK = Refusal("it is a link to a folder elsewhere.", "Give it as a path of its own.")
_NOT_PLAIN = Refusal("it is not a plain file.", "Save the capture to one first.")


@dataclass
class Found:
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Skipped = dict[Path, Refusal]


def _skipped_notes(skipped: Skipped) -> list[str]:
    """A sentence for each cause."""
    names: dict[tuple[str, str], list[str]] = {}
    for path, (cause, remedy, _) in skipped.items():
        names.setdefault((cause, remedy), []).append(path.name)
    return [f"Not read: {some(own)}, as {' '.join(why)}".strip() for why, own in names.items()]


def some(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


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
        raise files.unreadable(path, detected.cause, detected.remedy)
    claimed = {path: detected, **_claimed(READERS[detected[0]].companions(path), {})}
    return [
        dataclasses.replace(part, chosen=True) for part in _group(dict(sorted(claimed.items())))
    ]


def _in_folder(folder: Path, notes: list[str]) -> list[Part]:
    skipped: Skipped = {}
    parts = _group(_claimed(_walk(folder, skipped), skipped))
    if not parts:
        for path, refusal in sorted(skipped.items(), key=lambda one: one[1].kind != "unread"):
            raise files.unreadable(path, refusal.cause, refusal.remedy)
        raise FileError(
            f"Cannot read {folder}: there is no capture in this folder or below it.",
            "Give the folder that rocprofv3, rocprof-compute or the PyTorch profiler wrote to.",
        )
    if any(part.format == "thread-trace" for part in parts):  # decoded from these
        skipped = {path: why for path, why in skipped.items() if path.suffix != ".att"}
    notes += _skipped_notes(skipped)
    nearest = min(map(_remoteness, parts))
    derived = [part.path.name for part in parts if _remoteness(part) > nearest]
    notes += [f"{name} was made from a capture, so it was not read." for name in derived]
    return [part for part in parts if _remoteness(part) == nearest]


def _remoteness(part: Part) -> int:
    return part.files[part.path].remoteness


def _walk(folder: Path, skipped: Skipped) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        with files.reading(error.filename):
            raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        # Hidden folders hold copies, such as Jupyter's checkpoints.
        folders[:] = sorted((name for name in folders if name[0] != "."), key=_natural)
        for link in (Path(parent, name) for name in folders):
            if link.is_symlink() and not link.resolve().is_relative_to(folder.resolve()):
                skipped[link] = _LINK
        for path in (Path(parent, name) for name in sorted(names, key=_natural)):
            if not path.name.startswith((".", "~$")) and not _is_packed_twin(path):
                yield path


def _is_packed_twin(path: Path) -> bool:
    plain = path.with_suffix("")
    if path.suffix != ".gz" or not plain.is_file() or not path.is_file():
        return False
    with files.reading(path), path.open("rb") as packed:
        # gzip ends with the size of what it holds.
        packed.seek(max(path.stat().st_size - 4, 0))
        same_size = int.from_bytes(packed.read(), "little") == plain.stat().st_size % (1 << 32)
        return same_size and files.head(path) == files.head(plain)


def _natural(name: str) -> list[str]:
    """pmc_2 before pmc_10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]


def _detect(path: Path) -> Detected | Refusal:
    with files.reading(path):
        path.stat()
        return detect(path) if path.is_file() else _NOT_PLAIN


def _claimed(paths: Iterable[Path], skipped: Skipped) -> dict[Path, Detected]:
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
            if path.suffix not in _NOTES:
                claimed[path] = detected
            elif re.search(r"\.(json|csv)\.", name):
                skipped[path] = Refusal(f"it is named {path.suffix}.", "Open it by its own name.")
        elif is_needed and detected.kind in ("damaged", "unknown"):
            raise files.unreadable(path, detected.cause, detected.remedy)
        elif (
            is_needed
            or detected.kind == "unread"
            or (detected.kind == "damaged" and _is_data(name))
        ):
            skipped[path] = detected
    return claimed


def _is_data(name: str) -> bool:
    return bool(_DATA.fullmatch(name) or name.endswith(".zip") or unread.by_name(name))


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
    twins = [part for part in parts if id(part) not in kept]
    # Statistics come with every format, and only sum up the rest.
    if names := [p.path.name for p in twins if {c.table for c in p.files.values()} != {"totals"}]:
        notes.append(
            f"Not read, as a fuller format has the same prefix: {some(names)}. If that is "
            "another run, open it by its own name."
        )
    return [part for part in parts if id(part) in kept]
