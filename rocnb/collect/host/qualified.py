"""Names such as `Model.forward` for Python 3.10, whose code objects know only `forward`."""

import ast
import functools
import warnings
from collections.abc import Callable
from typing import Any

from rocnb.collect.decode.sources import read_sources

# For each bare name: the first line, the last line and the qualified name, outermost first.
Scopes = dict[str, list[tuple[int, int, str]]]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_UNNAMED = {
    ast.Lambda: "<lambda>",
    ast.GeneratorExp: "<genexpr>",
    ast.ListComp: "<listcomp>",
    ast.SetComp: "<setcomp>",
    ast.DictComp: "<dictcomp>",
}


def qualifier() -> Callable[[str, str, int], str]:
    """Gives a function's full name from its recorded name, its file and any of its lines.

    The collector puts a dot before a bare name. It stays bare if its source cannot be read.
    """

    @functools.cache
    def scopes_in(file: str) -> Scopes:
        return _scopes("".join(source.text for source in read_sources([file]).values()))

    def qualified(recorded: str, file: str, line: int) -> str:
        if not recorded.startswith("."):
            return recorded
        bare = recorded[1:]
        scopes = reversed(scopes_in(file).get(bare, []))
        return next((name for first, last, name in scopes if first <= line <= last), bare)

    return qualified


@functools.lru_cache(maxsize=256)
def _scopes(source: str) -> Scopes:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave them when it compiled this
            waiting: list[tuple[Any, str]] = [(ast.parse(source), "")]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    scopes: Scopes = {}
    for node, prefix in waiting:
        if type(node) in (ast.ClassDef, *_FUNCTIONS, *_UNNAMED):
            name = _UNNAMED.get(type(node)) or node.name
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            scopes.setdefault(name, []).append((first, node.end_lineno, prefix + name))
            prefix += name + (".<locals>." if isinstance(node, _FUNCTIONS) else ".")
        waiting += [(child, prefix) for child in ast.iter_child_nodes(node)]
    return scopes
