"""`--rerun`: a cell runs as usual, and then once more for each further pass."""

from collections.abc import Callable

from rocnb.capture import Capture
from rocnb.collect.decode.passes import with_counters_of
from rocnb.collect.runners.in_process import InProcessRun
from rocnb.collect.runners.passes import announce, repeated_passes
from rocnb.collect.runners.protocol import Deliver
from rocnb.devices.arming import current_device
from rocnb.options import Options
from rocnb.progress import Progress


class RepeatedRun:
    """`again` runs the cell once more, and `failed` says whether its first run raised."""

    def __init__(
        self,
        options: Options,
        progress: Progress,
        deliver: Deliver,
        again: Callable[[], object],
        failed: Callable[[], bool],
    ) -> None:
        self._deliver, self._again, self._failed = deliver, again, failed
        self._captures: list[Capture] = []
        self._runs = [
            InProcessRun(each.options, progress, self._captures.append, each)
            for each in repeated_passes(options, current_device())
        ]

    def start(self) -> None:
        for run in self._runs:
            run.check()
        self._start(1)

    def close(self) -> None:
        self._runs[0].close()

    def finish(self) -> None:
        try:
            self._runs[0].finish()
            if self._failed() or not self._captures:
                return
            for number in range(2, len(self._runs) + 1):
                self._start(number)
                try:
                    self._again()
                finally:
                    self._runs[number - 1].finish()
        finally:
            if self._captures:
                self._deliver(self._folded())

    def _start(self, number: int) -> None:
        if len(self._runs) > 1:
            print(announce(number, len(self._runs)), flush=True)
        self._runs[number - 1].start()

    def _folded(self) -> Capture:
        first, *others = self._captures
        capture = with_counters_of(first, others)
        if len(self._captures) == len(self._runs):
            return capture
        return capture.with_notes(
            f"The cell stopped in run {len(self._captures)} of {len(self._runs)}, so counters "
            "are missing."
        )
