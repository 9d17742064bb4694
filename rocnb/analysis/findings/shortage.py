"""Whether there are too few PC samples to judge a run, and how much more work would do."""

import math

from rocnb.analysis.findings.sampled import MIN_SAMPLES
from rocnb.analysis.kernels.ids import kernel_ids_by_name
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.traces.cycles import is_traced
from rocnb.capture import Capture

_USUAL_CLOCK_MHZ = 2000
_MARGIN = 1.5


def sample_shortage(capture: Capture) -> tuple[int, int | None] | None:
    """If the largest kernel has too few samples: how many, and how often to repeat the work."""
    if is_traced(capture) or (
        capture.metadata.sampling_method is None and capture["samples"].empty
    ):
        return None
    totals, table = kernel_samples(capture), kernels(capture)
    if table.empty:
        have, total_ns = int(totals.to_numpy().max(initial=0)), 0
        if not have:
            return None
    else:
        top = int(kernel_ids_by_name(capture, table.head(1))[0])
        have, total_ns = int(totals.get(top, 0)), int(table["total_ns"].iloc[0])
    if have >= MIN_SAMPLES:
        return None
    expected = have or _expected_samples(capture, total_ns)
    return have, math.ceil(_MARGIN * MIN_SAMPLES / expected) if expected else None


def _expected_samples(capture: Capture, total_ns: int) -> float:
    """For a kernel that got none: its time in sampling intervals, but at most one."""
    interval = capture.metadata.sampling_interval
    if not interval:
        return 0
    clocks = capture["gpus"]["clock_mhz"].dropna()
    clock_mhz = (int(clocks.max()) if len(clocks) else 0) or _USUAL_CLOCK_MHZ
    in_cycles = capture.metadata.sampling_method == "stochastic"
    return min(total_ns / (1000 * interval / (clock_mhz if in_cycles else 1)), 1)
