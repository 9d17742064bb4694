"""Which kernels are compared with which, and what the page says about them."""

import pytest
from support.captures.made_up import launches, profile, shown

from rocnb.capture import Capture, Metadata, Settings
from rocnb.comparison import Comparison
from rocnb.errors import OptionError


def steady(name, nanoseconds=1e5, count=20, **columns):
    return launches(name, [nanoseconds] * count, **columns)


def rows(comparison, *columns):
    table = comparison.kernels.set_index("kernel")[list(columns)].astype(object)
    return {name: tuple(row) for name, row in table.where(table.notna(), None).iterrows()}


def test_what_did_not_match_is_shown():
    comparison = Comparison(
        profile(steady("a"), steady("b"), steady("d")), profile(steady("a"), steady("c", 3e5))
    )
    assert rows(comparison, "verdict", "matched_by", "calls_before", "calls_after") == {
        "a": ("same", "name", 20, 20),
        "b": ("removed", None, 20, 0),
        "c": ("added", None, 0, 20),
        "d": ("removed", None, 20, 0),
    }
    assert "Kernel time went from 6 ms to 8 ms (+33.3%)" in comparison.verdict
    assert "In one run only" in repr(comparison)
    assert "28.6% of kernel time matched" in repr(comparison)


def test_registers_and_occupancy():
    before, after = (profile(steady("a", vgprs=n, sgprs=20, spills=0)) for n in (32, 256))
    comparison = Comparison(before, after)
    columns = "vgprs_before", "vgprs_after", "occupancy_before", "occupancy_after"
    assert rows(comparison, *columns) == {"a": (32, 256, 8, 2)}
    assert "VGPRs 32 → 256; occupancy 8 → 2" in repr(comparison)


def test_variants_match_by_name_whatever_their_order():
    small, large = steady("k", 1e5, code_hash="small"), steady("k", 9e5, code_hash="large")
    comparison = Comparison(profile(small, large), profile(large, small))
    assert rows(comparison, "change_percent", "calls_after") == {"k": (0, 40)}


def test_pairs_take_whole_names_bare_names_and_parts():
    before = profile(steady("void copy(float*)"), steady("copy_back(float*)"))
    after = profile(steady("void wide_copy<4>(float*)", 5e4), steady("copy_back(float*)"))
    for old in ("void copy(float*)", "copy", "void copy"):
        assert rows(Comparison(before, after, {old: "wide"}), "verdict", "kernel_before") == {
            "void wide_copy<4>(float*)": ("faster", "void copy(float*)"),
            "copy_back(float*)": ("same", "copy_back(float*)"),
        }


def test_fused_kernels_compare_by_their_total():
    before, after = profile(steady("mul"), steady("add")), profile(steady("fma", 1.5e5))
    comparison = Comparison(before, after, {("mul", "add"): "fma"})
    assert rows(comparison, "verdict", "per", "change_percent") == {"fma": ("faster", "run", -25)}


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"nothing": "c"}, r"no kernel of the run before\. Give one of:\n  a1\n  a2"),
        ({"a": "c"}, "2 kernels of the run before"),
        ({"a1": "a1"}, "no kernel of the run after"),
        ({"a1": "c", "a2": "c"}, "c is in two pairs"),
        ({"a1": None}, "no kernel's name"),
        ({"": "c"}, "no kernel's name"),
        ([("a1", "c")], "maps old names to new ones"),
    ],
)
def test_bad_pairs(pairs, message):
    with pytest.raises(OptionError, match=message):
        Comparison(profile(steady("a1", 2e5), steady("a2")), profile(steady("c")), pairs)


def test_a_new_library_matches_by_operator():
    relu = steady("relu", operator="aten::relu")
    before = profile(steady("gemm_v1", operator="aten::mm"), relu)
    after = profile(*(steady(name, 8e4, operator="aten::mm") for name in ("split", "sum")), relu)
    assert rows(Comparison(before, after), "matched_by", "verdict", "lost_ns") == {
        "aten::mm": ("operator", "slower", 1_200_000),
        "relu": ("name", "same", 0),
    }


