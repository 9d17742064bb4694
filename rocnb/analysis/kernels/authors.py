"""Whose code a kernel is, and in what language."""

import re

import pandas as pd

from rocnb.analysis.common import cached, cells, codes, distinct_rows, integers, matching
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.source import source_lines
from rocnb.capture import Capture
from rocnb.capture.frames import is_library
from rocnb.capture.names import is_library_name

_DEFINITION = re.compile(r"\s*(def )|.*\b(__global__|__device__)\b")


def is_library_kernel(capture: Capture, kernel_id: int) -> bool:
    """Whether the user can change how a kernel is called, but not its code."""
    return kernel_id in _library_kernels(capture)


@cached
def _library_kernels(capture: Capture) -> set[int]:
    """Line tables decide. A kernel without them is known by its name or by what launched it."""
    names = distinct_kernels(capture)["kernel"].tolist()
    found = {at for at, name in enumerate(names) if is_library_name(name)}
    built_in = matching(capture["dispatches"]["operator"], "aten::")
    found |= set(pd.unique(dispatch_kernel_ids(capture)[built_in]).tolist())
    if capture["listing"].empty:
        return found - {-1}
    listing = capture["listing"]
    first = distinct_rows(listing[name] for name in ("process", "symbol_id", "file"))[1]
    first = first[
        (codes(listing["file"]) >= 0)[first] & (integers(listing["symbol_id"]) >= 0)[first]
    ]
    owners, files = kernel_ids(capture, listing)[first].tolist(), cells(listing["file"], first)
    installed = capture.metadata.installed
    own = {one for one, file in zip(owners, files, strict=True) if not is_library(file, installed)}
    # Whoever traces one kernel alone is working on its code.
    traced = set(kernel_ids(capture, capture["traced"]).tolist())
    own |= traced if len(traced) == 1 else set()
    generated = {at for at, name in enumerate(names) if name.startswith("triton_")} & found
    return (found | set(owners)) - (own - generated) - {-1}


def is_triton_kernel(capture: Capture, name: str) -> bool | None:
    """For a kernel with no instructions. None where a file does not tell."""
    ids = kernel_ids(capture, capture["configurations"])
    known = name in set(distinct_kernels(capture)["kernel"].iloc[ids[ids >= 0]])
    return known or (False if len(ids) or "(" in name else None)


def is_triton(capture: Capture, file: str, line: int) -> bool:
    """A cell or a Python file may hold either language, so the definition around a line decides."""
    for text in reversed(source_lines(capture).get(file, [])[:line]):
        if definition := _DEFINITION.match(text):
            return bool(definition[1])
    return file.endswith(".py")
