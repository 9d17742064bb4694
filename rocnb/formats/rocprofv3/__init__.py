"""What rocprofv3 writes as text: JSON, sets of CSV files, and the output for its viewer."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocnb.formats.common import files
from rocnb.formats.format import Claim, Clues, Format, Reader, Refusal
from rocnb.formats.rocprofv3.csv_set import TABLE_NAME, prefix_of, table_of
from rocnb.formats.rocprofv3.csv_set import read as read_csv
from rocnb.formats.rocprofv3.results import read as read_json
from rocnb.formats.rocprofv3.viewer import read as read_viewer

_KEY = re.compile(rb'"rocprofiler-sdk-tool"\s*:')
_RESULTS = re.compile(r"(.*?)_?results\.(json|db)")


def run_of(path: Path) -> tuple[Path, str] | None:
    """The folder and the prefix, which the files of one run share in every format."""
    named = _RESULTS.fullmatch(files.plain_name(path))
    return (path.parent, named[1]) if named else None


def _claim_json(clues: Clues) -> Claim | None:
    is_ours = _KEY.search(clues.json) or "rocprofiler-sdk-tool" in clues.keys
    return Claim(run=run_of(clues.path)) if is_ours else None


def _claim_csv(clues: Clues) -> Claim | Refusal | None:
    path, header = clues.path, clues.header
    if header and (table := table_of(path, header)):
        run = path.parent, prefix_of(path)
        # rocpd, which has rank 2, is fuller in all but samples.
        return Claim(table, group=run, run=run, rank=1 if table == "samples" else 3)
    if header and header.has("Calls", "TotalDurationNs"):
        return Refusal(*files.ONLY_A_SUMMARY, "other")
    return (
        Refusal(*files.BAD_HEADER, "damaged")
        if TABLE_NAME.fullmatch(files.plain_name(path))
        else None
    )


def _rest_of_set(path: Path) -> Iterator[Path]:
    for other in sorted(path.parent.iterdir()):
        is_twin = files.plain_name(other) == files.plain_name(path)
        if prefix_of(other) == prefix_of(path) and other.is_file() and not is_twin:
            yield other


def _claim_viewer(clues: Clues) -> Claim | None:
    is_ours = "code" in clues.keys and b"PC_Issued" in bytes(clues.keys.get("header", b""))
    return Claim() if is_ours else None


_JSON = Reader(
    "rocprofv3",
    _claim_json,
    lambda part: read_json(part.path),
    names=r"(.*_)?(\d+|out)_results\.json",
)
_CSV = Reader(
    "rocprofv3",
    _claim_csv,
    lambda part: read_csv({path: claim.table for path, claim in part.files.items()}),
    names=TABLE_NAME.pattern,
    companions=_rest_of_set,
)
_VIEWER = Reader(
    "rocprofv3",
    _claim_viewer,
    lambda part: [read_viewer(part.path)],
    side_files=("filenames.json", "snapshots.json"),
)
FORMATS = [
    Format("rocprofv3-json", _JSON),
    Format("rocprofv3-csv", _CSV),
    Format("rocprofv3-viewer", _VIEWER),
]
