"""`Comparison`: what changed between two profiles, and whether that is acceptable."""

import functools
from typing import TYPE_CHECKING

import pandas as pd

from rocnb.analysis.compare import runs
from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.compare.guard import Allowance, Limits, failures
from rocnb.analysis.compare.matching import Pairs
from rocnb.capture.compat import user_copy
from rocnb.errors import RegressionError
from rocnb.result import Displayed, Profile
from rocnb.views.wording.comparison import comparison_verdict
from rocnb.views.wording.findings import as_table

if TYPE_CHECKING:
    from rocnb.views.page import Page

_FINDING_COLUMNS = ["kind", "kernel", "message", "evidence", "gain_ns", "advice"]


class Comparison(Displayed):
    """Two runs side by side. Its tables are plain DataFrames, described in docs/compare.md."""

    def __init__(self, before: Profile, after: Profile, pairs: Pairs | None = None) -> None:
        self.before, self.after = before, after
        self._changes = Changes(before.capture, after.capture, pairs)

    @property
    def kernels(self) -> pd.DataFrame:
        return self._changes.kernels.reset_index(drop=True)

    @property
    def stalls(self) -> pd.DataFrame:
        return user_copy(self._changes.stalls)

    @property
    def lines(self) -> pd.DataFrame:
        return user_copy(self._changes.lines)

    @property
    def metrics(self) -> pd.DataFrame:
        return user_copy(self._changes.metrics)

    @property
    def findings(self) -> pd.DataFrame:
        return as_table(self._changes.findings)[_FINDING_COLUMNS]

    @property
    def totals(self) -> pd.DataFrame:
        return user_copy(self._changes.totals)

    @property
    def differences(self) -> list[str]:
        """How the devices and settings differ."""
        return runs.differences(self.before.capture, self.after.capture)

    @property
    def verdict(self) -> str:
        return comparison_verdict(self._changes)

    @property
    def simulated(self) -> bool:
        return self.before.simulated or self.after.simulated

    def check(
        self,
        *,
        slower: str | None = None,
        launches: Allowance = None,
        registers: Allowance = None,
        spills: Allowance = None,
        host_copies: Allowance = None,
    ) -> None:
        """Raise `RegressionError` if something grew by more than its limit, such as "5%" or 0.

        With no limits, time may grow by 5%, and launches, spills and copies to the host not at all.
        It also raises if nothing matched, records were lost or the device differs.
        """
        __tracebackhide__ = True  # pytest then points at the caller
        limits = Limits.parse(
            slower=slower,
            launches=launches,
            registers=registers,
            spills=spills,
            host_copies=host_copies,
        )
        if reasons := failures(self._changes, limits):
            label = " (SIMULATED)" if self.simulated else ""
            listed = "".join(f"\n- {sentence}" for sentence in self.view.sentences(reasons))
            raise RegressionError(f"The comparison does not pass{label}:{listed}")

    @functools.cached_property
    def view(self) -> "Page":
        from rocnb.views.sections.compare.page import comparison_page

        return comparison_page(self._changes, (self.before.name, self.after.name))
