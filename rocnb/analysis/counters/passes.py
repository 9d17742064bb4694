"""Pack the counters of some blocks, and those that the user named, into few passes."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from rocnb.analysis.counters.metrics.definitions import selected
from rocnb.analysis.counters.metrics.own import Formulas, no_such_counter, own_metrics
from rocnb.arch.amd import COUNTER_REGISTERS
from rocnb.arch.lookup import arch_named

# rocprofiler-sdk lacks these names, so it must be given their expressions.
EXTRA_COUNTERS = {
    f"{level}_ACCUM": f"accumulate({level}, HIGH_RES)"
    for level in (
        "SQ_LEVEL_WAVES",
        "SQ_IFETCH_LEVEL",
        "SQ_INST_LEVEL_LDS",
        "SQ_INST_LEVEL_SMEM",
        "SQ_INST_LEVEL_VMEM",
    )
}
# A launch's shape decides this one, so it is as good from any pass.
_WAVES = "SQ_WAVES"
_CLOCK = "GRBM_GUI_ACTIVE"


def counter_passes(
    blocks: Sequence[str],
    arch: str,
    named: Sequence[str] = (),
    formulas: Formulas = (),
    known: Mapping[str, Collection[str]] | None = None,
) -> list[tuple[str, ...]]:
    """The counters of each pass, by rocprofiler-sdk's names. Empty if none is needed.

    `known` has each counter of the GPU, with the hardware's own that it is worked out from.

    A counter may be in several passes, where a spare register lets a metric be read from one.
    """
    own = [metric.counters for metric in own_metrics(formulas, arch_named(arch))]
    picked = [*own, tuple(named)]
    for name in (name for group in picked for name in group):
        if known is not None and name not in known:
            raise no_such_counter(name, known, f"This {arch}", "--list-counters lists them all.")
    wanted = [*picked, *(metric.counters for metric in (selected(blocks, arch) if blocks else ()))]
    # A counter of each instance gives their sum too.
    every, by_user = ({name for group in lists for name in group} for lists in (wanted, picked))
    instead = {f"{name}_sum": name for name in every if f"{name}_sum" not in by_user}
    groups = list(dict.fromkeys(frozenset(instead.get(n, n) for n in group) for group in wanted))
    plan = _Plan(frozenset().union(*groups), known or {})
    # An accumulator's two registers must find room before single ones scatter over the passes.
    ratios = sorted(
        (group - {_WAVES} for group in groups if len(group - {_WAVES}) > 1),
        key=lambda group: (group.isdisjoint(EXTRA_COUNTERS), -len(group)),
    )
    for group in ratios:
        plan.place(group, repeating={_CLOCK})
    for group in ratios:
        plan.place(group, repeating=group)
    for counter in sorted(plan.unplaced, key=lambda name: (name not in EXTRA_COUNTERS, name)):
        plan.place({counter})
    plan.add_passes_for_the_rest()
    for group in groups:
        plan.place(group, repeating=group)
    return [tuple(sorted(counters)) for counters in plan.passes]


def channel_counters(blocks: Sequence[str], arch: str) -> set[str]:
    """The counters that these need for each L2 channel, and not only as a sum."""
    metrics = (metric for metric in selected(blocks, arch) if metric.by_channel)
    return {name for metric in metrics for name in metric.counters} - {_WAVES}


def registers_used(
    counters: Iterable[str], sources: Mapping[str, Collection[str]] | None = None
) -> Counter[str]:
    """By hardware block. An accumulator takes one for the level and one for its sum."""
    used: Counter[str] = Counter()
    for counter in {raw for name in counters for raw in (sources or {}).get(name, [name])}:
        block = counter.partition("_")[0].replace("SQC", "SQ")
        used[block] += 2 if counter in EXTRA_COUNTERS else 1
    return used


def registers_of(block: str) -> int:
    return COUNTER_REGISTERS.get(block, 2)


class _Plan:
    """The fewest passes that can hold `counters`, filled so that room always stays for the rest."""

    def __init__(self, counters: Collection[str], sources: Mapping[str, Collection[str]]) -> None:
        self._sources = sources
        needed = registers_used(counters, sources)
        count = max((math.ceil(needed[block] / registers_of(block)) for block in needed), default=0)
        count = max(count, bool(counters))  # a constant of the GPU takes no register
        self.passes: list[set[str]] = [set() for _ in range(count)]
        self.unplaced = set(counters)
        self._spare = Counter(
            {block: count * registers_of(block) - n for block, n in needed.items()}
        )

    def place(self, group: Collection[str], repeating: Collection[str] = ()) -> None:
        """Put `group` into the one pass that has most of it already, if any can take it."""
        for counters in sorted(self.passes, key=lambda counters: len(set(group) - counters)):
            repeats = set(group) - counters - self.unplaced
            used = registers_used({*counters, *group}, self._sources)
            again = registers_used(repeats, self._sources)
            fits = all(used[block] <= registers_of(block) for block in used)
            if fits and repeats.issubset(repeating) and again <= self._spare:
                counters.update(group)
                self.unplaced.difference_update(group)
                self._spare -= again
                return

    def add_passes_for_the_rest(self) -> None:
        """A derived counter needs all its sources in one pass, which the others may have split."""
        for counter in sorted(self.unplaced):
            self.place({counter})
            if counter in self.unplaced:
                self.passes.append({counter})
        self.unplaced.clear()
        self.passes = [counters for counters in self.passes if counters]
