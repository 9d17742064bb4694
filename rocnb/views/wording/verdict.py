"""The verdict: the largest finding, or what limits the run, in under 200 characters."""

import re
from collections.abc import Iterator

import numpy as np

from rocnb.analysis.common import cached, named
from rocnb.analysis.elapsed.graph import graphs
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.summary import elapsed, run_ns, time_split
from rocnb.analysis.findings.finding import LIMITS, Finding
from rocnb.analysis.findings.ranking import is_notable, ranked
from rocnb.analysis.findings.sampled import MIN_SAMPLES
from rocnb.analysis.findings.shortage import sample_shortage
from rocnb.analysis.gaps import has_gpu_work, is_reduced
from rocnb.analysis.host.idle import gpu_usage, may_share_a_gpu
from rocnb.analysis.host.stacks import sampled_functions
from rocnb.analysis.host.states import line_states, watched_states
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.kernels.steady import outliers, top_kernel
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.sampling.samples import instructions
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.views.model.formats import clip, short_duration
from rocnb.views.model.names import kernel_names
from rocnb.views.wording.findings import worded

LONGEST = 199
_LONGEST_NAME, _LONG_MESSAGE = 44, 115
_LEFT_OUT = {"warm_up": "warm-up", "autotuning": "autotuning"}
_UNEXPLAINED = 0.2  # more idle time than this, with no cause, is worth saying
_MOSTLY_BUSY = 0.3  # with more idle time than this, the GPU is not what limits the run
_STATES = {
    "gil": "waiting for the GIL",
    "lock": "waiting for a Python lock",
    "joining": "waiting for other threads",
    "blocked": "asleep or in I/O",
}


@cached
def verdict(capture: Capture) -> str:
    """Empty if the capture has nothing to judge."""
    notable = [
        one
        for one in ranked(capture)
        if is_notable(capture, one) and one.kind not in _LEFT_OUT and one.kind not in LIMITS
    ]
    if shortage := sample_shortage(without_warm_up(capture)):
        notable = [one for one in notable if one.kernel is None]
    if notable:
        # A straggler is always named, and so is the fault in a kernel that was sampled.
        also = (one for one in notable[1:] if one.kind == "straggler" or one.samples)
        lead, second = _message(notable[0]), next(map(_message, also), "")
        said = f"{lead} {second}" if "straggler" in second else lead
        sentences = [lead, _saving(capture, notable[0], said), second, _gpu_span(capture)]
        if said != lead and len(kernel_names(capture).shorten(" ".join(sentences))) > LONGEST:
            sentences = [lead, second]
    elif not has_gpu_work(capture) and capture["overflow"].empty and not shortage:
        sentences = [host_verdict(capture), *_limits(capture), _time(capture)]
        sentences[0] = sentences[0] or _hottest_instruction(capture) * (not _limits(capture))
        sentences = sentences if any(sentences[:-1]) else _with_no_stacks(capture)
    else:
        sentences = list(_with_no_finding(capture, is_sure=not shortage))
    if shortage:
        sentences.insert(2 if notable else 0, _too_few_samples(*shortage))
    return fitted([kernel_names(capture).shorten(one) for one in sentences if one])


def fitted(sentences: list[str]) -> str:
    """As many as fit, from the first. Names give way before the first two sentences do."""
    for limit in (_LONGEST_NAME, 32, 20):
        short = [_with_names_clipped(one, limit) for one in sentences]
        if len(" ".join(short[:2])) <= LONGEST:
            break
    text = clip("".join(short[:1]), LONGEST)
    for sentence in short[1:]:
        text += f" {sentence}" * (len(text) + len(sentence) < LONGEST)
    return text


def _with_names_clipped(sentence: str, limit: int) -> str:
    return re.sub("`([^`]*)`", lambda name: f"`{clip(name[1], limit)}`", sentence)


def _message(finding: Finding) -> str:
    return worded(finding)["message"]


def _saving(capture: Capture, finding: Finding, said: str) -> str:
    """It is shorter where much has been `said` before it."""
    if not (saved_ns := finding.estimate_ns):
        return _time(capture)
    verb = "That takes" if finding.one_off else "A fix saves"
    saving = f"{verb} about {short_duration(saved_ns)}"
    if elapsed(capture).unprofiled_ns is None:
        return f"{saving} of {short_duration(run_ns(capture))} of kernel time."
    # Beside the low end of a range, the saving would read as the whole run or more.
    if 0 < (elapsed(capture).low_ns or 0) < 1.1 * saved_ns:
        saving = f"{verb} about {saved_ns / run_ns(capture):.0%}"
    if len(kernel_names(capture).shorten(said)) > _LONG_MESSAGE:
        return f"{saving} of {unprofiled_time(capture)} unprofiled."
    return f"{saving}. {_time(capture)}"


