"""What the older `rocprof` writes: `results.csv`, `results.json` and `results.stats.csv`."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocnb.formats.common import files
from rocnb.formats.common.totals import is_totals
from rocnb.formats.compute.workload import is_in_workload
from rocnb.formats.format import Claim, Clues, Format, Reader
from rocnb.formats.rocprof_v1.run import ORIGIN, read

_KEY = re.compile(rb'"BeginNs"\s*:|"traceEvents"\s*:\s*\[\s*\{\s*\}\s*,\s*\{"args"')
_SUFFIXES = (".csv", ".json", ".stats.csv")


def _stem(path: Path) -> str:
    return re.sub(r"(\.stats)?\.\w+$", "", files.plain_name(path))


def _claim(clues: Clues) -> Claim | None:
    path, header = clues.path, clues.header
    group = path.parent, _stem(path)
    if _KEY.search(clues.json):
        return Claim("trace", group)
    if header and header.has("Index", "KernelName", "gpu-id") and not is_in_workload(path):
        return Claim("kernels", group)
    if header and is_totals(header) and re.search(r"\.stats\b", path.name, re.IGNORECASE):
        return Claim("totals", group)
    return None


def _rest_of_run(path: Path) -> Iterator[Path]:
    for suffix in _SUFFIXES:
        other = path.with_name(_stem(path) + suffix)
        if other.name != files.plain_name(path) and other.is_file():
            yield other


_READER = Reader(
    "rocprof",
    _claim,
    lambda part: read({claim.table: path for path, claim in part.files.items()}),
    companions=_rest_of_run,
)
FORMATS = [Format(ORIGIN, _READER)]
