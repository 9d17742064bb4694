"""rocpd, the SQLite database that rocprofv3 writes by default."""

from rocnb.formats.format import Claim, Clues, Format, Reader, Writer
from rocnb.formats.rocpd.reader import DISPATCHES, EXPORTED, read
from rocnb.formats.rocpd.writer import write
from rocnb.formats.rocprofv3 import run_of


def _claim(clues: Clues) -> Claim | None:
    if not any(name.startswith(DISPATCHES) for name in clues.tables):
        return None
    is_export = DISPATCHES + EXPORTED in clues.tables
    # Schema 4, which is not read, must not hide the same run's CSV files.
    is_newer = any(name.startswith("rocpd_timestamp") for name in clues.tables)
    return Claim(
        run=run_of(clues.path), rank=4 if is_newer else 2, remoteness=2 if is_export else 0
    )


FORMATS = [
    Format(
        "rocpd",
        Reader(
            "rocprofv3", _claim, lambda part: read(part.path), names=r"(.*_)?(\d+|out)_results\.db"
        ),
        Writer("rocpd", write, (".rocpd", "_results.db", ".rocpd.db")),
    )
]
