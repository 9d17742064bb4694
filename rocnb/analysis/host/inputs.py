"""When the host was fetching its input, from what, and with how many workers."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import cached, integers, matching, rows_by
from rocnb.analysis.host.events import events
from rocnb.analysis.source import source_line, source_lines
from rocnb.capture import Capture

_FETCHES = re.compile(r"^\s*(?:async )?for .+ in |\bnext\(")
_ONLY_ITERATES = re.compile(r"^\s*for .+ in (?:(?:enumerate|tqdm|iter)\()*[\w.]+\)*:\s*(?:#|$)")
_LOOP = re.compile(r"^\s*(?:async )?for .+ in (?!range\()([^#]*)")
# A result that is thrown away is no input.
_RECEIVES = re.compile(
    r"^[^#]*\.get\(\s*(?:\)|True|block|timeout)|^[^#]*[=(,][^#]*\.result\(|^[^#]*iter\([\w.]+\.get,"
)
_WORKERS = re.compile(r"\bnum_workers\s*=\s*(\d{1,4})\s*[,)]")


class Inputs(NamedTuple):
    """For each raw host line: as the sampler saw, and as the source says."""

    fetching: NDArray[np.bool_]
    from_loader: NDArray[np.bool_]  # PyTorch's DataLoader, and no other iterator
    workers: NDArray[np.int64]  # -1 where unknown
    from_queue: NDArray[np.bool_]  # blocked for an item that another thread or process makes


@cached
def loader_ranges(capture: Capture) -> NDArray[np.bool_]:
    """The raw markers that PyTorch puts round each fetch from a DataLoader."""
    return matching(capture["markers"]["name"], r"enumerate\(DataLoader\)")


@cached
def sample_inputs(capture: Capture) -> Inputs:
    raw, sites = capture["host_lines"], events(capture).sites
    fetching, from_loader = (matching(raw["input"], name) for name in (".", "DataLoader"))
    seen = Inputs(fetching, from_loader, integers(raw["workers"]).copy(), fetching & False)
    blocked, at_gil = (matching(raw["state"], name) for name in ("lock|blocked", "gil"))
    launching = [sites.places[one] for one in np.unique(sites.lines[: len(capture["dispatches"])])]
    for place, rows in rows_by(sites.lines[-1 - len(raw) : -1]).items():
        file, line = sites.places[place]
        text = source_line(capture, file, line)
        if _FETCHES.search(text) and re.search("(?i)loader", text.partition("#")[0]):
            seen.fetching[rows] = seen.from_loader[rows] = True
            if count := _WORKERS.search(text):
                seen.workers[rows] = int(count[1])
        elif _RECEIVES.search(text) and blocked[rows].any():
            seen.from_queue[rows] = (blocked | at_gil)[rows] & ~seen.from_loader[rows]
            seen.fetching[rows] |= seen.from_queue[rows]
        elif _ONLY_ITERATES.search(text):
            seen.fetching[rows] = True
        elif file and (seen.fetching[rows] & ~seen.from_loader[rows]).any():
            # A generator that drives the GPU, as one that streams tokens does, is no input.
            around = [lines for lines in _functions(capture, file) if line in lines]
            if around and any(own == file and at in around[-1] for own, at in launching):
                seen.fetching[rows] = seen.from_loader[rows]
    return seen


def fetching_loop(capture: Capture, file: str | None, line: int | None) -> int | None:
    """The `for` round a line that takes from a loader: by its name, or as the only one that may."""
    loops, depth = {}, 1 << 30
    for number in range(line or 0, 0, -1):
        text = source_line(capture, file, number)
        if not text.partition("#")[0].strip() or (own := len(text) - len(text.lstrip())) >= depth:
            continue
        if loop := _LOOP.match(text):
            loops[number] = loop[1]
        if not (depth := own) or re.match(r"\s*(?:async )?def ", text):
            break
    named = [number for number, source in loops.items() if "loader" in source.lower()]
    return next(iter(named or (loops if len(loops) == 1 else ())), None)


@cached
def _parsed(capture: Capture) -> dict[str, list[range]]:
    return {}


def _functions(capture: Capture, file: str) -> list[range]:
    """The lines of each function in a kept file, outermost first."""
    known = _parsed(capture)
    if file not in known:
        known[file] = list(_definitions("\n".join(source_lines(capture).get(file, []))))
    return known[file]


def _definitions(text: str) -> Iterator[range]:
    try:
        tree = ast.parse(text) if "yield" in text or "__" in text else ast.Module([], [])
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield range(node.lineno, (node.end_lineno or node.lineno) + 1)
