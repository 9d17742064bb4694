"""The paths of modules, as `named_modules()` gives them."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple


class Node(NamedTuple):
    parent: int  # an earlier row, or -1
    name: str | None  # its attribute, where that is known
    type: str | None


def module_paths(nodes: Sequence[Node], used: Collection[int]) -> list[str | None]:
    """The path of each node that is used or has a used one below it.

    A module with no attribute is named by its class. So is a model itself, whose name begins its
    children's paths only if there are several models.
    """
    kept = {row for row in used if row >= 0}
    for row in reversed(range(len(nodes))):
        if row in kept and nodes[row].parent >= 0:
            kept.add(nodes[row].parent)
    rows = sorted(kept)
    models = {nodes[row].parent for row in rows} & {row for row in rows if nodes[row].parent < 0}
    alike, seen = Counter(nodes[row] for row in rows), Counter[Node]()
    paths: list[str | None] = [None] * len(nodes)
    for row in rows:
        node = nodes[row]
        name = node.name or node.type or "?"
        if alike[node] > 1:
            name = f"{name}.{seen[node]}"
            seen[node] += 1
        bare = node.parent < 0 or models == {node.parent}
        paths[row] = name if bare else f"{paths[node.parent]}.{name}"
    # A loss may have the class, and so the name, of one of the model's own modules.
    taken = {paths[row] for row in rows if nodes[row].parent >= 0}
    return [
        f"({path})" if path and node.parent < 0 and path in taken else path
        for node, path in zip(nodes, paths, strict=True)
    ]


def module_table(nodes: Sequence[Node], paths: Sequence[str | None]) -> dict[str, Any]:
    """The raw table `modules`."""
    rows = [row for row, path in enumerate(paths) if path]
    return {
        "module": [paths[row] for row in rows],
        "parent": [paths[nodes[row].parent] if nodes[row].parent >= 0 else None for row in rows],
        "type": [nodes[row].type for row in rows],
    }
