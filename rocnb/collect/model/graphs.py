"""The graphs that a process captured and replayed."""

import itertools

import numpy as np
import pandas as pd

from rocnb.capture import Capture, conform
from rocnb.capture.columns import integers
from rocnb.collect.decode.recording import Recording
from rocnb.collect.model.origins import Origins
from rocnb.pytorch.graphs import Graph, Replay, as_nodes, with_replays

_MOST_REMEMBERED = 4096
# By the runtime's handle, for this process's later profiles. A replay must still fit its graph.
_remembered: dict[int, Graph] = {}


def with_graphs(
    capture: Capture, recording: Recording, origins: Origins | None, *, remember: bool
) -> Capture:
    runnable = _remembered if remember else {}
    captured: dict[int, Graph | None] = {}
    replays: dict[int, Replay] = {}
    launches = _Launches(capture, recording, origins) if "captured_launches" in recording else None
    began = None
    for event in recording.rows("graph_events"):
        kind, call, handle = event["kind"], event["correlation_id"], event["runnable"]
        if kind == "begin":
            began = call
        elif kind == "end":
            captured[event["graph"]] = launches.between(began, call) if launches and began else None
            began = None
        elif kind == "instantiate":
            runnable.pop(handle, None)
            if graph := captured.get(event["graph"]):
                runnable[handle] = graph
        else:
            replays[call] = Replay(graph=runnable.get(handle))
    for handle in list(itertools.islice(runnable, max(len(runnable) - _MOST_REMEMBERED, 0))):
        del runnable[handle]
    calls = capture.arrays["dispatches"]["correlation_id"]
    in_graph = pd.arrays.BooleanArray(np.isin(integers(calls), list(replays)), pd.isna(calls))
    capture = capture.assign("dispatches", graph=in_graph)
    known = {call: replay for call, replay in replays.items() if replay.graph}
    graphs = dict.fromkeys(replay.graph for replay in known.values() if replay.graph)
    return with_replays(capture, list(graphs), known)


class _Launches:
    """Those that were made while a graph was being captured."""

    def __init__(self, capture: Capture, recording: Recording, origins: Origins | None) -> None:
        table = "captured_launches"
        columns = recording.columns(table, like="dispatches")
        self._nodes = as_nodes(columns | (origins.of(table) if origins else {}))
        self._calls = conform(
            "operator_calls", {**origins.calls_of(table), "process": 0} if origins else {}
        )
        self._modules = capture["modules"]
        self._records = recording.raw(table)
        self._names = np.asarray(recording.columns(table, like="symbols")["name"], object)
        # Another stream may run work of its own meanwhile.
        self._ran = np.isin(
            self._records["correlation_id"], capture["dispatches"]["correlation_id"].dropna()
        )

    def between(self, first: int, last: int) -> Graph | None:
        calls = self._records["correlation_id"]
        rows = np.flatnonzero((calls > first) & (calls < last) & ~self._ran)
        nodes = self._nodes.iloc[rows]
        own = self._calls[self._calls["operator_call"].isin(nodes["operator_call"].dropna())]
        names = [None if pd.isna(name) else name for name in self._names[rows]]
        sizes = self._records["work_items"][rows]
        return Graph(nodes, names, sizes, own, self._modules) if len(rows) else None