def _gpu_span(capture: Capture) -> str:
    """Whoever records a whole program for its kernels should see how much of it is set-up."""
    if len(graphs(capture)) != 1 or job(capture) is None or capture.metadata.origin == "cell":
        return ""
    links = graphs(capture)[0].chain.links
    span_ns = links.ends[-1] - links.starts[0]
    is_brief = span_ns < graphs(capture)[0].total_ns / 2
    return f"Its GPU work spans {short_duration(span_ns)}." * bool(is_brief)


def unprofiled_time(capture: Capture) -> str:
    """The one figure, or range, that stands for the run's time wherever it is named."""
    times = elapsed(capture)
    bounds = [times.low_ns, times.high_ns] if times.low_ns else [times.unprofiled_ns]
    return " to ".join(dict.fromkeys(short_duration(one or 0) for one in bounds))


def _time(capture: Capture) -> str:
    if elapsed(capture).unprofiled_ns is None:
        return ""
    about = "about " * (" to " not in unprofiled_time(capture))
    return f"The run takes {about}{unprofiled_time(capture)} without the profiler."


def _limits(capture: Capture) -> list[str]:
    """Counters also tell what limits the top kernel where it is near no ceiling."""
    top = top_kernel(capture)
    return [
        _message(one)
        for one in ranked(capture)
        if one.kind in LIMITS
        or (top and one.kernel == top[0] and "by_counters" in one.facts and one.gain_ns is None)
    ][:1]


def _with_no_finding(capture: Capture, is_sure: bool) -> Iterator[str]:
    split, whole = time_split(capture), job(capture)
    if split is None or whole is None:
        yield from _limits(capture)
        top = top_kernel(capture)
        is_named = top is not None and any(named(top[0]) in one for one in _limits(capture))
        yield _top_kernel(capture, "It" * is_named)
        if is_sure and top_kernel(capture) and not _limits(capture):
            yield "Nothing to fix shows in this capture."
        return
    total_ns = max(sum(split.values()), 1)
    if split["idle"] <= _UNEXPLAINED * total_ns and split["idle"] + split["host"] < total_ns / 2:
        largest = max(("kernels", "copies", "communication"), key=split.__getitem__)
        lead = f"Nothing worth fixing: {largest} limit{'s' * (largest[-1] != 's')} the run."
        if split["idle"] + split["host"] > _MOSTLY_BUSY * total_ns:
            lead = "Nothing worth fixing: no one cause limits the run."
        elif largest == "kernels" and _is_unexamined(capture):
            lead = "Nothing outside the kernels is worth fixing."
    elif split["idle"] > split["host"]:
        traced = any(graph.sees_host for graph in whole.graphs)
        why = "its work was queued, but did not start" if traced else "the host was not traced"
        lead = f"The GPU often idles, and the cause is unknown: {why}."
    else:
        lead = "Nothing worth fixing: the host limits the run, with no one large cause."
    for one in ranked(capture):
        if one.kind in _LEFT_OUT and (one.estimate_ns or 0) > total_ns / 2:
            lead = f"Most of this run is {_LEFT_OUT[one.kind]}, and nothing else is worth fixing."
    yield lead * is_sure
    yield _busy(capture, 1 - (split["idle"] + split["host"]) / total_ns)
    yield from _limits(capture) or [_top_kernel(capture)]


def _is_unexamined(capture: Capture) -> bool:
    """Whether the user's own kernel leads, and nothing says what limits it."""
    top = top_kernel(capture)
    if top is None or top[1] < 0.5:
        return False
    if any(one.kernel == top[0] and one.samples for one in ranked(capture)):
        return False
    names = distinct_kernels(capture)["kernel"].tolist()
    return top[0] in names and not is_library_kernel(capture, names.index(top[0]))


def _busy(capture: Capture, unprofiled_share: float) -> str:
    """The share of the time in kernels, copies and fills. Of several GPUs, their recorded mean."""
    usage = gpu_usage(capture)
    totals = {graph.process: graph.total_ns for graph in graphs(capture)}
    spans = np.array([max(totals.get(process, 0), 1) for process in usage["process"].tolist()])
    share, longest = (usage["busy_ns"].to_numpy() / spans).mean(), short_duration(spans.max())
    is_estimate = capture.metadata.is_live and len(usage) == 1
    share = unprofiled_share if is_estimate else share
    percent = "under 1%" if share < 0.005 else f"{share:.0%}"
    if is_estimate:
        return f"GPU busy {percent} of about {unprofiled_time(capture)} without the profiler."
    plain = f" ({unprofiled_time(capture)} unprofiled)" * (unprofiled_time(capture) != longest)
    if may_share_a_gpu(capture):
        each = f"each of {usage['process'].nunique():,} processes"
        return f"On average, {each} kept its GPU busy {percent} of up to {longest}{plain}."
    return f"{'GPU' if len(usage) == 1 else 'GPUs on average'} busy {percent} of {longest}{plain}."


