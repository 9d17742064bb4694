"""The workload folders of rocprof-compute, and of Omniperf before it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from rocnb.formats.common import files
from rocnb.formats.compute.workload import is_counter_file, is_pass, read
from rocnb.formats.format import Claim, Clues, Format, Reader, Refusal

_NAME = "rocprof-compute"
_MERGED = "pmc_perf.csv"


def _claim(clues: Clues) -> Claim | Refusal | None:
    path, header = clues.path, clues.header
    is_merged = files.plain_name(path) == _MERGED
    if header and is_counter_file(header):
        return Claim(group=path.parent if is_merged or is_pass(path) else None)
    if header and header.has("Kernel_Name", "Count"):
        return Refusal(*files.ONLY_A_SUMMARY, "other")
    return Refusal(*files.BAD_HEADER, "damaged") if is_merged else None


def _repeats(formats: Mapping[Path, str]) -> Iterator[Path]:
    """A workload holds its passes up to four times: merged, apart, as rocpd, and raw in `out`."""
    merged = {path.parent for path in formats if files.plain_name(path) == _MERGED}
    workloads = merged | {path.parent for path in formats if is_pass(path)}
    for path, format in formats.items():
        is_read = files.plain_name(path) == _MERGED if path.parent in merged else is_pass(path)
        repeats = format == "rocpd" or (format in (_NAME, "rocprof-v1") and not is_read)
        is_raw = any(folder / "out" in path.parents for folder in workloads)
        if is_raw or (repeats and path.parent in workloads):
            yield path


_READER = Reader(
    _NAME,
    _claim,
    lambda part: [read(list(part.files))],
    names=r"pmc_perf\.csv",
    side_files=("sysinfo.csv", "roofline.csv"),
    hides=_repeats,
)
FORMATS = [Format(_NAME, _READER)]
