"""A tree of calls or of stack frames, in which equal children are one."""

import itertools
from collections import defaultdict
from typing import TypeVar

from rocnb.collect.host.symbols import Location

ROOT = -1
T = TypeVar("T")


class Tree:
    """Nodes are numbered from 0, each after its parent."""

    def __init__(self) -> None:
        self.parents: list[int] = []
        self.locations: list[Location] = []
        self._children: dict[tuple[int, Location], int] = {}
        self._of_function: dict[str, list[int]] = defaultdict(list)

    def child(self, parent: int, location: Location) -> int:
        node = self._children.setdefault((parent, location), len(self.parents))
        if node == len(self.parents):
            self.parents.append(parent)
            self.locations.append(location)
            self._of_function[location.function].append(node)
        return node

    def path(self, node: int) -> list[int]:
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def paths_to(self, function: str) -> list[list[int]]:
        return [self.path(node) for node in self._of_function.get(function, ())]


def shared_start(paths: list[list[T]]) -> list[T]:
    levels = itertools.takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))
    return [level[0] for level in levels]