def _top_kernel(capture: Capture, name: str = "") -> str:
    if (top := top_kernel(capture)) is None:
        return ""
    kinds = {finding.kind for finding in ranked(capture)}
    apart = [word for kind, word in _LEFT_OUT.items() if kind in kinds]
    aside = " and ".join(apart + ["an outlier"] * bool(outliers(capture)))
    name = name or (named(top[0]) if top[0] else "An unnamed kernel")
    return f"{name} takes {top[1]:.0%} of kernel time{aside and f', {aside} aside'}."


def _hottest_instruction(capture: Capture) -> str:
    """For PC samples that no rule could explain, as when they name no kernel."""
    if capture["samples"].empty or (table := instructions(capture)).empty:
        return ""
    top = table.iloc[0]
    share = top["count"] / capture["samples"]["count"].sum()
    return f"{share:.0%} of the samples are at `{top['instruction']}`."


def _with_no_stacks(capture: Capture) -> list[str]:
    """Where there is a GPU, only the main thread's line and state are kept unless more is asked."""
    metadata = capture.metadata
    if not metadata.is_live or metadata.partial or not _time(capture) or is_reduced(capture):
        return []
    if metadata.filtered or metadata.skipped_launches or metadata.dropped_launches:
        return []
    if not metadata.settings.traces("kernel_dispatch"):
        return []
    if any(len(capture[name]) for name in ("dispatches", "samples", "counters")):
        return []
    lines, said = watched_states(capture), "No GPU work was recorded."
    states = lines.groupby("state")["time_ns"].sum()
    if states.sum() >= max(run_ns(capture) / 2, 1):
        state = str(states.idxmax())
        file, line = lines.loc[lines["state"] == state, ["file", "line"]].iloc[0]
        said = f"No GPU work was recorded: the main thread is {_STATES.get(state, 'working')} "
        said += f"{states[state] / states.sum():.0%} of the time, most at "
        said += f"{location(capture, file, line)}."
    # Stacks are taken unless there is a GPU, and a run with none was too brief for them.
    step = "--sample shows every thread." if len(lines) else "Use --sample, on a longer run."
    return [said, f"It took about {unprofiled_time(capture)}. {step}"]


def host_verdict(capture: Capture) -> str:
    """For a run with no GPU work. Empty with no sampled stacks."""
    if capture["host_samples"].empty:
        return ""
    lines = line_states(capture)
    # A thread that only waits for the others says nothing about what they do.
    others = lines[~lines["state"].isin(["joining"])]
    lines = others if others["time_ns"].sum() > 0.1 * lines["time_ns"].sum() else lines
    states, whole_ns = lines.groupby("state")["time_ns"].sum(), max(lines["time_ns"].sum(), 1)
    waits = states.drop("running", errors="ignore")
    if waits.sum() > whole_ns / 3:
        state = str(waits.idxmax())
        file, line = lines.loc[lines["state"].isin([state]), ["file", "line"]].iloc[0]
        place = f", most of all at {location(capture, file, line)}" * isinstance(file, str)
        share = f"{waits[state] / whole_ns:.0%}"
        return f"Threads spend {share} of their time {_STATES[state]}{place}."
    samples = capture["host_samples"]
    working = samples[samples["state"] != "lock"]
    functions = sampled_functions(
        capture.replace(host_samples=working) if len(working) else capture
    )
    top, total_ns = functions.iloc[0], int(functions["self_ns"].sum())
    doing = ", working and not waiting" * bool(states.get("running", 0))
    said = (
        f"`{top['function']}` itself takes {top['self_ns'] / max(total_ns, 1):.0%} of the "
        f"{short_duration(total_ns)} sampled on the host{doing}."
    )
    own = lines[lines["state"].isin(["running"])].dropna(subset="line").head(1)
    for file, line, time_ns in own[["file", "line", "time_ns"]].itertuples(index=False):
        said += (
            f" Of your lines, {location(capture, file, line)} has most: {time_ns / whole_ns:.0%}."
        )
    return said


def _too_few_samples(have: int, repeats: int | None) -> str:
    times = f"about {int(float(f'{repeats:.2g}')):,}" if repeats else "many"
    return (
        f"Too few samples for a verdict: {have} of the {MIN_SAMPLES} needed. "
        f"That takes {times} times the work, or a lower --pc-sampling-interval."
    )
