"""`calls` and `lock_waits`, from the collector's counts and from uftrace's."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.qualified import qualifier
from rocnb.collect.host.symbols import Location, Symbols
from rocnb.collect.host.tree import ROOT, Tree, shared_start

# A native function's parent (an earlier row, or -1), its location, its count and its time.
TracedCalls = Sequence[tuple[int, Location, int, int]]

_THREAD_ROOT = "start_thread"


@dataclass
class ThreadCalls:
    tree: Tree = field(default_factory=Tree)
    counts: Counter[int] = field(default_factory=Counter)
    times: Counter[int] = field(default_factory=Counter)

    def add(self, parent: int, location: Location, count: int, total_ns: int) -> int:
        node = self.tree.child(parent, location)
        self.counts[node] += count
        self.times[node] += total_ns
        return node


def thread_calls(
    recording: Recording, traced: dict[int, TracedCalls], symbols: Symbols
) -> dict[int, ThreadCalls]:
    rows = recording.rows("call_nodes")
    counts, times = Counter[int](), Counter[int]()
    for total in recording.rows("call_totals"):
        counts[total["node"]] += total["count"]
        times[total["node"]] += total["total_ns"]
    threads: dict[int, ThreadCalls] = defaultdict(ThreadCalls)
    started = {row["thread"] for row in rows if row["function"] == _THREAD_ROOT}
    for thread, functions in traced.items():
        own = threads[thread]
        nodes = {ROOT: own.tree.child(ROOT, Location(_THREAD_ROOT)) if thread in started else ROOT}
        for number, (parent, location, count, total_ns) in enumerate(functions):
            nodes[number] = own.add(nodes[parent], location, count, total_ns)

    # A hook knows its caller but not uftrace's stack, so its calls go under the deepest function
    # that every call of that caller has above it.
    @functools.cache
    def above(thread: int, caller: str) -> list[int]:
        return shared_start(threads[thread].tree.paths_to(caller))

    callers = symbols.locations(
        (row["file"], row["offset"]) for row in rows if row["thread"] in traced
    )
    nodes, qualified = {ROOT: ROOT}, qualifier()
    for number, row in enumerate(rows):
        parent = nodes[row["parent"]]
        if caller := callers.get((row["file"], row["offset"])):
            parent = [parent, *above(row["thread"], caller.function)][-1]
        is_python = row["line"] >= 0
        function = qualified(row["function"], row["file"], row["line"])
        location = Location(function, *((row["file"], row["line"]) if is_python else ()))
        nodes[number] = threads[row["thread"]].add(parent, location, counts[number], times[number])
    return threads


def call_columns(threads: dict[int, ThreadCalls]) -> dict[str, Any]:
    """Without the calls that began and ended in a pause."""
    rows: list[tuple[Any, ...]] = []
    for thread, own in threads.items():
        tree = own.tree
        kept = [bool(own.counts[node] or own.times[node]) for node in range(len(tree.parents))]
        for node in reversed(range(len(kept))):
            if kept[node] and tree.parents[node] != ROOT:
                kept[tree.parents[node]] = True
        ids: dict[int, int] = {}
        for node, (parent, location) in enumerate(zip(tree.parents, tree.locations, strict=True)):
            if kept[node]:
                ids[node] = len(rows)
                rows.append(
                    (
                        thread,
                        len(rows),
                        ids.get(parent),
                        *location,
                        own.counts[node],
                        own.times[node],
                    )
                )
    names = ("thread", "call_id", "parent_id", *Location._fields, "count", "total_ns")
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def lock_columns(recording: Recording, symbols: Symbols) -> dict[str, Any]:
    rows = recording.rows("contention")
    locations = symbols.locations((row["file"], row["offset"]) for row in rows)
    callers = [locations.get((row["file"], row["offset"]), (None, None, None)) for row in rows]
    kept = ("thread", "address", "function", "count", "wait_ns", "max_ns")
    variable = functools.cache(symbols.variable)
    return {
        **{name: [row[name] for row in rows] for name in kept},
        "lock": [variable(row["lock_file"], row["lock_offset"]) for row in rows],
        **{
            name: [caller[part] for caller in callers]
            for part, name in enumerate(("caller", "file", "line"))
        },
    }
