"""Times a sweep's configurations, in stages, since kernel times arrive only as a profile ends."""

import contextlib
import math
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from rocnb import _native
from rocnb.analysis.tuning.calls import with_kernel_times
from rocnb.analysis.tuning.ranking import Rank
from rocnb.analysis.tuning.results import NO_KERNEL, WARM_UP, ranks_of
from rocnb.capture import Capture
from rocnb.collect.runners.in_process import InProcessRun
from rocnb.collect.runners.passes import one_pass
from rocnb.devices.arming import current_device
from rocnb.devices.cache import cache_flusher
from rocnb.errors import RocnbError
from rocnb.options import Options
from rocnb.progress import Progress
from rocnb.tuning.plan import Plan
from rocnb.tuning.reference import Reference

_TIMING = Options(sample_hz=0)
_FIRST_ROUNDS = 12
_SETTLING_SECONDS = 0.025  # of calls that are not timed, while an idle GPU's clock rises
_STAGE_SECONDS = (0.1, 2.0)  # long beside the cost of a stage, and short enough to show progress
_LIMIT_SECONDS, _LIMIT_FOR_EACH = 1.0, 0.06
_CLEARLY_SLOWER_PERCENT = 3
_PROFILED_SECONDS, _MOST_PROFILED_CALLS = 0.05, 2000
_CALL = ["row", "round", "start_ns", "end_ns"]


