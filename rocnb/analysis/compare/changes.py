"""Everything that a comparison works out, each part once and when it is first asked for."""

from functools import cached_property

import pandas as pd

from rocnb.analysis.compare.breakdowns import metric_changes, stall_changes
from rocnb.analysis.compare.findings import findings, gone
from rocnb.analysis.compare.kernels import Total, kernel_changes, total_change
from rocnb.analysis.compare.lines import line_changes
from rocnb.analysis.compare.matching import Pairs, match
from rocnb.analysis.compare.model import module_changes, operator_changes
from rocnb.analysis.compare.runs import elapsed_changes, run_totals
from rocnb.analysis.compare.work import Work, amount_of_work
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.traces.waves import waves
from rocnb.capture import Capture


class Changes:
    def __init__(self, before: Capture, after: Capture, pairs: Pairs | None = None) -> None:
        self.before, self.after = before, after
        self.matching = match(before, after, pairs)

    @cached_property
    def elapsed(self) -> pd.DataFrame:
        return elapsed_changes(self.before, self.after)

    @cached_property
    def gone(self) -> list[Finding]:
        return gone(self.before, self.after)

    @cached_property
    def new(self) -> list[Finding]:
        return gone(self.after, self.before)

    @cached_property
    def work(self) -> Work:
        return amount_of_work(self.matching)

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """Indexed by the number of the match."""
        return kernel_changes(self.matching, self.work)

    @cached_property
    def total(self) -> Total:
        return total_change(self.matching)

    @cached_property
    def totals(self) -> pd.DataFrame:
        return run_totals(self.before, self.after)

    @cached_property
    def operators(self) -> pd.DataFrame:
        return operator_changes(self.before, self.after)

    @cached_property
    def modules(self) -> pd.DataFrame:
        return module_changes(self.before, self.after)

    @cached_property
    def stalls(self) -> pd.DataFrame:
        return stall_changes(self.matching, self.kernels)

    @cached_property
    def lines(self) -> pd.DataFrame:
        return line_changes(self.matching, self.kernels)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return metric_changes(self.matching, self.kernels)

    @cached_property
    def wave_cycles(self) -> pd.DataFrame:
        """The mean cycles of a traced wave, `before` and `after`, the longest kernel first."""
        if self.before["waves"].empty or self.after["waves"].empty:
            return pd.DataFrame()
        means = {
            name: side.by_kernel(waves(side.capture))
            .groupby("match", observed=True)["cycles"]
            .mean()
            for name, side in self.matching.sides.items()
        }
        table = pd.DataFrame(means).dropna().sort_values("before", ascending=False)
        return table.assign(kernel=self.matching.labels(table.index))

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.matching, self.kernels, self.totals)
