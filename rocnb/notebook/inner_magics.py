"""Keeps a cell's lines under `%%time`, `%%timeit` or `%%capture`, which compile it as a string."""

import ast
import functools
import itertools
import linecache
from collections.abc import Callable
from typing import Any

_MARK = "rocnb_line_kept"


def run_inner_magic(shell: Any, filename: str, first_line: int, text: str) -> Any:
    """`text` starts with a cell magic, and stands from `first_line` in the cell `filename`."""
    lines = text.splitlines(keepends=True)
    above = list(itertools.takewhile(lambda line: line[:2] == "%%" or line.isspace(), lines))
    name, _, arguments = lines[0][2:].rstrip().partition(" ")
    # Only when asked, since the magic may take another language.
    code = functools.partial(shell.transform_cell, "".join(lines[len(above) :]))
    compiler = shell.compile
    shell.compile = _InCell(compiler, filename, first_line + len(above), code, above)
    try:
        return shell.run_cell_magic(name, arguments, "".join(lines[1:]))
    finally:
        shell.compile = compiler


class _InCell:
    """IPython's compiler, except that `code` gets the cell's name and line numbers."""

    def __init__(
        self, compiler: Any, file: str, line: int, code: Callable[[], str], above: list[str]
    ) -> None:
        self._compiler, self._file, self._line, self._code = compiler, file, line, code
        self._shown = [f"# {magic}" if magic.strip() else magic for magic in above]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiler, name)

    def ast_parse(self, source: str, *arguments: Any, **keywords: Any) -> Any:
        tree = self._compiler.ast_parse(source, *arguments, **keywords)
        if source == self._code():
            for node in ast.walk(ast.increment_lineno(tree, self._line - 1)):
                if isinstance(node, ast.stmt | ast.expr):
                    setattr(node, _MARK, True)
            match linecache.cache.get(self._file):
                case (_, None, lines, _):
                    kept = self._line - len(self._shown) - 1
                    lines[kept:] = self._shown + source.splitlines(keepends=True)
        return tree

    def __call__(self, source: Any, filename: str, *arguments: Any, **keywords: Any) -> Any:
        nodes = list(ast.walk(source)) if isinstance(source, ast.AST) else []
        if not any(hasattr(node, _MARK) for node in nodes):
            return self._compiler(source, filename, *arguments, **keywords)
        for node in nodes if filename.startswith("<magic-timeit") else ():
            # The loop around the code belongs to the magic's line.
            if isinstance(node, ast.stmt | ast.expr) and not hasattr(node, _MARK):
                node.lineno = node.end_lineno = self._line - len(self._shown)
                node.col_offset = node.end_col_offset = 0
        return self._compiler(source, self._file, *arguments, **keywords)
