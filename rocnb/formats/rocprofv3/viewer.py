"""The PC samples that rocprofv3 sums up for its viewer: `code.json` and its folder."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from rocnb.capture import Capture, Metadata
from rocnb.capture.names import kernel_name
from rocnb.capture.schema import Columns
from rocnb.formats.common import files
from rocnb.formats.common.assemble import assemble, source_columns
from rocnb.formats.common.columns import as_text, pick
from rocnb.formats.common.sources import read_source, source_table

_REASONS = (
    "NONE",
    "NO_INSTRUCTION_AVAILABLE",
    "ALU_DEPENDENCY",
    "WAITCNT",
    "INTERNAL_INSTRUCTION",
    "BARRIER_WAIT",
    "ARBITER_NOT_WIN",
    "ARBITER_WIN_EX_STALL",
    "OTHER_WAIT",
    "SLEEP_WAIT",
)
_SNAPSHOT = re.compile(r"source_\d+_[^/\0]+")


class _Code(Struct):
    header: list[str]
    code: list[list[Any]] | None


def read(path: Path) -> Capture:
    document = files.decode_json(path, _Code)
    rows = pd.DataFrame(document.code or [], columns=document.header, dtype=object)
    opens = np.array([text.startswith(";") for text in rows["ISA"]], dtype=bool)
    kernels, lines = rows[opens], rows[~opens]
    symbol = pick(np.arange(len(kernels)), (np.cumsum(opens) - 1)[~opens])
    names = zip(kernels["Source"], kernels["ISA"], strict=True)
    samples = _samples(lines)
    return assemble(
        Metadata("rocprofv3-viewer", vendor="amd"),
        symbols={
            "symbol_id": np.arange(len(kernels)),
            "name": as_text(kernel_name(name or label.lstrip("; ")) for name, label in names),
            "code_object_id": kernels["Codeobj"],
            "offset": kernels["Vaddr"],
        },
        listing={
            "instruction_id": np.arange(len(lines)),
            "symbol_id": symbol,
            "code_object_id": lines["Codeobj"],
            "offset": lines["Vaddr"],
            "instruction": as_text(lines["ISA"]),
            **source_columns(lines["Source"]),
        },
        samples=samples.assign(symbol_id=symbol.take(samples["instruction_id"].to_numpy())),
        sources=snapshots(path.parent),
    )


def _samples(lines: pd.DataFrame) -> pd.DataFrame:
    """The folder's own flag for the method is unreliable, so the data decides."""
    issued, stalled = (lines[name].to_numpy(np.int64) for name in ("PC_Issued", "PC_Stalled"))
    by_reason = list(zip_longest(*lines["Stall_Reasons"], fillvalue=0))
    reasons = np.array(by_reason, np.int64).reshape(len(by_reason), len(lines)).T
    kinds: list[tuple[bool | None, str | None, Any]] = [(None, None, issued + stalled)]
    if reasons.any():
        kinds = [(True, None, issued), (False, None, stalled - reasons.sum(axis=1))]
        for number, counts in enumerate(reasons.T):
            name = _REASONS[number] if number < len(_REASONS) else f"REASON_{number}"
            kinds.append((False, name, counts))
    counts = np.stack([counts for _, _, counts in kinds])
    kind, line = np.nonzero(counts > 0)
    return pd.DataFrame(
        {
            "instruction_id": line,
            "issued": pd.array([state for state, _, _ in kinds], dtype="boolean").take(kind),
            "reason": as_text(name for _, name, _ in kinds).take(kind),
            "count": counts[kind, line],
        }
    )


def snapshots(folder: Path) -> Columns:
    """The copies of the source that rocprofv3 put in the folder. No other file is followed."""
    index = folder / "snapshots.json"
    if not index.is_file():
        return {}
    with files.reading(index):
        tree = files.decode_json(index, object)
        copies = dict(_leaves(tree, "")) if isinstance(tree, dict) else {}
    return source_table(
        {
            file: read_source(folder / name)
            for file, name in copies.items()
            if _SNAPSHOT.fullmatch(name) and not (folder / name).is_symlink()
        }
    )


def _leaves(tree: dict[str, Any], above: str) -> Iterator[tuple[str, str]]:
    for name, below in tree.items():
        path = f"{above.removesuffix('/')}/{name}" if above else name
        yield from _leaves(below, path) if isinstance(below, dict) else [(path, str(below))]
