"""Plays a script of host steps against a GPU's queues, one event at a time, and records it."""

from collections import defaultdict

import pandas as pd

from rocnb.capture import Capture, Metadata

MS = 1_000_000
_CALL_NS, _LATENCY_NS, _GAP_NS = 3_000, 3_000, 1_000


class Script:
    """Times are in milliseconds. `line` is the line of "app.py" that takes the step."""

    def __init__(self, process=1):
        self.process, self.now = process, 0
        self.free = defaultdict(int)  # when each stream runs dry
        self.rows = defaultdict(list)
        self.names = {}

    def work(self, ms, line=None, **sample):
        end = self.now + round(ms * MS)
        for moment in range(self.now + MS // 2, end, MS) if line else ():
            seen = {"start_ns": moment - MS, "end_ns": moment, "compiling": False, **sample}
            self.rows["host_lines"].append(seen | self._place(line))
        self.now = end

    def launch(self, ms, name="k", line=None, stream=0, after=0, **columns):
        """Returns when it ends, which a later launch may wait for with `after`."""
        call = self._call("hipLaunchKernel", line, self.now + _CALL_NS)
        start = max(self.now + _LATENCY_NS, max(self.free[stream], after) + _GAP_NS)
        self.free[stream] = start + round(ms * MS)
        row = {"start_ns": start, "end_ns": self.free[stream], "launch_ns": call["start_ns"]}
        row |= {"symbol_id": self.names.setdefault(name, len(self.names)), "stream": stream}
        row |= {"correlation_id": call["correlation_id"], "dispatch_id": call["correlation_id"]}
        self.rows["dispatches"].append(row | self._place(line) | {"gpu": 0} | columns)
        return self.free[stream]

    def wait(self, line=None, until=None, operator=None):
        name = "hipDeviceSynchronize" if until is None else "hipEventSynchronize"
        until = max(self.free.values(), default=0) if until is None else until
        self._call(name, line, max(self.now, until) + _CALL_NS)["operator"] = operator

    def call(self, name, ms):
        self._call(name, None, self.now + round(ms * MS))

    def copy(self, ms, size, line=None, kind="host_to_device", pageable=True):
        start = max(self.now + _LATENCY_NS, self.free[0] + _GAP_NS)
        self.free[0] = start + round(ms * MS)
        call = self._call("hipMemcpyAsync", line, (self.free[0] if pageable else self.now) + 1000)
        row = {"start_ns": start, "end_ns": self.free[0], "bytes": size, "kind": kind}
        row |= {"correlation_id": call["correlation_id"], "pageable": pageable}
        self.rows["copies"].append(row | {"gpu": 0, "stream": 0})

    @property
    def total_ns(self):
        return max(self.now, *self.free.values())

    def capture(self, rank=None, origin="cell", **tables):
        own = {name: pd.DataFrame(rows) for name, rows in self.rows.items()}
        own["symbols"] = pd.DataFrame({"name": list(self.names), "symbol_id": self.names.values()})
        own |= {name: pd.DataFrame(columns) for name, columns in tables.items()}
        span = {"start_ns": 0, "end_ns": self.total_ns} if origin == "cell" else {}
        return Capture.build(
            Metadata(origin, vendor="amd", device="Made-up GPU", **span),
            processes={"process": [self.process], "rank": rank},
            **{
                name: table if name == "sources" else table.assign(process=self.process)
                for name, table in own.items()
            },
        )

    def _place(self, line):
        return {"thread": 1, "python_file": line and "app.py", "python_line": line}

    def _call(self, name, line, end):
        calls = self.rows["api_calls"]
        calls.append({"name": name, "start_ns": self.now, "end_ns": end, **self._place(line)})
        calls[-1]["correlation_id"], self.now = len(calls), end
        return calls[-1]
