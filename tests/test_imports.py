"""No files import each other in a circle, even inside a function or for types alone."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "rocnb"


def import_graph(package):
    """For each module, the package's own modules that it imports."""
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in (*package.rglob("*.py"), *package.rglob("*.pyi"))
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                for alias in node.names:
                    module = f"{node.module}.{alias.name}"
                    yield module if module in modules else node.module

    return {name: modules.keys() & set(imported(path)) for name, path in modules.items()}


def test_no_files_import_each_other():
    graph = import_graph(PACKAGE)
    assert "rocnb.job" in graph["rocnb.api"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_is_noticed(tmp_path):
    (tmp_path / "__init__.py").write_text(f"from {tmp_path.name} import low")
    (tmp_path / "low.py").write_text(f"def later():\n    import {tmp_path.name}")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(tmp_path)).prepare()
