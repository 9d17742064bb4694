"""`--pmc`, `--metric`, `--list-counters` and the L2's channels, on each device."""

from collections import defaultdict

import pandas as pd
import pytest
from support.backends import SIMULATED
from support.native import app, captured

import rocnb

LDS = ["SQ_INSTS_LDS", "SQ_LDS_BANK_CONFLICT"]


@pytest.mark.device(only=SIMULATED, log=True, fresh=True)
def test_a_cell_s_counters_equal_the_log(gpu):
    rocnb.arm(counters=True)
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(pmc=LDS, metric="each=SQ_INSTS_LDS / SQ_WAVES") as p:
        gpu.launch("A", 7)
        gpu.launch("B", 300)
    logged = defaultdict(list)
    for line in gpu.truth():
        if line["type"] == "counter":
            logged[line["dispatch"]].append(line["sum"])
    read = p.counters.pivot_table(index="kernel", columns="counter", values="value")
    assert list(read) == [*LDS, "SQ_WAVES"]
    assert [sorted(row) for row in read.to_numpy()] == [sorted(own) for own in logged.values()]
    own = p.metrics.query("metric == 'each'").set_index("kernel")["value"]
    assert own.to_dict() == (read["SQ_INSTS_LDS"] / read["SQ_WAVES"]).to_dict()
    assert all(word in repr(p) for word in (*LDS, "each"))

    with rocnb.profile(block="18.3", pmc="SQ_INSTS_LDS") as p:
        gpu.launch("A", 64)
    read = p.counters.set_index("counter")["value"]
    channels = p.metrics["value"]
    assert len(channels) == (2 if gpu.name == "sim" else 128)
    assert channels.sum() == pytest.approx(read["TCC_REQ"] / read["SQ_WAVES"])
    assert read["TCC_REQ"] > 0
    assert "SQ_INSTS_LDS" in repr(p)


@pytest.mark.device(only=("sim", "nullgpu", "amd"))
def test_names_are_listed_and_checked_before_anything_runs(gpu):
    assert set(LDS) < set(rocnb.list_counters().query("block == 'SQ'")["counter"])
    for wrong in ({"pmc": "SQ_INST_LDS"}, {"metric": "x=SQ_INST_LDS / 2"}):
        with pytest.raises(rocnb.OptionError, match=r"(?s)no counter SQ_INST_LDS.*: SQ_INSTS_LDS"):
            rocnb.launch(["true"], **wrong)


@pytest.mark.device(only=("sim",), sim="arch=gfx1201")
def test_a_radeon_has_counters_though_it_has_no_blocks(gpu):
    with captured():
        p = rocnb.launch(app(gpu, "A"), pmc="SQ_WAVES")
    assert p.counters["counter"].tolist() == ["SQ_WAVES"]
    assert "no metrics" not in p.view.text()


@pytest.mark.slow
@pytest.mark.device(only=("nullgpu",))
def test_a_program_s_counters_equal_rocprofv3_s(gpu, tmp_path):
    # A derived counter, and more of one block than a pass holds.
    passes = [
        [*LDS, "TA_TOTAL_WAVEFRONTS_sum", "TA_FLAT_WAVEFRONTS_sum", "FETCH_SIZE"],
        ["TA_TA_BUSY"],
    ]
    command = app(gpu, "groups=7 A groups=300 B")
    with captured():
        p = rocnb.launch(command, pmc=[name for names in passes for name in names])
    for number, names in enumerate(passes):
        output = ["--output-format", "csv", "-d", tmp_path / str(number)]
        gpu.backend.run("rocprofv3", "--pmc", *names, *output, "--", *command)
    theirs = pd.concat(map(pd.read_csv, tmp_path.rglob("*counter_collection.csv")))
    theirs = theirs[theirs["Kernel_Name"].isin(["A", "B"])]
    expected = theirs.groupby(["Kernel_Name", "Counter_Name"])["Counter_Value"].sum().to_dict()
    assert len(expected) == 12
    ours = p.counters.set_index(["kernel", "counter"])["value"]
    assert ours.to_dict() == pytest.approx(expected)
