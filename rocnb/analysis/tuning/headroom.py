"""The occupancy of kernels that have not run, and what would raise it by one step."""

import bisect
from collections.abc import Mapping
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.kernels.ids import kernel_columns, kernel_ids
from rocnb.analysis.kernels.occupancy import limits_and_needs, occupancy
from rocnb.analysis.kernels.variants import settings, spelt
from rocnb.arch.model import Limits
from rocnb.capture import Capture

_RESOURCES = ["vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes", "spills"]
_CUTS = ("vgprs", "sgprs", "lds_bytes")
_FIGURES = ["occupancy", "most_occupancy", "next_occupancy", *(f"next_{name}" for name in _CUTS)]


def compiled_kernels(capture: Capture, threads: Mapping[int, int]) -> pd.DataFrame:
    """One row for each symbol. `threads` has each one's workgroup size."""
    symbols, known = capture["symbols"], settings(capture)
    ids, sizes = kernel_ids(capture, symbols), symbols["symbol_id"].map(threads)
    found = []
    for own, size in zip(symbols.to_dict("records"), sizes, strict=True):
        registers = (own[name] for name in ("vgprs", "agprs", "sgprs", "allocated_vgprs", "entry"))
        limits, needs = limits_and_needs(
            capture.metadata.device, size, own["lds_bytes"], *registers
        )
        found.append(_steps(limits, needs) if limits else {})
    figures = pd.DataFrame(found, columns=[*_FIGURES, "occupancy_limit"], dtype=object)
    names = kernel_columns(capture, ids)
    table = pd.DataFrame(
        {"kernel": names["kernel"], **symbols[_RESOURCES], "workgroup_size": sizes}
    )
    return table.join(
        figures.astype({**dict.fromkeys(_FIGURES, "Int32"), "occupancy_limit": STRING})
    ).assign(
        configuration=pd.array([spelt(known[k][0]) if k in known else None for k in ids], STRING),
        variant=pd.Series(names["variant"]),
    )


def _steps(limits: Limits, needs: dict[str, Any]) -> dict[str, Any]:
    """Each `next_` figure is the most of a resource that the next step allows, if it has more."""
    now = occupancy(limits, **needs)
    found: dict[str, Any] = {"occupancy": now.waves, "occupancy_limit": now.limit}
    found["most_occupancy"] = limits.waves_per_simd
    if needs["lds_bytes"] > limits.lds_bytes:
        cannot = {"occupancy": 0, "occupancy_limit": "LDS", "next_lds_bytes": limits.lds_bytes}
        return found | cannot
    least = needs | dict.fromkeys(_CUTS, 0)
    if occupancy(limits, **least).waves <= now.waves:
        return found
    for name in _CUTS:

        def too_much(amount: int, name: str = name) -> bool:
            return occupancy(limits, **least | {name: amount}).waves <= now.waves

        if (most := bisect.bisect(range(needs[name] + 1), False, key=too_much) - 1) < needs[name]:
            found[f"next_{name}"] = most
    cut = {name: found.get(f"next_{name}", needs[name]) for name in _CUTS}
    return found | {"next_occupancy": occupancy(limits, **needs | cut).waves}