def test_totals_say_nothing_when_the_runs_did_different_amounts_of_work():
    before, after = (
        profile(steady(gemm, count=count, operator="aten::mm"), steady("relu", count=count))
        for gemm, count in (("v1", 10), ("v2", 30))
    )
    assert rows(Comparison(before, after), "verdict", "note")["aten::mm"] == (
        "inconclusive",
        "the runs did different amounts of work",
    )


def test_a_port_matches_by_region():
    markers = {"name": ["solve"], "kind": "push_pop", "thread": 1, "start_ns": 0, "end_ns": 10**9}
    before = profile(steady("cusolver_getrf"), vendor="nvidia", markers=markers)
    comparison = Comparison(before, profile(steady("rocsolver_getf2", 2e5), markers=markers))
    assert rows(comparison, "matched_by", "verdict") == {"solve": ("region", "slower")}


def test_a_users_own_kernels_keep_their_rows_across_vendors():
    own = [steady(name, operator="MyAttention") for name in ("scores", "softmax")]
    comparison = Comparison(profile(*own, vendor="nvidia"), profile(*own))
    assert rows(comparison, "matched_by") == {"scores": ("name",), "softmax": ("name",)}


def test_differences_stand_at_the_top():
    settings = {"settings": Settings(regions=("attention",)), "sampling_method": "stochastic"}
    after = profile(steady("a"), metadata=settings | {"device": "Other", "simulated": True})
    comparison = Comparison(profile(steady("a")), after)
    assert comparison.differences == [
        "The device differs: Made-up AMD GPU before, Other after.",
        "The PC sampling differs: none before, stochastic after.",
        "The option --regions differs: none before, attention after.",
    ]
    top = repr(comparison).partition("Kernels\n")[0]
    assert top.startswith("SIMULATED")
    assert all(sentence in top for sentence in comparison.differences)


def test_findings_for_a_port():
    def traffic(count):
        times = {"start_ns": [0] * count, "end_ns": 50_000}
        copies = {"kind": "device_to_host", **times}
        return {"copies": copies, "api_calls": {"name": "hipDeviceSynchronize", **times}}

    scan = {"workgroup_x": 32, "spills": 0}
    cuda = profile(steady("scan", **scan), steady("gemm", spills=0), vendor="nvidia", **traffic(1))
    hip = profile(steady("scan", 2e5, **scan), steady("gemm", 5e5, spills=12), **traffic(21))
    found = Comparison(cuda, hip).findings.fillna({"kernel": ""})
    assert list(zip(found["kind"], found["kernel"], found["gain_ns"], strict=True)) == [
        ("lost_time", "gemm", 8_000_000),
        ("new_spills", "gemm", 8_000_000),
        ("lost_time", "scan", 2_000_000),
        ("half_waves", "scan", 2_000_000),
        ("extra_copies_to_host", "", 1_000_000),
        ("extra_synchronisations", "", 1_000_000),
    ]
    assert Comparison(hip, hip).findings.empty


def test_empty_runs_have_every_column():
    empty, full = shown(Capture.build(Metadata("cell"))), profile(steady("a"))
    whole = Comparison(full, full)
    for comparison in (Comparison(empty, empty), Comparison(empty, full), Comparison(full, empty)):
        for table in ("kernels", "stalls", "lines", "metrics", "findings", "totals"):
            assert list(getattr(comparison, table)) == list(getattr(whole, table))
        assert "has no kernels" in repr(comparison)


def test_it_displays_like_a_profile_and_names_stay_text():
    name = "<img src=x onerror=alert(1)>"
    comparison = Comparison(
        profile(steady(name), steady("once", count=1)), profile(steady(name, 2e5))
    )
    bundle = comparison._repr_mimebundle_()
    assert set(bundle) == {"text/plain", "text/html", "application/vnd.rocnb.result+json"}
    assert name not in bundle["text/html"]
    [point] = comparison.charts.kernels().to_dict()["datasets"].popitem()[1]
    assert (point["ratio"], point["verdict"]) == (2, "slower")


def test_two_demanglers_spellings_are_one_kernel():
    comparison = Comparison(profile(steady("f<A<int> >()")), profile(steady("f<A<int>>()")))
    assert rows(comparison, "verdict", "matched_by") == {"f<A<int>>()": ("same", "name")}
