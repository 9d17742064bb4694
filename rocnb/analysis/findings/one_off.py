"""Autotuning and warm-up: kernel time that a second run would not take."""

from collections.abc import Iterator

from rocnb.analysis.common import durations
from rocnb.analysis.elapsed.saving import launch_saving
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.warm_up import autotuning, warm_up
from rocnb.capture import Capture


def rule(capture: Capture) -> Iterator[Finding]:
    for kind, mask in (("autotuning", autotuning(capture)), ("warm_up", warm_up(capture))):
        if mask.any():
            lengths = durations(capture["dispatches"]) * mask
            facts = {"left_out": mask.sum(), "calls": len(mask), "kernel_ns": lengths.sum()}
            saved_ns = launch_saving(capture, lengths)
            yield Finding(kind, saved_ns, facts, one_off=True, estimate_ns=saved_ns)
