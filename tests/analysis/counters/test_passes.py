"""The table of metrics, and the packing of their counters."""

import itertools
import math
import os
import random
import re
from pathlib import Path

import pytest

from rocnb.analysis.counters.metrics.definitions import (
    architectures,
    definitions,
    list_metrics,
    selected,
)
from rocnb.analysis.counters.passes import EXTRA_COUNTERS, counter_passes
from rocnb.errors import RocnbError

BLOCKS = ["2", "3", "4", "5", "6", "7", "10", "11", "12", "13", "14", "15", "16", "17", "18"]
LIMITS = {"SQC?": 8, "SPI": 6, "TCP": 4, "TCC": 4, "TA": 2, "GRBM": 2, "TD": 2, "CPC": 2, "CPF": 2}
each_architecture = pytest.mark.parametrize("arch", architectures())


def load(counters):
    """In passes, for the fullest hardware block."""
    return max(
        sum(1 + name.endswith("_ACCUM") for name in counters if re.match(f"{block}_", name)) / limit
        for block, limit in LIMITS.items()
    )


@each_architecture
def test_passes_hold_every_counter_within_the_limits_and_are_the_fewest(arch):
    ids = [metric.id for metric in definitions(arch)]
    levels = [m.id for m in definitions(arch) if EXTRA_COUNTERS.keys() & m.counters]
    chance = random.Random(0)
    choices = [[block] for block in BLOCKS] + [BLOCKS, *itertools.combinations(BLOCKS, 2)]
    for _ in range(40):
        choices.append(chance.sample(ids, chance.randint(1, 12)) + chance.sample(levels, 5))
    for blocks in choices:
        needed = {name for metric in selected(blocks, arch) for name in metric.counters}
        needed -= {f"{name}_sum" for name in needed}  # the channels give their sum
        passes = counter_passes(blocks, arch)
        assert set().union(*passes) == needed, blocks
        assert max(map(load, passes)) <= 1, blocks
        assert len(passes) == math.ceil(load(needed)), blocks


@each_architecture
def test_speed_of_light_splits_only_metrics_that_no_pass_could_hold(arch):
    passes = counter_passes(["2"], arch)
    for metric in selected(["2"], arch):
        together = any(set(metric.counters) <= set(names) for names in passes)
        assert together == (load(metric.counters) <= 1), metric.name


def test_dotted_ids_collect_only_what_they_need():
    conflicts = [("SQ_LDS_BANK_CONFLICT", "SQ_LDS_IDX_ACTIVE")]
    assert counter_passes(["12.1.3"], "gfx942") == conflicts
    assert counter_passes(["2.1.17", "21"], "gfx90a") == conflicts
    assert len(counter_passes(["2.1.1"], "gfx942")) == 1, "2.1.10 and its like are not below it"
    assert counter_passes(["0", "1", "21", "7.1.0"], "gfx942") == []


@pytest.mark.parametrize(
    ("blocks", "arch", "message"),
    [
        (["2"], "gfx1100", "gfx1100, only for gfx90a, gfx942, gfx950"),
        (["12.9"], "gfx942", r"12\.9 on gfx942\. Choose from 12\.1, 12\.2;"),
        (["12.1.4"], "gfx942", r"Choose from 12\.1\.0, 12\.1\.1, 12\.1\.2, 12\.1\.3;"),
        (["2.1.31"], "gfx90a", r"2\.1\.31 on gfx90a"),
        (["8"], "gfx942", "Choose from 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, .*, 18, 21;"),
    ],
)
def test_what_does_not_exist_is_refused(blocks, arch, message):
    with pytest.raises(RocnbError, match=message):
        counter_passes(blocks, arch)
    with pytest.raises(RocnbError, match=message):
        list_metrics(blocks, arch)


def test_an_id_names_one_metric_on_every_architecture():
    listed = list_metrics()
    assert listed.groupby("metric_id", observed=True)["metric"].nunique().max() == 1
    assert not any(list_metrics(arch=a)["metric_id"].duplicated().any() for a in architectures())
    assert listed["meaning"].str.endswith(".").all()
    assert listed["block"].unique().tolist() == list(map(int, BLOCKS))


def test_the_list_spells_formulas_out_for_each_architecture():
    listed = list_metrics(["2.1.24"]).set_index("architectures")["formula"]
    assert listed.to_dict() == {
        "gfx90a": "TCC_EA_RDREQ_LEVEL_sum / TCC_EA_RDREQ_sum",
        "gfx942 gfx950": "TCC_EA0_RDREQ_LEVEL_sum / TCC_EA0_RDREQ_sum",
    }


@pytest.fixture(scope="module")
def sdk_definitions():
    path = Path(os.environ.get("ROCM_PATH", ""), "share/rocprofiler-sdk/counter_defs.yaml")
    if "ROCM_PATH" not in os.environ or not path.is_file():
        pytest.skip("ROCM_PATH names no rocprofiler-sdk")
    import yaml

    counters = yaml.safe_load(path.read_text())["rocprofiler-sdk"]["counters"]
    return {
        (arch, counter["name"]): definition
        for counter in counters
        for definition in counter["definitions"]
        for arch in definition["architectures"]
    }


@each_architecture
def test_each_name_is_one_event_of_its_block_in_the_installed_sdk(arch, sdk_definitions):
    for name in set().union(*counter_passes(BLOCKS, arch)):
        expression = EXTRA_COUNTERS.get(name) or sdk_definitions[arch, name].get("expression")
        event = name
        if expression:
            event = re.fullmatch(r"\w+\((\w+), ?(?:sum|HIGH_RES)\)", expression)[1]
        assert sdk_definitions[arch, event]["block"] == name.partition("_")[0].replace("SQC", "SQ")
