"""From `rocnb.sweep`'s arguments to its result."""

import functools
import math
import numbers
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from rocnb.analysis.tuning.calls import only
from rocnb.analysis.tuning.results import About, Results, figures, measure_of
from rocnb.capture import Capture
from rocnb.errors import OptionError
from rocnb.options import Options
from rocnb.progress import working
from rocnb.tuning.measure import Measurement
from rocnb.tuning.plan import Keywords, Plan, parameters
from rocnb.tuning.reference import Reference
from rocnb.tuning.sweep import Sweep
from rocnb.views.sections.summary import losses

_FOR_ONE_RUN = ("save", "output_format", "output_name", "baseline", "cluster", "rerun", "name")


def run_sweep(
    function: Callable[..., Any],
    listed: Iterable[Mapping[str, Any]] | None,
    axes: Keywords,
    own: Keywords,
) -> Sweep:
    """`own` has the sweep's own keywords, with None for those not given."""
    _check(function, own)
    plan = Plan(function, listed, axes, () if own["sizes"] is None else own["sizes"])
    options = None if own["profile"] is None else Options.from_keywords("cell", own["profile"])
    reference = None if own["reference"] is None else Reference(own["reference"], own["tolerance"])
    with working("Sweeping") as progress:
        began = time.monotonic()
        measured = Measurement(function, plan, reference, bool(own["flush_cache"]), progress)
        measured.run(own["time_limit"], options)
        calls, ranks, captures = measured.calls(), measured.ranks(), measured.captures
        errors = [measured.errors.get(row) for row in range(len(plan.keywords))]
        table = figures(calls, ranks, captures[0], errors)
    times = table[measure_of(calls)].to_numpy(float, na_value=math.inf)
    not_best = table["verdict"].fillna("").ne("best").to_numpy(bool)
    order = [own[at] for own in plan.groups for at in np.lexsort((not_best[own], times[own]))]
    about = About(
        sizes=plan.sizes,
        device=captures[0].metadata.device,
        simulated=captures[0].metadata.simulated,
        ranked_by=measure_of(calls),
        flushed=bool(own["flush_cache"]),
        checked=reference is not None,
        seconds=time.monotonic() - began,
        interrupted=measured.interrupted,
        vague=sum(rank.shortfall > 1 for rank in ranks.values() if rank.time_ns > 0),
        notes=tuple(dict.fromkeys(loss for capture in captures for loss in losses(capture))),
    )
    profiles = measured.profiles

    def capture_of(row: int) -> Capture | None:
        timed = calls[calls["row"] == row]
        if row in profiles or timed.empty:
            return profiles.get(row)
        stage = int(timed["stage"].mode().iloc[0])
        return only(captures[stage], timed[timed["stage"] == stage])

    frames = (frame.iloc[order].reset_index(drop=True) for frame in (plan.labels, table))
    return Sweep(
        Results(next(frames), next(frames), about),
        [functools.partial(capture_of, row) for row in order],
        [plan.keywords[row] for row in order],
        options,
    )


def _check(function: Any, own: Keywords) -> None:
    taken = (parameters(function) if callable(function) else None) or {}
    if clash := [name for name, value in own.items() if value is not None and name in taken]:
        raise OptionError(
            f"{clash[0]} is a keyword of rocnb.sweep, and also a parameter of the function.",
            f"Rename it, or list its values: rocnb.sweep(f, [{{'{clash[0]}': 1}}, ...]).",
        )
    limit, tolerance, profile = own["time_limit"], own["tolerance"], own["profile"]
    if limit is not None and not (isinstance(limit, numbers.Real) and 0 < float(limit) < math.inf):
        raise OptionError(f"time_limit={limit!r} is no time.", "Give seconds, such as 10.")
    if tolerance is not None and not (
        isinstance(tolerance, numbers.Real) and float(tolerance) >= 0
    ):
        raise OptionError(f"tolerance={tolerance!r} is no share.", "Give one such as 0.01.")
    if tolerance is not None and own["reference"] is None:
        raise OptionError("tolerance needs a reference.", "Give reference= the right output.")
    if own["flush_cache"] not in (None, True, False):
        raise OptionError("flush_cache is True or False.", "Run one sweep for each.")
    if not isinstance(own["sizes"] or "", Iterable):
        raise OptionError("sizes names the axes that are problem sizes.", "Write sizes='n'.")
    if profile is not None and not isinstance(profile, Mapping):
        raise OptionError("profile takes a dict of options.", 'Write profile={"block": 21}.')
    if refused := [name for name in _FOR_ONE_RUN if name in (profile or {})]:
        raise OptionError(
            f"The option {refused[0]} is for one run, and a sweep has many.",
            "Leave it out. The result has .save(), and .profile(row) gives each run.",
        )
