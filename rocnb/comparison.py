"""`Comparison`: what changed between two profiles, and whether that is acceptable."""

import functools
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from rocnb.analysis.compare import runs
from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.compare.guard import Allowance, Limits, failures
from rocnb.analysis.compare.matching import Pairs
from rocnb.capture import Capture
from rocnb.capture.compat import user_copy
from rocnb.displayed import Displayed
from rocnb.errors import RegressionError
from rocnb.views.digest.plain import ROWS
from rocnb.views.wording.comparison import comparison_verdict
from rocnb.views.wording.findings import as_table

if TYPE_CHECKING:
    from rocnb.views.page import Page

_FINDING_COLUMNS = ["kind", "kernel", "message", "evidence", "gain_ns", "advice"]


class Run(Protocol):
    """What a comparison needs of a `Profile`."""

    @property
    def _whole(self) -> Capture: ...
    @property
    def name(self) -> str | None: ...


class Comparison(Displayed):
    """Two runs side by side. Its tables are plain DataFrames, described in docs/compare.md.

    Example:
        >>> change = rocnb.compare(before, after)
        >>> change.kernels
    """

    def __init__(self, before: Run, after: Run, pairs: Pairs | None = None) -> None:
        self.before, self.after = before, after
        self._changes = Changes(before._whole, after._whole, pairs)

    @property
    def elapsed(self) -> pd.DataFrame:
        """Elapsed time with no profiler, in both runs, and the parts that add up to it."""
        return user_copy(self._changes.elapsed)

    @property
    def gone(self) -> pd.DataFrame:
        """The findings of the run before that the run after no longer has."""
        return as_table(self._changes.gone)

    @property
    def new(self) -> pd.DataFrame:
        """The findings of the run after that the run before did not have."""
        return as_table(self._changes.new)

    @property
    def kernels(self) -> pd.DataFrame:
        """One row for each kernel, with its time and resources in both runs, and a verdict."""
        return user_copy(self._changes.kernels).reset_index(drop=True)

    @property
    def operators(self) -> pd.DataFrame:
        """Each operator and its shapes, in both runs, the largest change first."""
        return user_copy(self._changes.operators)

    @property
    def modules(self) -> pd.DataFrame:
        """Each module, in both runs, the largest change first."""
        return user_copy(self._changes.modules)

    @property
    def stalls(self) -> pd.DataFrame:
        """Each matched kernel's stall reasons, in both runs."""
        return user_copy(self._changes.stalls)

    @property
    def lines(self) -> pd.DataFrame:
        """The samples on each source line, in both runs."""
        return user_copy(self._changes.lines)

    @property
    def metrics(self) -> pd.DataFrame:
        """Each matched kernel's metrics in both runs, with what explains its time first."""
        return user_copy(self._changes.metrics)

    @property
    def findings(self) -> pd.DataFrame:
        """What explains the change, with advice."""
        return as_table(self._changes.findings)[_FINDING_COLUMNS]

    @property
    def totals(self) -> pd.DataFrame:
        """Kernel time, launches, copies and synchronisations, in both runs."""
        return user_copy(self._changes.totals)

    @property
    def differences(self) -> list[str]:
        """How the devices and settings differ."""
        return runs.differences(self.before._whole, self.after._whole)

    @property
    def verdict(self) -> str:
        """The line or two that lead the comparison."""
        return comparison_verdict(self._changes)

    @property
    def simulated(self) -> bool:
        """Whether either run came from a simulated device."""
        return any(run._whole.metadata.simulated for run in (self.before, self.after))

    def check(
        self,
        *,
        elapsed: str | None = None,
        slower: str | None = None,
        launches: Allowance = None,
        registers: Allowance = None,
        spills: Allowance = None,
        host_copies: Allowance = None,
    ) -> None:
        """Raise `RegressionError` if something grew by more than its limit, such as "5%" or 0.

        With no limits, elapsed time may grow by 20%, kernel time by 5%, and launches, spills and
        copies to the host not at all.
        It also raises if nothing matched, records were lost or the device differs.

        Args:
            elapsed: How much elapsed time may grow, such as "10%".
            slower: How much kernel time may grow, such as "5%".
            launches: How many more launches there may be, as a number or a percentage.
            registers: The same, for each matched kernel's VGPRs plus AGPRs.
            spills: The same, for spilled registers.
            host_copies: The same, for copies to the host.

        Example:
            >>> rocnb.compare("baseline.rocnb", p).check(slower="10%", spills=0)
        """
        __tracebackhide__ = True  # pytest then points at the caller
        limits = Limits.parse(
            elapsed=elapsed,
            slower=slower,
            launches=launches,
            registers=registers,
            spills=spills,
            host_copies=host_copies,
        )
        if reasons := failures(self._changes, limits):
            label = " (SIMULATED)" if self.simulated else ""
            sentences = self.view.sentences(reasons)
            listed = "".join(f"\n- {sentence}" for sentence in sentences)
            error = RegressionError(f"The comparison does not pass{label}:{listed}")
            error.reasons = tuple(sentences)
            raise error

    def to_dict(self, rows: int = ROWS) -> dict[str, Any]:
        """The verdict, findings, totals and top tables, as a few kilobytes of JSON's types.

        Args:
            rows: How many findings, and rows of each table, to give. `left_out` counts the rest.

        Example:
            >>> rocnb.compare(before, after).to_dict()["tables"]["kernels"][0]["verdict"]
        """
        from rocnb.views.digest.runs import comparison_digest

        names = self.before.name, self.after.name
        return comparison_digest(self._changes, self.view, names, rows)

    @functools.cached_property
    def view(self) -> "Page":
        from rocnb.views.sections.compare.page import comparison_page

        return comparison_page(self._changes, (self.before.name, self.after.name))
