"""The wording of a comparison's verdict and findings."""

import math
from typing import Any

import pandas as pd

from rocnb.analysis.common import named
from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.compare.kernels import UNEVEN
from rocnb.analysis.elapsed.summary import elapsed
from rocnb.analysis.gaps import is_reduced
from rocnb.views.model.formats import short_duration
from rocnb.views.wording.kernels import Texts, Wording, spill_advice, such_launches

PART_NAMES = {
    "kernels": "kernels",
    "copies": "copies",
    "communication": "communication",
    "idle": "idle time",
    "host": "the host",
}
_NOTABLE, _CLEAR = 0.05, 0.1
_SWEEP = "To settle a small change, let both versions take turns in `rocnb.sweep`."


def comparison_verdict(changes: Changes) -> str:
    """Elapsed time and the part that moved it, the findings that went or came, and the kernels."""
    sentences = [_elapsed(changes)]
    for title, found in (("No longer found", changes.gone), ("Newly found", changes.new)):
        if kinds := dict.fromkeys(
            one.kind.replace("_", " ").replace("lds", "LDS") for one in found
        ):
            sentences.append(f"{title}: {', '.join(kinds)}.")
    if len(changes.kernels) or not sentences[0]:
        sentences.append(_kernels(changes))
    before, _, change = changes.elapsed.iloc[0].tolist()[1:]
    if changes.gone or changes.new or (pd.notna(change) and abs(change) >= _CLEAR * before):
        sentences[-1] = sentences[-1].removesuffix(f" {_SWEEP}")
    runs = {"before": changes.before, "after": changes.after}
    partial = [f"The run {side} is partial." for side, run in runs.items() if run.metadata.partial]
    return " ".join(filter(None, partial + sentences))


def _elapsed(changes: Changes) -> str:
    table = changes.elapsed.set_index("part")
    before, after, change = table.iloc[0].tolist()
    if pd.isna(change) or not before:
        return ""
    old, new = (elapsed(run).recorded_ns or 0 for run in (changes.before, changes.after))
    figures = f"{short_duration(before)} to {short_duration(after)} ({100 * change / before:+.0f}%)"
    if max(old - before, new - after) > _NOTABLE * min(old, new):
        figures = (
            f"{short_duration(old)} to {short_duration(new)}, or without the profiler {figures}"
        )
    moved = table["change_ns"].drop("elapsed").dropna() * (1 if change > 0 else -1)
    if abs(change) < _NOTABLE * before or not len(changes.kernels) or moved.empty:
        return f"Elapsed time went from {figures}."
    part = str(moved.idxmax())
    where = "on the host" if part == "host" else f"in {PART_NAMES[part]}"
    return f"Elapsed time went from {figures}, most of all {where}."


def _kernels(changes: Changes) -> str:
    """All kernel time, and the kernel that moved it most among those that clearly changed."""
    kernels, total, work, sentences = changes.kernels, changes.total, changes.work, []
    if not math.isnan(total.change.percent):
        old, new = (kernels[f"calls_{side}"].sum() for side in ("before", "after"))
        calls = f", in {new:,} launches against {old:,}" if old != new else ""
        aside = ", warm-up and outliers aside" if total.flagged else ""
        sentences.append(
            f"Kernel time went from {short_duration(total.before_ns)} to "
            f"{short_duration(total.after_ns)} ({total.change.percent:+.1f}%){calls}{aside}."
        )
    matched = kernels[kernels["matched_by"].notna()]
    sure = matched[matched["verdict"].isin(["faster", "slower"])]
    if work.steps:
        sentences.append(work.difference)
    traced = changes.wave_cycles.head(1).to_dict("records")
    sentences += [
        f"A traced wave of {named(one['kernel'])} went from {one['before']:,.0f} to "
        f"{one['after']:,.0f} cycles ({one['after'] / max(one['before'], 1) - 1:+.0%})."
        for one in traced
    ]
    if matched.empty:
        idle = [side for side in ("before", "after") if not kernels[f"calls_{side}"].sum()]
        none = "No kernel matches: pair the renamed ones."
        sentences.append(f"The run {idle[0]} has no kernels." if idle else none)
    elif len(sure):
        top = sure.iloc[[int(sure["lost_ns"].abs().argmax())]].to_dict("records")[0]
        percent = top["change_percent"]
        amount = f"{percent:.0f}% more" if percent > 0 else f"{-percent:.0f}% less"
        each = " for each launch" if top["per"] == "launch" else ""
        sentences.append(f"{named(top['kernel'])} is {top['verdict']}: {amount} time{each}.")
        if not each and work.same is None:
            sentences.append("Equal work is assumed.")
    elif (matched["verdict"] == "same").all():
        sentences.append("No matched kernel changed its speed.")
        if matched["change_percent"].abs().ge(1).any():
            sentences.append(_SWEEP)
    elif not traced:
        sentences.append("No kernel is clearly faster or slower.")
        if is_reduced(changes.before) or is_reduced(changes.after):
            sentences.append("A run was reduced on a cluster: open it without the client to tell.")
        elif matched["low_percent"].isna().all() and not matched["note"].eq(UNEVEN).any():
            sentences.append("Launch each more than once to tell.")
        else:
            sentences.append(_SWEEP)
    return " ".join(sentences)


def _lost_time(f: Any) -> Texts:
    lost = short_duration(f.lost_ns)
    evidence = (
        f"Launches: {f.calls_before:,} in {short_duration(f.total_ns_before)} before, "
        f"{f.calls_after:,} in {short_duration(f.total_ns_after)} after."
    )
    if f.verdict == "added":
        advice = "If it replaces a kernel, pair the two. Otherwise find what launches it."
        return f"{f.name} is new, and takes {lost}.", advice, evidence
    advice = "Compare its registers, occupancy and stalls (--block 21)."
    if f.matched_by == "operator" and f.kernel_before != f.kernel_after:
        advice = "The library chose other kernels. Tune it for this GPU and these shapes."
    doubt = "may have " if f.verdict == "inconclusive" else ""
    return f"{f.name} {doubt}lost {lost} ({f.change_percent:+.0f}%).", advice, evidence


def _rose(f: Any, what: str, advice: str) -> Texts:
    before, after = short_duration(f.before_ns), short_duration(f.after_ns)
    message = f"The {what} rose from {f.before:,} to {f.after:,}."
    return message, advice, f"They took {before} before and {after} after."


WORDING: Wording = {
    "lost_time": _lost_time,
    "half_waves": lambda f: (
        f"{f.name} runs blocks of {f.threads:.0f} threads on waves of 64 lanes, which leaves "
        f"{f.unused:.0%} of the lanes empty.",
        "Use a multiple of 64 threads, and warpSize in place of 32.",
        such_launches(f),
    ),
    "new_spills": lambda f: (
        f"{f.name} now has {f.after:,} {'spilled registers' if f.counted else 'bytes of scratch'}.",
        spill_advice(),
        "The run before did not record any." if f.before is None else f"It had {f.before:,}.",
    ),
    "extra_copies_to_host": lambda f: _rose(
        f,
        "copies to the host",
        "Look for .item(), .cpu() or an operator that falls back to the CPU.",
    ),
    "extra_copies_to_device": lambda f: _rose(
        f, "copies to the device", "Keep the data on the device between steps."
    ),
    "extra_synchronisations": lambda f: _rose(
        f,
        "synchronising calls",
        "Find them in the timeline, and wait once at the end or on an event.",
    ),
}
