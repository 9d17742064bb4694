"""The SQLite database that `rocprof-compute analyze` writes."""

from rocnb.formats.compute_db.reader import DISPATCHES, read
from rocnb.formats.compute_db.writer import write
from rocnb.formats.format import Claim, Clues, Format, Reader, Writer


def _claim(clues: Clues) -> Claim | None:
    return Claim(remoteness=3) if DISPATCHES in clues.tables else None


FORMATS = [
    Format(
        "rocprof-compute-db",
        Reader("rocprof-compute", _claim, lambda part: read(part.path)),
        Writer("db", write, (".db",)),
    )
]
