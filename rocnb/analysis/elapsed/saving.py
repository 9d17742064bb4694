"""What the job saves when some of its launches get shorter."""

import numpy as np
from numpy.typing import ArrayLike

from rocnb.analysis.common import durations, whole_of
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.capture import Capture


def launch_saving(capture: Capture, shorter_ns: ArrayLike) -> int:
    """The elapsed time saved if each row of the raw `dispatches` ran for so much less."""
    launches = capture["dispatches"]
    saved = np.minimum(np.asarray(shorter_ns, float), durations(launches))
    return round(saved.sum() / max(launches["process"].nunique(), 1))


def kernel_saving(
    capture: Capture, kernel: str | None, variant: int | None, part: float
) -> int | None:
    """The elapsed time saved if every launch of a kernel lost this `part` of its time.

    It is None where the capture has no launch of that kernel. `capture` may be a `subset`.
    """
    whole = whole_of(capture)
    known = distinct_kernels(whole)
    ids = np.flatnonzero((known["kernel"] == kernel) & (known["variant"] == (variant or 0)))
    own = np.isin(dispatch_kernel_ids(whole), ids)
    if not own.any():
        return None
    return launch_saving(whole, own * durations(whole["dispatches"]) * min(max(part, 0), 1))
