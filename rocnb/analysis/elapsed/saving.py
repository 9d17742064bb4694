"""What the job saves when some of its launches get shorter."""

import numpy as np
from numpy.typing import ArrayLike

from rocnb.analysis.common import durations, whole_of
from rocnb.analysis.elapsed.chain import Mask
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.capture import Capture


def launch_saving(capture: Capture, shorter_ns: ArrayLike) -> int:
    """The elapsed time saved if each row of the raw `dispatches` ran for so much less.

    With no whole timeline, nothing is known to be hidden, and it is the busiest GPU's saving.
    """
    launches = capture["dispatches"]
    shorter = np.clip(np.asarray(shorter_ns, float), 0, durations(launches))
    if not shorter.any():
        return 0
    if (whole := job(capture)) is None:
        gpus = launches.groupby(["process", "gpu"], dropna=False, observed=True).ngroup()
        return round(float(np.bincount(gpus, shorter).max()))
    of_work = np.append(shorter, np.zeros(len(capture["copies"])))
    return whole.saving(lambda graph: Change(work=of_work[graph.work]))


def saving_without(capture: Capture, launches: Mask) -> int:
    """A bound on any fix to these raw `dispatches`: the most that is saved if they take no time.

    Their share of samples, of the GPU or of its peak is no bound, since a fix changes the rest too.
    """
    lengths = durations(capture["dispatches"]) * launches
    if (whole := job(capture)) is None:
        return launch_saving(capture, lengths)
    of_work = np.append(lengths, np.zeros(len(capture["copies"])))
    return whole.bound(lambda graph: Change(work=of_work[graph.work]))


def edge_saving(capture: Capture) -> int:
    """The elapsed time that the host takes before it submits its first work, and after its last."""

    def change(graph: Graph) -> Change:
        host = graph.stretches.lengths.copy()
        host[graph.link_steps[0] + 1 : graph.link_steps[-1] + 1] = 0
        return Change(host)

    return whole.saving(change) if (whole := job(capture)) else 0


def kernel_saving(
    capture: Capture, kernel: str | None, variant: int | None, part: float
) -> int | None:
    """The elapsed time saved if every launch of a kernel lost this `part` of its usual time.

    It is None where the capture has no launch of that kernel. `capture` may be a `subset`.
    """
    whole = whole_of(capture)
    if not (own := _launches_of(whole, kernel, variant)).any():
        return None
    return launch_saving(whole, own * steady_durations(whole) * min(max(part, 0), 1))


def kernel_bound(capture: Capture, kernel: str | None, variant: int | None) -> int:
    """`saving_without` one kernel. `capture` may be a `subset`."""
    whole = whole_of(capture)
    return saving_without(whole, _launches_of(whole, kernel, variant))


def _launches_of(capture: Capture, kernel: str | None, variant: int | None) -> Mask:
    known = distinct_kernels(capture)
    keys = zip(known["kernel"].tolist(), known["variant"].tolist(), strict=True)
    ids = [number for number, key in enumerate(keys) if key == (kernel, variant or 0)]
    return np.isin(dispatch_kernel_ids(capture), ids)
