"""Pack the counters of some blocks into as few passes as the hardware allows."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from rocnb.analysis.counters.definitions import counters_of, selected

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


def counter_passes(blocks: Sequence[str], arch: str) -> list[tuple[str, ...]]:
    """The counters of each pass, by rocprofiler-sdk's names. Empty if `blocks` need none.

    A counter may be in several passes, where a spare register lets a metric be read from one.
    """
    metrics = selected(blocks, arch)
    groups = list(dict.fromkeys(frozenset(metric.counters) for metric in metrics))
    plan = _Plan(frozenset().union(*groups), counters_of(arch).registers)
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
    for group in groups:
        plan.place(group, repeating=group)
    return [tuple(sorted(counters)) for counters in plan.passes]


def registers_used(counters: Iterable[str]) -> Counter[str]:
    """By hardware block. An accumulator takes one for the level and one for its sum."""
    used: Counter[str] = Counter()
    for counter in counters:
        block = counter.partition("_")[0].replace("SQC", "SQ")
        used[block] += 2 if counter in EXTRA_COUNTERS else 1
    return used


class _Plan:
    """The fewest passes that can hold `counters`, filled so that room always stays for the rest."""

    def __init__(self, counters: Collection[str], registers: Mapping[str, int]) -> None:
        self._registers = registers
        needed = registers_used(counters)
        count = max((math.ceil(needed[block] / registers[block]) for block in needed), default=0)
        self.passes: list[set[str]] = [set() for _ in range(count)]
        self.unplaced = set(counters)
        self._spare = Counter({block: count * registers[block] - needed[block] for block in needed})

    def place(self, group: Collection[str], repeating: Collection[str] = ()) -> None:
        """Put `group` into the one pass that has most of it already, if any can take it."""
        for counters in sorted(self.passes, key=lambda counters: len(set(group) - counters)):
            repeats = set(group) - counters - self.unplaced
            used, again = registers_used({*counters, *group}), registers_used(repeats)
            fits = all(used[block] <= self._registers[block] for block in used)
            if fits and repeats.issubset(repeating) and again <= self._spare:
                counters.update(group)
                self.unplaced.difference_update(group)
                self._spare -= again
                return
