"""The rank of each event in a trace that TraceLens or SGLang merged."""

import re
from collections import defaultdict
from collections.abc import Container
from typing import Any

from rocnb.formats.kineto.events import Event

_LABEL = re.compile(r"\[((?:[A-Z]{2}\d+-?)+)\] (.*)")


def split_ranks(events: list[Event], read: Container[str | None]) -> dict[int, list[Event]]:
    """Empty for the trace of one process. `read` has the categories that matter."""
    return _by_label(events) or _by_argument(events, read)


def _by_argument(events: list[Event], read: Container[str | None]) -> dict[int, list[Event]]:
    ranks: defaultdict[Any, list[Event]] = defaultdict(list)
    for event in events:
        if event.args.rank is not None:
            ranks[event.args.rank].append(event)
        elif event.ph == "X" and event.cat in read:
            return {}  # only a merged trace has a rank on every event
    working = [rank for rank, own in ranks.items() if any(event.cat in read for event in own)]
    return {rank: ranks[rank] for rank in sorted(working)}


def _by_label(events: list[Event]) -> dict[int, list[Event]]:
    """SGLang puts a label such as [TP01-DP00] before each pid. The pids become numbers again."""
    if not events or not _LABEL.fullmatch(str(events[-1].pid)):
        return {}
    found = {pid: _LABEL.fullmatch(str(pid)) for pid in {event.pid for event in events}}
    labelled: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        if match := found[event.pid]:
            event.pid = int(match[2]) if match[2].isdecimal() else match[2]
            labelled[match[1]].append(event)
        elif event.ph == "X":
            return {}
    places = {
        label: {axis: int(n) for axis, n in re.findall(r"([A-Z]{2})(\d+)", label)}
        for label in labelled
    }
    ranks = [place.get("TP", 0) for place in places.values()]
    if len(set(ranks)) == len(ranks):
        return dict(sorted(zip(ranks, labelled.values(), strict=True)))
    order = sorted(places, key=lambda x: [places[x].get(a, 0) for a in ("DP", "PP", "TP", "EP")])
    return {rank: labelled[label] for rank, label in enumerate(order)}
