"""What passes a check, and what does not."""

import numpy as np
import pytest
from support.captures import made_up
from support.captures.made_up import job, launches, noisy, profile, shown

from rocnb.capture import Settings, merge
from rocnb.comparison import Comparison
from rocnb.errors import OptionError, RegressionError


def run(scale=1.0, *more, count=30, name="gemm", vgprs=64, spills=0, to_host=0, **tables):
    copies = {"kind": "device_to_host", "start_ns": [0] * to_host, "end_ns": 10}
    main = launches(name, [1e5 * scale] * count, vgprs=vgprs, spills=spills)
    return profile(main, *more, copies=copies, **tables)


def fails(before, after, message, **limits):
    with pytest.raises(RegressionError, match=message):
        Comparison(before, after).check(**limits)


@pytest.mark.parametrize(
    ("after", "keyword", "too_strict", "enough", "message"),
    [
        ({"scale": 1.1}, "slower", "5%", "15%", r"`gemm` is 10\.0% slower .*the limit is \+5%"),
        ({"count": 33}, "slower", "5%", "15%", r"All kernel time is 10\.0% slower"),
        ({"count": 33}, "launches", 2, 3, "Launches rose from 30 to 33"),
        ({"count": 33}, "launches", "9%", "10%", "Launches rose from 30 to 33"),
        ({"vgprs": 72}, "registers", 0, "8", "from 64 to 72 vector registers"),
        ({"spills": 4}, "spills", "50%", 4, "from 0 to 4 spilled registers"),
        ({"to_host": 2}, "host_copies", 0, 2, "Copies to the host rose from 0 to 2"),
    ],
)
def test_each_limit(after, keyword, too_strict, enough, message):
    fails(run(), run(**after), message, **{keyword: too_strict})
    Comparison(run(), run(**after)).check(**{keyword: enough})
    Comparison(run(**after), run()).check(**{keyword: too_strict})


def test_the_default_limits_report_every_failure():
    Comparison(run(), run(1.02, vgprs=72)).check()
    fails(run(), run(1.2, count=31, spills=1, to_host=1), r"(?s)slower.*Launches.*spilled.*Copies")


def test_one_kernel_cannot_hide_behind_another():
    before, after = (run(1, launches("norm", [ns] * 30)) for ns in (1e4, 2e4))
    fails(before, after, "`norm` is 100.0% slower", slower="20%")


def test_a_new_kernel_counts_towards_time_and_spills():
    after = run(1, launches("extra", [2e4] * 30, spills=7))
    fails(run(), after, "All kernel time is 20.0% slower", slower="5%")
    fails(run(), after, "`extra` went from 0 to 7 spilled registers", spills=0)


def test_scratch_stands_in_where_spills_were_not_counted():
    before, after = (profile(launches("k", [1e5] * 9, scratch_bytes=n)) for n in (0, 64))
    fails(before, after, "from 0 to 64 bytes of scratch", spills=0)


def test_an_outlier_does_not_fail_it():
    durations = np.full(50, 1e5)
    spoilt = np.where(np.arange(50) == 20, 100 * durations, durations)
    Comparison(profile(launches("k", durations)), profile(launches("k", spoilt))).check()


def test_a_doubt_does_not_pass():
    fails(run(count=1), run(3, count=1), r"may be 200\.0% slower.*more often", slower="5%")


def test_noise_among_many_small_kernels_does_not_fail_it():
    rng = np.random.default_rng(3)
    before, after = (
        run(30, *(launches(f"k{n}", noisy(rng, 5, 3000, offset=0.1)) for n in range(100)))
        for _ in range(2)
    )
    comparison = Comparison(before, after)
    assert (comparison.kernels["verdict"] == "slower").any()
    comparison.check(slower="5%")


OVERFLOW = {"symbol_id": [0], "calls": 5, "total_ns": 50, "min_ns": 10, "max_ns": 10}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"count": 0}, "has no launches"),
        ({"metadata": {"dropped_launches": 1}}, "lost 1 of its launches"),
        ({"metadata": {"dropped_records": 3}}, "lost 3 of its other records"),
        ({"overflow": OVERFLOW}, "only totals for 5 of its launches"),
        ({"metadata": {"device": "Another GPU"}}, "The device differs"),
        ({"metadata": {"device": None}}, "The device differs"),
        ({"metadata": {"simulated": True}}, "The kind of device differs"),
    ],
)
def test_refusals(other, message):
    fails(run(), run(**other), message, launches="1000%")
    fails(run(**other), run(), message, launches="1000%")


def test_a_missing_rank_is_refused():
    whole, short = (shown(merge(job(absent=absent))) for absent in ((), [2]))
    fails(whole, short, "The run after lacks rank 2", slower="5%")
    one = shown(job()[1])
    Comparison(one, one).check()


@pytest.mark.parametrize("limit", ["registers", "spills", "host_copies"])
def test_what_was_not_recorded_cannot_pass(limit):
    settings = {"settings": Settings(domains=("kernel_dispatch",))}
    blind = profile(launches("gemm", [1e5] * 30), metadata=settings)
    fails(blind, blind, "has no record of", **{limit: 0})
    Comparison(blind, blind).check()


def test_a_run_with_no_times_cannot_pass():
    fails(run(0), run(0), "no kernel times", slower="5%")


@pytest.mark.parametrize(
    "limits",
    [{"slower": 0.05}, {"slower": "5"}, {"slower": "-5%"}, {"launches": -1}, {"spills": False}],
)
def test_bad_limits(limits):
    with pytest.raises(OptionError, match="is no limit for"):
        Comparison(run(), run()).check(**limits)


def test_runs_with_no_kernel_in_common_do_not_pass():
    two = made_up.profile(*(made_up.launches(name, [1000] * 9) for name in "ab"))
    fails(two, run(name="renamed"), "No kernel of one run matches", launches="1000%")