class Measurement:
    def __init__(
        self,
        function: Callable[..., Any],
        plan: Plan,
        reference: Reference | None,
        flush: bool,
        progress: Progress,
    ) -> None:
        self._function, self._plan, self._reference = function, plan, reference
        self._flushes, self._progress = flush, progress
        self._device = current_device()
        self._flush: Callable[[], None] | None = None
        self._resources = contextlib.ExitStack()
        self._random = random.Random()  # the user's own sequence stays as it was
        self._timed: list[tuple[int, int, int, int]] = []
        self._round = 0
        self._stages: list[tuple[Capture, list[tuple[int, int, int, int]]]] = []
        self._calls: list[pd.DataFrame] = []
        self.errors: dict[int, str] = {}
        self.profiles: dict[int, Capture] = {}
        self.interrupted = False

    def run(self, time_limit: float | None, options: Options | None) -> None:
        """An interrupt ends it, and keeps what is done."""
        if _native.active():
            raise RocnbError(
                "A sweep records its own profiles, and one is already running.",
                "Call rocnb.sweep outside it, with profile={...} for its options.",
            )
        if options:
            InProcessRun(options, self._progress, lambda _: None).check()
        if untraced := self._device.why_untraced():
            raise untraced
        try:
            with self._resources:
                self._time(time_limit)
                for done, row in enumerate(rows := self._working() if options else []):
                    self._progress(f"Profiling {done + 1} of {len(rows)}: {self._plan.name(row)}")
                    self._profile(row, options or _TIMING)
        except KeyboardInterrupt:
            self.interrupted = True
            if not self._stages:
                raise

    @property
    def captures(self) -> list[Capture]:
        return [capture for capture, _ in self._stages]

    def calls(self) -> pd.DataFrame:
        """Each timed call of the configurations that work."""
        for capture, timed in self._stages[len(self._calls) :]:
            own = pd.DataFrame(timed, columns=_CALL, dtype="int64")
            own = own.assign(stage=len(self._calls), elapsed_ns=own["end_ns"] - own["start_ns"])
            self._calls.append(with_kernel_times(capture, own))
        calls = pd.concat(self._calls, ignore_index=True)
        launched = calls[~calls["row"].isin(self.errors)].groupby("row")["launches"].any()
        if launched.any():  # or it would win, by doing nothing
            self.errors |= dict.fromkeys(launched.index[~launched].tolist(), NO_KERNEL)
        return calls[~calls["row"].isin(self.errors)]

    def ranks(self) -> dict[int, Rank]:
        groups = [[row for row in own if row not in self.errors] for own in self._plan.groups]
        return ranks_of(self.calls(), groups)

    def _working(self) -> list[int]:
        return [row for row in range(len(self._plan.keywords)) if row not in self.errors]

    def _time(self, time_limit: float | None) -> None:
        with self._stage():
            self._warm_up()
            began, groups = time.monotonic(), self._plan.groups
            limit = time_limit or max(_LIMIT_SECONDS, _LIMIT_FOR_EACH * len(self._working()))
            for group in groups:
                # Only a limit that the user set may leave too few rounds for a verdict.
                share = time_limit / len(groups) if time_limit else math.inf
                self._take_turns(
                    group, _FIRST_ROUNDS, min(_STAGE_SECONDS[0], limit) / len(groups), share
                )
        while (left := began + limit - time.monotonic()) > _STAGE_SECONDS[0] / 2:
            ranks = self.ranks()
            contests = [own for own in (self._contest(one, ranks) for one in groups) if own[0]]
            if not contests:
                return
            wanted = sum(seconds for _, seconds in contests)
            length = min(max(wanted, _STAGE_SECONDS[0]), _STAGE_SECONDS[1], left)
            with self._stage():
                for rows, seconds in contests:
                    self._take_turns(rows, 1, length * seconds / wanted)

    def _contest(self, group: list[int], ranks: dict[int, Rank]) -> tuple[list[int], float]:
        """The rows of one size that go on, and about how many more seconds they need."""
        known = {row: ranks[row] for row in group if row in ranks}
        worst = max((rank.shortfall for rank in known.values()), default=0)
        if worst <= 1:
            return [], 0
        rows = [
            row
            for row, rank in known.items()
            if rank.shortfall > 1 or not rank.change_low_percent > _CLEARLY_SLOWER_PERCENT
        ]
        spent = sum(own.loc[own["row"].isin(rows), "elapsed_ns"].sum() for own in self._calls) / 1e9
        # An interval narrows with the root of the rounds. An early one is itself a guess.
        return rows, max(spent, 1e-3) * min(1.3 * worst**2 - 1, 8)

    @contextlib.contextmanager
    def _stage(self) -> Iterator[None]:
        timed = self._timed = list[tuple[int, int, int, int]]()
        with self._recording(_TIMING, lambda capture: self._stages.append((capture, timed))):
            yield

    @contextlib.contextmanager
    def _recording(self, options: Options, deliver: Callable[[Capture], None]) -> Iterator[None]:
        run = InProcessRun(options, self._progress, deliver)
        try:
            run.start()
            yield
        finally:
            run.finish()

    def _warm_up(self) -> None:
        """Compiles and checks each one. It is timed once too, in case of an interrupt."""
        rows = [row for group in self._plan.groups for row in group]
        for done, row in enumerate(rows):
            self._progress(f"Warming up {done + 1} of {len(rows)}: {self._plan.name(row)}")
            keywords = self._plan.keywords[row]
            expected = self._reference.expected(keywords) if self._reference else []
            with self._failing(row):
                output = self._function(**keywords)
                self._device.synchronise()
                if self._reference and (fault := self._reference.fault(output, expected)):
                    self.errors[row] = fault
                del output
            if self._flushes and not self._flush and row not in self.errors:
                self._flush = self._resources.enter_context(cache_flusher(self._device))
            self._call(row, WARM_UP)

    def _take_turns(
        self, rows: list[int], fewest: int, seconds: float, most_seconds: float = math.inf
    ) -> None:
        """At least `fewest` rounds and `seconds`, as far as `most_seconds` allows."""
        began, rounds = time.monotonic(), 0
        settled = began + min(_SETTLING_SECONDS, seconds / 4)
        while time.monotonic() < settled and (rows := [r for r in rows if r not in self.errors]):
            self._call(self._random.choice(rows), None)
        while rows := [row for row in rows if row not in self.errors]:
            self._progress(f"Timing {len(rows)} configurations, round {self._round + 1:,}")
            for row in self._random.sample(rows, len(rows)):
                self._call(row, self._round)
            self._round, rounds = self._round + 1, rounds + 1
            spent = time.monotonic() - began
            if spent >= most_seconds or (rounds >= fewest and spent >= seconds):
                return

    def _call(self, row: int, turn: int | None) -> None:
        """It starts on an idle GPU, so that neither its kernels nor its faults are another's."""
        if row in self.errors:
            return
        keywords = self._plan.keywords[row]
        with self._failing(row):
            self._flush_now()
            start = _native.now_ns()
            output = self._function(**keywords)
            if hasattr(output, "block_until_ready"):  # JAX may not have launched it yet
                output.block_until_ready()
            self._device.synchronise()
            if turn is not None:
                self._timed.append((row, turn, start, _native.now_ns()))

    def _flush_now(self) -> None:
        if self._flush:
            self._flush()
            self._device.synchronise()

    def _profile(self, row: int, options: Options) -> None:
        """In a run of its own, since sampling and counters would distort the times."""
        calls = self._calls[0] if self._calls else self.calls()
        each = calls.loc[calls["row"] == row, "elapsed_ns"].median() / 1e9
        repeats = min(math.ceil(_PROFILED_SECONDS / each), _MOST_PROFILED_CALLS) if each > 0 else 1
        repeats += len(one_pass(options, self._device).counter_sets) + 2

        def keep(capture: Capture) -> None:
            # Flushes leave gaps, for which the function is not to blame.
            self.profiles[row] = capture.with_metadata(has_timeline=not self._flush)

        with self._recording(options, keep), self._failing(row):
            for _ in range(repeats):
                if self._flush:
                    _native.pause()
                    self._flush_now()
                    _native.resume()
                self._function(**self._plan.keywords[row])

    @contextlib.contextmanager
    def _failing(self, row: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors[row] = f"{type(error).__name__}: {str(error).strip()}".removesuffix(": ")
            with contextlib.suppress(RocnbError):
                self._device.synchronise()
