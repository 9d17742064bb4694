"""Captures that rocnb recognises and does not read, each with the way forward."""

import re

from rocnb.formats.common import files
from rocnb.formats.format import Clues, Refusal

_ROCPROFV3 = "rocprofv3's --output-format json, csv or rocpd"
_AGAIN = "Profile the run with `rocnb profile` or torch.profiler."
_PERFETTO = (
    "it is a Perfetto trace, which rocnb does not read.",
    f"View it at ui.perfetto.dev. For rocnb, use {_ROCPROFV3}, or set ROCPROFSYS_USE_ROCPD=ON.",
)
_NSIGHT_SYSTEMS = "it is a report of Nsight Systems, which rocnb does not read.", _AGAIN
_NSIGHT_COMPUTE = "it is a report of Nsight Compute, which rocnb does not read.", _AGAIN
_XPLANE = (
    "it is an XPlane profile of JAX or TensorFlow, which rocnb does not read.",
    "View it in XProf, or profile the run with %%rocprof or rocprofv3.",
)
_PROTON = (
    "it is a profile of Triton's Proton, which rocnb does not read.",
    "View it with proton-viewer, or profile the run with %%rocprof or rocprofv3.",
)
_CHROME = "it is a Chrome trace, but not PyTorch's.", "Open the profiler's own output instead."
_V1_DATABASE = (
    "it is the working database of rocprof v1.",
    "Open the JSON or CSV file that rocprof wrote beside it.",
)
_OTHER_TABLE = (
    "it is a table of rocprofv3 that rocnb does not read.",
    "Open the folder that it is in.",
)
_RAW_TRACE = (
    "it is a raw thread trace, which only AMD's decoder reads.",
    "Open the ui_output folder beside it. If there is none, install librocprof-trace-decoder.so "
    "and run rocprofv3 --att again.",
)
_PACKED = "it is an archive, or packed with something other than gzip.", "Unpack it."
_LFS = Refusal(
    "it is a Git LFS pointer, not the file itself.", "Fetch that with `git lfs pull`.", "damaged"
)

_BY_NAME = {
    r".*\.(nsys-rep|qdrep|qdstrm)": _NSIGHT_SYSTEMS,
    r".*\.ncu-rep": _NSIGHT_COMPUTE,
    r".*\.att": _RAW_TRACE,
    r"(.*\.)?xplane\.(pb|riegeli)": _XPLANE,
    r".*\.(hatchet(_msgpack)?|chrome_trace)": _PROTON,
    r".*\.(pftrace|perfetto-trace|perfetto)|perfetto-trace.*\.proto": _PERFETTO,
    r".*\.(json|csv|db|rpd)\.(zst|xz|bz2|lz4)": _PACKED,
}
_PROTON_TREE = re.compile(rb'\[\s*\{\s*"(children|frame)"\s*:.*"metrics"', re.DOTALL)
_CAPTURE_NAME = re.compile(rb"_results\.(json|db)|trace\.(json|csv)|pmc_perf\.csv")
_CAPTURE_KEY = re.compile(rb"traceEvents|rocprofiler-sdk-tool|Kernel_?Name")
_TAR = slice(257, 262)


def pointer(clues: Clues) -> Refusal | None:
    return _LFS if clues.start.startswith(b"version https://git-lfs") else None


def recognise(clues: Clues) -> Refusal | None:
    """For a file that no reader claims."""
    found = by_name(files.plain_name(clues.path)) or _by_contents(clues)
    return Refusal(*found, "unread") if found else None


def by_name(name: str) -> tuple[str, str] | None:
    return next((why for pattern, why in _BY_NAME.items() if re.fullmatch(pattern, name)), None)


def wrapped(clues: Clues, cause: str, remedy: str) -> Refusal:
    """For an archive, or text in a wide encoding, which may or may not hold a capture."""
    start = clues.start
    has_one = _CAPTURE_NAME.search(start) or _CAPTURE_KEY.search(start.replace(b"\0", b""))
    return Refusal(cause, remedy, "damaged" if has_one else "unknown")


def _by_contents(clues: Clues) -> tuple[str, str] | None:
    start, tables, header = clues.start, set(clues.tables), clues.header
    text = start.lstrip()
    if start.startswith(b"NVIDIA Tegra Profiler") or any(
        name.startswith(("CUPTI_ACTIVITY_KIND", "TARGET_INFO_")) for name in tables
    ):
        return _NSIGHT_SYSTEMS
    if tables & {"KERN", "OPS", "HIP", "HSA"}:
        return _V1_DATABASE
    if start.startswith(b"NVR\0"):
        return _NSIGHT_COMPUTE
    if _PROTON_TREE.match(text):
        return _PROTON
    if re.match(rb'\[\s*\{[^\[\]]*"ph"\s*:', text):
        return _CHROME
    if start[_TAR] == b"ustar" and _CAPTURE_NAME.search(start):
        return _PACKED
    if header and header.has("Start_Timestamp", "End_Timestamp"):
        return _OTHER_TABLE
    if _is_protobuf_list(start):
        # An XPlane's first fields are its id and its name.
        return (
            _XPLANE if re.search(rb"\x12.(/host:|/device:)", start[:32], re.DOTALL) else _PERFETTO
        )
    return None


def _is_protobuf_list(start: bytes) -> bool:
    """Whether it is binary, and a series of messages in field 1."""
    at = 0
    while at < len(start):
        if not (length := re.match(rb"\n([\x80-\xff]{0,4}[\0-\x7f])", start[at : at + 6])):
            return False
        at += length.end() + sum((byte & 127) << 7 * n for n, byte in enumerate(length[1]))
    return bool(re.search(rb"[\0-\x08]", start[:256]))
