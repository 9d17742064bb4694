"""Finds the source line of a branch that parts a wave's lanes.

clang merges the tests of a switch, or of a chain of ifs, and leaves them with no line or that of
the code before. The arms keep their lines, and the source shows which statement they belong to.
"""

import itertools
import re
from collections import Counter

import pandas as pd

from rocnb.analysis.findings.kernel.subject import Place, Subject
from rocnb.analysis.flow.origins import branch_on
from rocnb.analysis.sampling.code import graph_at
from rocnb.analysis.source import source_lines
from rocnb.capture.frames import Frame, is_library, parse_frames

_BRANCHES = re.compile(r"\b(if|else|switch|case|for|while)\b|\?|&&|\|\|")
_CHOOSES = re.compile(r"\b(if|switch)\b")
_LABEL = re.compile(r"\s*(case\b|default\b)")


def placed_branch(kernel: Subject, losses: dict[int, float]) -> tuple[int, Place | None]:
    """Of these comparisons, the costliest one's branch, and its place if its own line is wrong."""
    assert kernel.launch
    first, graph = graph_at(kernel.capture, kernel.launch.first)
    costs: dict[int, float] = {}
    comparisons = {}
    for comparison, cost in losses.items():
        # The comparison may have been merged into an earlier line, or the branch have no line.
        branch = branch_on(graph, comparison - first)
        rows = [comparison] if branch is None else [first + branch, comparison]
        row = next((one for one in rows if pd.notna(kernel.code["line"][one])), rows[0])
        costs[row], comparisons[row] = costs.get(row, 0) + cost, comparison
    row = kernel.costliest(pd.Series(costs))
    own, *callers = _frames(kernel, row) or [("", None)]
    if own[1] and _BRANCHES.search(next(iter(_text_up_from(kernel, own)), "if")):
        return row, None
    sides = kernel.launch.behaviour.parted_by(comparisons[row] - first)
    chains = [_frames(kernel, first + at)[::-1] for side in sides for at in side]
    found = (_statement(kernel, arm) for arm in _arms(chains, len(callers)) if arm != own)
    return row, next(filter(None, found), None)


def _arms(chains: list[list[Frame]], own_depth: int) -> list[Frame]:
    """Their lines in the outermost function in which they differ, the commonest first."""
    depths = [
        Counter(frame for frame in level if frame and frame[1])
        for level in itertools.zip_longest(*chains)
    ][own_depth:]
    arms = next((one for one in depths if len(one) > 1), next(iter(depths), Counter()))
    return [arm for arm, _ in arms.most_common()]


def _frames(kernel: Subject, row: int) -> list[Frame]:
    """Those in the user's own code, innermost first."""
    chain = kernel.code["frames"][row]
    frames = [] if pd.isna(chain) else parse_frames(chain)
    installed = kernel.capture.metadata.installed
    return [frame for frame in frames if not is_library(frame[0], installed)]


def _text_up_from(kernel: Subject, frame: Frame) -> list[str]:
    lines = source_lines(kernel.capture).get(frame[0], [])
    return lines[: frame[1]][::-1] if frame[1] and frame[1] <= len(lines) else []


def _statement(kernel: Subject, arm: Frame) -> Place | None:
    """The nearest `if` or `switch` that holds a line, as its indentation shows."""
    depth, in_case = None, False
    for up, text in enumerate(_text_up_from(kernel, arm)):
        code = text.partition("//")[0]
        indent = len(code) - len(code.lstrip())
        if not code.strip() or code.lstrip()[0] == "#" or (depth is not None and indent >= depth):
            continue
        in_case = in_case or bool(_LABEL.match(code))
        if (chosen := _CHOOSES.search(code)) and (chosen[1] == "switch" or not in_case):
            return arm[0], (arm[1] or 0) - up
        # A label may stand level with its switch, and an else does with its if.
        depth = indent + (in_case or "else" in code)
    return None
