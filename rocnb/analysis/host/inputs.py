"""When the host was fetching its input, from what, and with how many workers."""

import ast
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, cached
from rocnb.analysis.source import source_lines
from rocnb.capture import Capture

LOADER, ITERATOR = "DataLoader", "iterator"
_FETCHES = re.compile(r"^\s*(?:async )?for .+ in |\bnext\(")
_ONLY_ITERATES = re.compile(r"^\s*for .+ in (?:(?:enumerate|tqdm|iter)\()*[\w.]+\)*:\s*(?:#|$)")
_WORKERS = re.compile(r"\bnum_workers\s*=\s*(\d{1,4})\s*[,)]")
_LINE = ["python_file", "python_line"]


def loader_ranges(capture: Capture) -> NDArray[np.bool_]:
    """The raw markers that PyTorch puts round each fetch from a DataLoader."""
    names = capture["markers"]["name"].str
    return names.contains("enumerate(DataLoader)", regex=False, na=False).to_numpy(bool)


@cached
def sample_inputs(capture: Capture) -> pd.DataFrame:
    """`input` and `workers` for each raw host line: as the sampler saw, and as the source says."""
    raw = capture["host_lines"]
    seen = raw[[*_LINE, "input", "workers"]].astype({"input": STRING}).reset_index(drop=True)
    places: Any = seen.groupby(_LINE, observed=True).indices
    for (file, line), rows in places.items():
        text = "".join(source_lines(capture).get(file, [])[line - 1 : line])
        around = [lines for lines in _functions(capture, file) if line in lines]
        if _FETCHES.search(text) and re.search("(?i)loader", text.partition("#")[0]):
            seen.loc[rows, "input"] = LOADER
            if count := _WORKERS.search(text):
                seen.loc[rows, "workers"] = int(count[1])
        elif _ONLY_ITERATES.search(text):
            seen.loc[rows, "input"] = seen["input"].iloc[rows].fillna(ITERATOR)
        elif around and _launches_in(capture, file, around[-1]):
            # A generator that drives the GPU, as one that streams tokens does, is no input.
            seen.loc[rows, "input"] = seen["input"].iloc[rows].replace(ITERATOR, None)
    return seen[["input", "workers"]]


def _launches_in(capture: Capture, file: str, lines: range) -> bool:
    return any(line in lines for line in _launching_lines(capture).get(file, ()))


@cached
def _launching_lines(capture: Capture) -> dict[Any, list[int]]:
    places = capture["dispatches"][_LINE].drop_duplicates().dropna()
    return {file: own.tolist() for file, own in places.groupby(_LINE[0], observed=True)[_LINE[1]]}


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
