"""A profile of this kernel, with its line of progress and its result."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from rocnb.garbage import no_garbage_collection
from rocnb.job import Profiling
from rocnb.notebook.progress import ProgressLine
from rocnb.notebook.usage import as_usage_error
from rocnb.options import Options
from rocnb.progress import reporting_to

if TYPE_CHECKING:
    from rocnb.result import Profile


class ShownProfile:
    def __init__(
        self,
        options: Options,
        again: Callable[[], object] | None,
        cell_file: str,
        progress: ProgressLine,
        present: Callable[["Profile"], None],
    ) -> None:
        self._again, self._progress, self._present = again, progress, present
        self._presented = False
        with reporting_to(progress):
            self._profiling = Profiling(options, self._run_again if again else None, cell_file)
        self.close = self._profiling.close

    def start(self) -> None:
        self._progress.restart()
        with as_usage_error(), self._progress:
            self._profiling.__enter__()

    def finish(self, failed: bool) -> None:
        """Callers call it twice, since an interrupt can cut one call short."""
        self._progress.restart()
        # With --rerun, the user's code is still to run.
        with nullcontext() if self._profiling.options.rerun else no_garbage_collection():
            try:
                with as_usage_error(), self._progress:
                    self._profiling.finish(failed)
            finally:
                if self._profiling.profile.finished and not self._presented:
                    self._presented = True
                    self._present(self._profiling.profile)

    def _run_again(self) -> None:
        assert self._again
        self._progress.clear()
        self._again()
        self._progress.restart()
