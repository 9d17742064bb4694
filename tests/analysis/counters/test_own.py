"""Metrics that users give as formulas, and counters that they give by name."""

import pytest
from support.captures.counted import counted, launch

import rocnb
from rocnb.analysis.counters.passes import counter_passes
from rocnb.options import Options
from rocnb.options.words import parse_line
from rocnb.result import Profile

LDS = {"SQ_INSTS_LDS": 10, "SQ_LDS_BANK_CONFLICT": 30}


def profile(*launches, **more):
    return Profile(counted(*launches, **more), Options())


def own(p, formula):
    table = p.filter(metric=formula).metrics
    return table[table["block"].isna()].set_index("metric")


@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
def test_a_formula_is_a_metric_on_any_gpu(arch):
    p = profile(
        launch(**LDS), launch(SQ_INSTS_LDS=30, SQ_LDS_BANK_CONFLICT=30), gpus=[{"arch": arch}]
    )
    formulas = {
        "each": "SQ_LDS_BANK_CONFLICT / SQ_INSTS_LDS",
        "in all": "mean(SQ_LDS_BANK_CONFLICT) / mean(SQ_INSTS_LDS)",
        "rate": "-0.5 * max(SQ_INSTS_LDS, 20) / ns * 1e5",
    }
    assert own(p, formulas)["value"].to_dict() == {"each": 2, "in all": 1.5, "rate": -12.5}
    assert "in all" in p.filter(metric=formulas).view.text()


def test_a_formula_is_saved_and_says_why_it_has_no_value(tmp_path):
    profile(launch(SQ_INSTS_LDS=0)).filter(metric="x = 1 / SQ_INSTS_LDS").save(tmp_path / "a.rocnb")
    [reason] = rocnb.open(tmp_path / "a.rocnb").metrics.query("metric == 'x'")["reason"]
    assert reason == "The formula divides by zero."


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x=SQ_INST_LDS", "no counter SQ_INST_LDS.*nearest: SQ_INSTS_LDS"),
        ("x=SQ_INSTS_LDS / grid_sise", "Did you mean grid_size"),
        ("x=SQ_INSTS_LDS /", "does not parse"),
        ("x=__import__('os').getpid()", "cannot hold"),
        ("x=SQ_INSTS_LDS ** 2", "cannot hold"),
        ("x=min(SQ_INSTS_LDS)", "cannot hold"),
        ("x=mean(SQ_INSTS_LDS) / ns", "mixes means"),
        ("x=1,x=2", "a name of its own"),
    ],
)
def test_a_bad_formula_names_its_fault(formula, message):
    with pytest.raises(rocnb.OptionError, match=f"(?s){message}"):
        profile(launch(**LDS)).filter(metric=formula)


def test_counters_are_typed_with_commas_or_as_for_rocprofv3():
    keywords, rest = parse_line(
        "--pmc SQ_WAVES,VALUBusy TCC_HIT_sum --metric 'a=max(X_Y, 1)' run(1)"
    )
    options = Options.from_keywords("cell", keywords)
    assert options.pmc == ("SQ_WAVES", "VALUBusy", "TCC_HIT_sum")
    assert (options.metric, rest) == ((("a", "max(X_Y, 1)"),), "run(1)")


def test_a_derived_counter_has_all_its_sources_in_one_pass():
    known = {f"GL2C_{n}": [f"GL2C_{n}"] for n in "ABCDE"}
    known |= {
        "Hit": ["GL2C_A", "GL2C_F", "GL2C_G"],
        "Size": ["GL2C_H", "GL2C_I", "GL2C_J"],
        "CU": [],
    }
    passes = counter_passes([], "gfx1201", list(known), known=known)
    assert sorted(name for names in passes for name in names) == sorted(known)
    assert max(len({raw for name in names for raw in known[name]}) for names in passes) <= 4
    assert counter_passes([], "gfx1201", ["CU"], known=known) == [("CU",)]


@pytest.mark.parametrize(("cycles", "kinds"), [(20_000_000, ["bank_conflicts"]), (100_000, [])])
def test_two_counters_are_enough_to_find_bank_conflicts(cycles, kinds):
    p = profile(launch(SQ_INSTS_LDS=10**6, SQ_LDS_BANK_CONFLICT=cycles))
    assert [kind for kind in p.findings["kind"] if kind == "bank_conflicts"] == kinds
