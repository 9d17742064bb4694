"""The verdict: a result in a line or two."""

import math

from rocnb.analysis.common import cached
from rocnb.analysis.findings.finding import duration, named
from rocnb.analysis.findings.ranking import ranked
from rocnb.analysis.findings.sampled import MIN_SAMPLES
from rocnb.analysis.host.idle import gpu_usage, may_share_a_gpu
from rocnb.analysis.kernels.identity import identities_of
from rocnb.analysis.kernels.steady import steady
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

_USUAL_CLOCK_MHZ = 2000
_MARGIN = 1.5
_LEFT_OUT = {"warm_up": "warm-up", "autotuning": "autotuning"}


@cached
def verdict(capture: Capture) -> str:
    """How busy the GPU was, the top kernel and the first finding. Empty with no GPU activity."""
    first = next((finding for finding in ranked(capture) if not finding.one_off), None)
    ending = first.message if first and (first.gain_ns or first.samples) else ""
    share = ""
    for top in kernels(steady(capture)).head(1).query("total_ns > 0").to_dict("records"):
        name = named(top["kernel"]) if top["kernel"] else "An unnamed kernel"
        kinds = {finding.kind for finding in ranked(capture)}
        aside = " and ".join(word for kind, word in _LEFT_OUT.items() if kind in kinds)
        share = f"{name} takes {top['percent']:.0f}% of kernel time{aside and f', {aside} aside'}."
        if first and (first.kernel, first.variant) == (top["kernel"], top["variant"]):
            ending = ending.replace(f"the samples of {name}", "its samples")
    return " ".join(filter(None, [_busy(capture), share, _shortage(steady(capture)) or ending]))


def _busy(capture: Capture) -> str:
    """Of the recorded time. Copies and fills count, and each GPU of each process counts equally."""
    usage = gpu_usage(capture)
    if capture["dispatches"].empty or usage.empty:
        return ""
    spans = (usage["busy_ns"] + usage["idle_ns"]).clip(lower=1)
    share = (usage["busy_ns"] / spans).mean()
    percent = "under 1%" if share < 0.005 else f"{share:.0%}"
    if may_share_a_gpu(capture):
        processes, longest = usage["process"].nunique(), duration(spans.max())
        each = f"each of {processes:,} processes"
        return f"On average, {each} kept its GPU busy {percent} of up to {longest}."
    subject = "GPU" if len(usage) == 1 else "GPUs on average"
    return f"{subject} busy {percent} of {duration(spans.max())}."


def _shortage(capture: Capture) -> str:
    """Says so if the kernel that matters most has too few samples to judge."""
    metadata, totals, table = capture.metadata, kernel_samples(capture), kernels(capture)
    if metadata.sampling_method is None and totals.empty:
        return ""
    if table.empty:
        have, total_ns = int(totals.to_numpy().max(initial=0)), 0
        if not have:
            return ""
    else:
        top = int(identities_of(capture, table.head(1))[0])
        have, total_ns = int(totals.get(top, 0)), int(table["total_ns"].iloc[0])
    if have >= MIN_SAMPLES:
        return ""
    expected = have or _expected_samples(capture, total_ns)
    remedy = "Repeat the work many times"
    if expected:
        repeats = math.ceil(_MARGIN * MIN_SAMPLES / expected)
        remedy = f"Repeat the work about {int(float(f'{repeats:.2g}')):,} times"
    return (
        f"Too few samples for a verdict: {have} of the {MIN_SAMPLES} needed. "
        f"{remedy}, or lower --pc-sampling-interval."
    )


def _expected_samples(capture: Capture, total_ns: int) -> float:
    """At one sample an interval, and under one, since none came."""
    interval = capture.metadata.sampling_interval
    if not interval:
        return 0
    clocks = capture["gpus"]["clock_mhz"].dropna()
    clock_mhz = (int(clocks.max()) if len(clocks) else 0) or _USUAL_CLOCK_MHZ
    in_cycles = capture.metadata.sampling_method == "stochastic"
    return min(total_ns / (1000 * interval / (clock_mhz if in_cycles else 1)), 1)
