"""PyTorch's traces, from AMD and NVIDIA GPUs."""

import re

from rocnb.formats.format import Claim, Clues, Format, Reader
from rocnb.formats.kineto.graphs import beside_a_run
from rocnb.formats.kineto.trace import number_gpus, read

_KEYS = re.compile(rb'"traceEvents"\s*:\s*\[|"deviceProperties"\s*:|"distributedInfo"\s*:')


def _claim(clues: Clues) -> Claim | None:
    return Claim() if _KEYS.search(clues.json) or "traceEvents" in clues.keys else None


_READER = Reader(
    "PyTorch",
    _claim,
    lambda part: read(part.path),
    finish=number_gpus,
    hides=beside_a_run,
    names=r".*(\.trace|rank.?\d+)\.json",
)
FORMATS = [Format("kineto", _READER)]
