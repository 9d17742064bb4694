"""What sets the variants of one kernel apart, and which of them an autotuner chose."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, cached_for_code
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.kernels.warm_up import autotuning
from rocnb.capture import Capture

Settings = Mapping[str, str]


@cached_for_code
def settings(capture: Capture) -> dict[int, tuple[Settings, Settings]]:
    """By kernel id: its constants and options, and what it assumes of its arguments."""
    raw = capture["configurations"]
    if raw.empty:
        return {}
    rows = zip(kernel_ids(capture, raw).tolist(), raw["settings"], raw["arguments"], strict=True)
    return {
        kernel: (json.loads(own), json.loads(more)) for kernel, own, more in rows if kernel >= 0
    }


@cached_for_code
def differences(capture: Capture) -> dict[int, Settings]:
    """By kernel id, the settings in which it differs from the other variants of its name."""
    names, alike = distinct_kernels(capture)["kernel"].tolist(), defaultdict(list)
    for kernel in (known := settings(capture)):
        alike[names[kernel]].append(kernel)
    found: dict[int, Settings] = {}
    for group in alike.values():
        equal = defaultdict(list)
        for kernel, own in zip(group, _differing([known[one][0] for one in group]), strict=True):
            equal[tuple(own.items())].append(kernel)
        # Arguments are named only where the settings leave two variants alike.
        for shared, twins in equal.items():
            for kernel, own in zip(twins, _differing([known[t][1] for t in twins]), strict=True):
                found[kernel] = {**dict(shared), **own}
    return found


@cached
def chosen(capture: Capture) -> NDArray[np.bool_]:
    """By kernel id, and last for unnamed launches: whether an autotuner picked it."""
    known, raw = distinct_kernels(capture), capture["configurations"]
    found = np.zeros(len(known) + 1, bool)
    if len(raw):
        found[kernel_ids(capture, raw[raw["chosen"]])] = True
    elif known["variant"].any():  # a file does not say, but only the winner runs after its trial
        ids, tuning = dispatch_kernel_ids(capture), autotuning(capture)
        found[np.intersect1d(ids[tuning], ids[~tuning])] = True
        tried = known["kernel"].iloc[np.unique(ids[tuning & (ids >= 0)])]
        found[:-1] &= known["kernel"].isin(tried[tried.duplicated()]).to_numpy(bool)
    found[-1] = False
    return found


@cached
def only_tried(capture: Capture) -> Rows:
    """The ids of the kernels that ran in nothing but an autotuner's trials."""
    ids, tuning = dispatch_kernel_ids(capture), autotuning(capture)
    return np.setdiff1d(ids[tuning], ids[~tuning]) if tuning.any() else ids[:0]


def spelt(own: Settings) -> str:
    return ", ".join(f"{name}={value}" for name, value in own.items())


def _differing(group: Sequence[Settings]) -> list[Settings]:
    counts = Counter(pair for own in group for pair in own.items())
    return [dict(pair for pair in own.items() if counts[pair] < len(group)) for own in group]
