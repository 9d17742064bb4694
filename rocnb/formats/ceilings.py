"""The measured ceilings that this user's cache folder keeps, in a file for each kind of GPU."""

import math
import os
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from rocnb.capture import Capture
from rocnb.capture.columns import cells
from rocnb.errors import FileError
from rocnb.formats.common import files
from rocnb.formats.common.writing.atomic import replacing


class Measured(NamedTuple):
    gpu: str
    compute_units: int  # a partition has its whole GPU's name
    rates: dict[str, float]  # as in `Metadata.peaks`


def _path(gpu: str, compute_units: int) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(
        cache, "rocnb", "ceilings", re.sub(r"\W+", "-", f"{gpu[:100]} {compute_units}") + ".json"
    )


def remember(measured: Measured) -> None:
    with replacing(_path(measured.gpu, measured.compute_units)) as draft:
        draft.write_bytes(msgspec.json.encode(measured.rates))


def with_remembered(capture: Capture) -> Capture:
    """Adds the ceilings of the capture's one kind of GPU, unless it has its own."""
    columns = (cells(capture.arrays["gpus"][column]) for column in ("name", "compute_units"))
    gpus = {own for own in zip(*columns, strict=True) if None not in own}
    if capture.metadata.peaks or capture.metadata.simulated or len(gpus) != 1:
        return capture
    [(name, units)] = gpus
    # HIP counts a Radeon's compute units in pairs.
    paths = [_path(name, units), *([_path(name, units // 2)] if "Radeon" in name else [])]
    for path in filter(os.path.isfile, paths):
        try:
            with files.reading(path):
                rates = files.decode_json(path, dict[str, float])
        except FileError:
            return capture.with_notes(
                "The remembered ceilings cannot be read, so peaks are the data sheet's. "
                "rocnb.measure_ceilings() renews them."
            )
        return capture.with_metadata(peaks={n: r for n, r in rates.items() if 0 < r < math.inf})
    return capture
