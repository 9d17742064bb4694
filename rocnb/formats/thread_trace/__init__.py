"""Thread traces as rocprofv3 decodes them: a `ui_output_*` folder, or the stats CSV beside it."""

import re

from rocnb.capture import Capture
from rocnb.formats.format import Claim, Clues, Format, Part, Reader
from rocnb.formats.thread_trace.code import STATS_COLUMNS, read_code, read_stats
from rocnb.formats.thread_trace.tables import ORIGIN, as_capture
from rocnb.formats.thread_trace.waves import read_waves

_WAVE = re.compile(rb'"num_stitched"\s*:')


def _claim(clues: Clues) -> Claim | None:
    if clues.header and clues.header.has(*STATS_COLUMNS):
        return Claim("stats")
    # The same files for PC samples have a list as their header.
    is_code = "code" in clues.keys and bytes(clues.keys.get("header", b"")).startswith(b'"ISA')
    if is_code or _WAVE.search(clues.json):
        return Claim("code" if is_code else "wave", group=clues.path.parent)
    return None


def _read(part: Part) -> list[Capture]:
    tables = {claim.table: path for path, claim in part.files.items()}
    if "stats" in tables:
        return [as_capture(part.path, read_stats(part.path))]
    folder = part.path.parent
    code = read_code(tables.get("code", folder / "code.json"))
    return [as_capture(folder, code, read_waves(folder))]


FORMATS = [Format(ORIGIN, Reader("rocprofv3", _claim, _read, side_files=("occupancy.json",)))]
