"""The verdict: a result in a line or two."""

from rocnb.analysis.common import cached, named
from rocnb.analysis.findings.ranking import ranked
from rocnb.analysis.findings.sampled import MIN_SAMPLES
from rocnb.analysis.findings.shortage import sample_shortage
from rocnb.analysis.host.idle import gpu_usage, may_share_a_gpu
from rocnb.analysis.host.stacks import sampled_functions
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.capture import Capture
from rocnb.views.model.formats import short_duration
from rocnb.views.wording.findings import worded

_LEFT_OUT = {"warm_up": "warm-up", "autotuning": "autotuning"}


@cached
def verdict(capture: Capture) -> str:
    """How busy the GPU was, the top kernel and the first finding. Empty with no GPU activity."""
    sentences, top_kernel = [_busy(capture)], None
    for top in kernels(without_warm_up(capture)).head(1).query("total_ns > 0").to_dict("records"):
        name = named(top["kernel"]) if top["kernel"] else "An unnamed kernel"
        kinds = {finding.kind for finding in ranked(capture)}
        aside = " and ".join(word for kind, word in _LEFT_OUT.items() if kind in kinds)
        share = f"{top['percent']:.0f}% of kernel time{aside and f', {aside} aside'}"
        sentences.append(f"{name} takes {share}.")
        top_kernel = top["kernel"] and (top["kernel"], top["variant"])
    first = next((finding for finding in ranked(capture) if not finding.one_off), None)
    if shortage := sample_shortage(without_warm_up(capture)):
        sentences.append(_too_few_samples(*shortage))
    elif first and (first.gain_ns or first.samples):
        sentences.append(worded(first, (first.kernel, first.variant) == top_kernel)["message"])
    return " ".join(filter(None, sentences))


def host_verdict(capture: Capture) -> str:
    """For a run with no GPU work. Empty with no sampled stacks."""
    if capture["host_samples"].empty:
        return ""
    functions = sampled_functions(capture)
    top, whole_ns = functions.iloc[0], int(functions["self_ns"].sum())
    return (
        f"`{top['function']}` itself takes {top['self_ns'] / max(whole_ns, 1):.0%} of the "
        f"{short_duration(whole_ns)} sampled on the host."
    )


def _busy(capture: Capture) -> str:
    """The share of the recorded time in kernels, copies and fills, averaged over the GPUs."""
    usage = gpu_usage(capture)
    if capture["dispatches"].empty or usage.empty:
        return ""
    spans = (usage["busy_ns"] + usage["idle_ns"]).clip(lower=1)
    share, longest = (usage["busy_ns"] / spans).mean(), short_duration(spans.max())
    percent = "under 1%" if share < 0.005 else f"{share:.0%}"
    if may_share_a_gpu(capture):
        each = f"each of {usage['process'].nunique():,} processes"
        return f"On average, {each} kept its GPU busy {percent} of up to {longest}."
    return f"{'GPU' if len(usage) == 1 else 'GPUs on average'} busy {percent} of {longest}."


def _too_few_samples(have: int, repeats: int | None) -> str:
    times = f"about {int(float(f'{repeats:.2g}')):,}" if repeats else "many"
    return (
        f"Too few samples for a verdict: {have} of the {MIN_SAMPLES} needed. "
        f"Repeat the work {times} times, or lower --pc-sampling-interval."
    )
