"""Finds the function around a line of source, so that the rest of its file can be left out."""

import ast
import functools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

Span = tuple[int, int]  # the first line and the last

_C_TOKEN = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\\n])*" | '\\?[^\n]'
    | ^[ \t]*(?:\#|%%)[ \t]*(?P<directive>\w*)(?:\\\r?\n|[^\n])*
    | (?P<code>[{};()] | [^\s{};()/"']+)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# Their brackets do not make a function of a class or a variable.
_ATTRIBUTES = {"alignas", "__align__", "__attribute__", "__declspec", "decltype"}


class _Python(NamedTuple):
    strings: list[Span]  # those of several lines, which may hold a kernel
    functions: list[Span]
    statements: list[Span]


def smallest(spans: Sequence[Span], lines: Iterable[int]) -> dict[int, Span]:
    """For each line that is in any of the spans, the shortest of those."""
    shortest_last = sorted(spans, key=lambda span: span[0] - span[1])
    owner = np.full(max((last for _, last in spans), default=0) + 1, -1)
    for number, (first, last) in enumerate(shortest_last):
        owner[first : last + 1] = number
    return {n: shortest_last[owner[n]] for n in lines if 0 < n < len(owner) and owner[n] >= 0}


def spans_around(text: str, lines: Iterable[int], maybe_python: bool) -> set[Span]:
    """The function of each line. Outside any it is the statement, or else the line alone."""
    found = {line: (line, line) for line in lines}
    python = _python(text) if maybe_python else None
    if python is None:
        return set((found | smallest(_c_functions(text), found)).values())
    found |= smallest(python.statements, found) | smallest(python.functions, found)
    every = text.split("\n")
    for line, (first, last) in smallest(python.strings, found).items():
        kernels = _c_functions("\n".join(every[first - 1 : last]))
        own = smallest([(a + first - 1, b + first - 1) for a, b in kernels], [line])
        found[line] = own.get(line, found[line])
    return set(found.values())


@functools.lru_cache(maxsize=32)
def _python(text: str) -> _Python | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave them when it compiled this
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # A `%%hip` cell is HIP. In other text, a dictionary's braces must not pass for a function.
        return None if "__global__" in text or "__device__" in text else _Python([], [], [])
    found = _Python([], [], [])
    for node in ast.walk(tree):
        if not isinstance(node, ast.stmt | ast.Lambda | ast.Constant):
            continue
        span = node.lineno, node.end_lineno or node.lineno
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found.functions.append((min(n.lineno for n in [node, *node.decorator_list]), span[1]))
        elif isinstance(node, ast.Constant):
            found.strings.extend([span] if span[1] > span[0] else [])
        elif _is_profiled_block(node):
            found.functions.extend([span] if node.col_offset == 0 else [])
        elif isinstance(node, ast.Lambda) or not {"body", "cases"} & set(node._fields):
            found.statements.append(span)
    return found


def _is_profiled_block(node: ast.AST) -> bool:
    """`with rocnb.profile():` at the top of a cell or a script stands for a profiled cell."""
    return isinstance(node, ast.With) and any(
        ast.unparse(item.context_expr).startswith("rocnb.profile(") for item in node.items
    )


@functools.lru_cache(maxsize=32)
def _c_functions(text: str) -> list[Span]:
    """The definitions in C, C++, HIP or CUDA, each from the first word of its head."""
    newlines = [match.start() for match in re.finditer("\n", text)]
    return [(a, b) for a, b in (np.searchsorted(newlines, list(_c_bodies(text))) + 1).tolist()]


def _c_bodies(text: str) -> Iterator[tuple[int, int]]:
    depth = brackets = 0  # `depth` counts braces inside a function only
    head, has_arguments, previous = None, False, ""
    at_if: list[tuple[int, int]] = []
    for token in _C_TOKEN.finditer(text):
        word, directive = token["code"], token["directive"] or ""
        # Each branch of an #if may open the same brace.
        if directive.startswith("if"):
            at_if.append((depth, brackets))
        elif at_if and directive.startswith("el"):
            depth, brackets = at_if[-1]
        elif at_if and directive == "endif":
            at_if.pop()
        if word is None:
            continue
        head = token.start() if head is None else head
        if depth:
            depth += (word == "{") - (word == "}")
            if not depth:
                yield head, token.start()
                head, has_arguments = None, False
        elif word in "()":
            has_arguments |= word == "(" and not brackets and previous not in _ATTRIBUTES
            brackets = max(brackets + (1 if word == "(" else -1), 0)
        elif word == "{" and has_arguments and not brackets:
            depth = 1
        elif not brackets and word in "{};":
            head, has_arguments = None, False
        previous = word
