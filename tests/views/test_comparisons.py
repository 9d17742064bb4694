"""The page of a comparison."""

import numpy as np
import pytest
from support.captures import made_up
from support.viewers.payloads import section

import rocnb


def run_of(mean_ns, calls=30):
    noise = np.random.default_rng(0).normal(1, 0.01, calls)
    parts = [made_up.launches(name, mean_ns * noise) for name in ("one", "other")]
    return made_up.shown(made_up.capture(*parts))


def test_its_findings_stand_under_its_verdict():
    view = rocnb.compare(run_of(1e5), run_of(3e5)).view
    assert view.sections[0].name == "findings"


def test_what_holds_for_every_kernel_is_said_once():
    kernels = section(rocnb.compare(run_of(1e5), run_of(1e5, 60)).view, "kernels")
    assert "launches 30 → 60" in kernels["notes"][0]
    assert "30 → 60" not in str(kernels["tables"])


@pytest.mark.parametrize(("ratio", "tick"), [(1.01, 1.05), (1.5, 1.25), (3.1, 2), (40, 10)])
def test_its_chart_has_round_ticks_on_both_sides(ratio, tick):
    chart = section(rocnb.compare(run_of(1e5), run_of(ratio * 1e5)).view, "kernels")["chart"]
    ticks = chart["layer"][1]["encoding"]["x"]["axis"]["values"]
    assert {1, tick} < set(ticks)
    assert min(ticks) < 1
