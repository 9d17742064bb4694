"""Notes which compiled kernel each of Triton's launches is, while a cell is profiled.

Triton's own launch hooks give neither the kernel nor the autotuner's choice, so two of its methods
are wrapped for as long as the profile runs.
"""

import array
import functools
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rocnb import _native
from rocnb.capture import Capture
from rocnb.collect.triton.compiled import with_compiled
from rocnb.options import Options
from rocnb.work import Work, declared

_FLOPS = re.compile(r"flops(\d*)")
_WIDTHS = {
    "": None,
    "4": "float4",
    "8": "float8",
    "16": "float16",
    "32": "float32",
    "64": "float64",
}


class TritonWatch:
    def __init__(self, options: Options) -> None:
        self._room = (options.memory_budget << 20) // 32  # the collector's own runs out first
        self._launches = array.array("q")  # the thread, time and kind of each
        self._kinds: dict[tuple[Any, Work | None], int] = {}
        self._last = threading.local()
        self._chosen: set[Any] = set()
        self._trials: list[tuple[int, int, int]] = []
        self._notes: dict[str, str] = {}
        self._waiting = {
            ("triton.compiler.compiler", "CompiledKernel", "launch_metadata"): self._launching,
            ("triton.runtime.autotuner", "Autotuner", "run"): self._tuning,
        }
        self._wrapped: list[tuple[Any, str, Any]] = []

    def start(self) -> None:
        self.find_spec()
        if self._waiting:
            sys.meta_path.insert(0, self)

    def find_spec(self, *_: object) -> None:
        """As a finder that finds nothing, this also meets a Triton that the cell imports."""
        for module, kind, method in list(self._waiting):
            owner = getattr(sys.modules.get(module), kind, None)
            if hasattr(owner, method) and (wrap := self._waiting.pop((module, kind, method), None)):
                original = getattr(owner, method)
                self._wrapped.append((owner, method, original))
                setattr(owner, method, functools.wraps(original)(wrap(original)))

    def stop(self) -> None:
        self._waiting.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        while self._wrapped:
            setattr(*self._wrapped.pop())

    def _launching(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def launch_metadata(kernel: Any, grid: Any, stream: Any, *arguments: Any) -> Any:
            result = original(kernel, grid, stream, *arguments)
            key = (kernel, self._work(kernel, grid, arguments))
            last = self._last
            if not hasattr(last, "thread"):
                last.thread = threading.get_native_id()
            last.time = _native.now_ns()
            if len(self._launches) < self._room:
                kind = self._kinds.setdefault(key, len(self._kinds))
                self._launches.extend((last.thread, last.time, kind))
            return result

        return launch_metadata

    def _tuning(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
            known, began = len(tuner.cache), _native.now_ns()
            kernel = original(tuner, *arguments, **keywords)
            if len(tuner.configs) > 1:
                self._chosen.add(kernel)
            # Its last launch was the winner's real one.
            if len(tuner.cache) > known and getattr(self._last, "time", 0) > began:
                self._trials.append((self._last.thread, began, self._last.time))
            return kernel

        return run

    def _work(self, kernel: Any, grid: Any, arguments: tuple[Any, ...]) -> Work | None:
        """By Proton's convention: "bytes", and "flops" with or without a width in bits."""
        function: Any = getattr(kernel.src, "fn", None)
        if getattr(function, "launch_metadata", None) is None:
            return None
        try:
            named = dict(zip(function.arg_names, arguments, strict=True))
            given = function.launch_metadata(grid, kernel.metadata, named)
            flops = {m[1]: float(given[m[0]]) for m in map(_FLOPS.fullmatch, given) if m}
            width = max(flops, key=flops.__getitem__, default="")
            moved = float(given["bytes"]) if "bytes" in given else None
            return declared(sum(flops.values()) if flops else None, moved, _WIDTHS.get(width))
        except Exception as error:  # without a profiler Triton never calls it, so it must not stop
            self._notes[kernel.name] = (
                f"`{kernel.name}` has no rates, because its launch_metadata failed with "
                f"{type(error).__name__}: {error}"
            )
            return None

    def add_to(self, capture: Capture) -> Capture:
        raw = capture["dispatches"]
        if not self._launches or raw.empty:
            return capture
        process = raw["process"].iloc[0]
        kinds = list(self._kinds)
        found = self._matched(capture, [kernel.name for kernel, _ in kinds])
        work = pd.DataFrame([work or Work() for _, work in kinds], columns=Work._fields)
        work = found.join(work.dropna(how="all"), on="kind", how="inner")
        first = found.drop_duplicates("symbol_id")
        kernels = {
            symbol: kinds[kind][0]
            for symbol, kind in zip(first["symbol_id"], first["kind"], strict=True)
        }
        trials = pd.DataFrame(self._trials, columns=["thread", "start_ns", "end_ns"])
        capture = capture.replace(
            launch_work=work[["dispatch_id", *Work._fields]].assign(process=process),
            trials=trials.assign(process=process),
        )
        return with_compiled(capture, kernels, self._chosen).with_notes(*self._notes.values())

    def _matched(self, capture: Capture, names: list[str]) -> pd.DataFrame:
        """Each noted launch is its thread's next dispatch of that name."""
        noted = pd.DataFrame(
            np.array(self._launches).reshape(-1, 3), columns=["thread", "launch_ns", "kind"]
        )
        noted = noted.sort_values("launch_ns", kind="stable").reset_index(names="number")
        raw, symbols = capture["dispatches"], capture["symbols"]
        # A launch that a graph captured comes back later, among others of its name.
        direct = raw.loc[
            ~raw["graph"].fillna(False), ["dispatch_id", "symbol_id", *noted.columns[1:3]]
        ]
        direct = direct.dropna().astype(np.int64).sort_values("launch_ns", kind="stable")
        found = pd.merge_asof(direct, noted, "launch_ns", by="thread").dropna().astype(np.int64)
        name_of = dict(zip(symbols["symbol_id"], symbols["name"], strict=True))
        same = found["symbol_id"].map(name_of).to_numpy() == np.array(names, object)[found["kind"]]
        return found.iloc[np.flatnonzero(same)].drop_duplicates("number")
