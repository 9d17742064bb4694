"""Declared work as the roofline's points, under the data sheet's ceilings."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.kernels.regions.declared import (
    USUAL_DTYPE,
    kernel_rates,
    region_rates,
    shared_peaks,
)
from rocnb.capture import Capture
from rocnb.views.model.names import kernel_names

DECLARED = "Declared"


@cached
def declared_table(capture: Capture) -> pd.DataFrame:
    """The rates of each region and kernel that declared work, with its `name`."""
    regions, kernels = region_rates(capture), kernel_rates(capture)
    if kernels.empty:
        return regions.assign(name=regions.index)
    keys = pd.DataFrame(kernel_columns(capture, kernels.index.to_numpy()))
    kernels = kernels.assign(name=kernel_names(capture).labels(keys))
    kernels = kernels.sort_values("peak_percent", ascending=False)
    return pd.concat([regions.assign(name=regions.index), kernels]) if len(regions) else kernels


@cached
def declared_dots(capture: Capture) -> pd.DataFrame:
    """Those that declared both kinds of work."""
    table = declared_table(capture)
    flops, moved = (table[f"{of}_per_s"].astype(float) for of in ("flops", "bytes"))
    dots = table[["dtype"]].assign(
        kernel=table["name"], level=DECLARED, intensity=flops / moved, gflops=flops / 1e9
    )
    return dots[(flops > 0) & (moved > 0)].reset_index(drop=True)


def declared_ceilings(capture: Capture) -> pd.DataFrame:
    """With the columns of `ceilings`."""
    rows = []
    if (peaks := shared_peaks(capture)) and len(dots := declared_dots(capture)):
        flats = (
            (own, peaks.flops_per_s(own)) for own in dots["dtype"].fillna(USUAL_DTYPE).unique()
        )
        rows = [("HBM", True, peaks.bytes_per_s / 1e9)]
        rows += [(dtype, False, peak / 1e9) for dtype, peak in flats if peak]
    table = pd.DataFrame(rows, columns=["limit", "memory", "peak"]).astype({"memory": bool})
    return table.assign(device=capture.metadata.device, peak_kind="data sheet")
