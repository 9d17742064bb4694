"""The model's tables, from small traces whose answers are worked out by hand."""

import itertools
import json
import sqlite3

import pytest

import rocnb

MM = "Cijk_Alik_Bljk_BBS_BH_MT256x128x64_MI16x16x1"


class Trace:
    """One thread's events. Times are microseconds, and each call takes ten of them."""

    def __init__(self):
        self.events, self.now, self._ids = [], 1000, itertools.count(1)

    def add(self, category, name, start, length, **args):
        own = {"pid": 0, "tid": args.get("stream")} if "stream" in args else {"pid": 7, "tid": 7}
        event = {"ph": "X", "cat": category, "name": name, "ts": start, "dur": length}
        self.events.append({**event, **own, "args": args})

    def call(self, name, **args):
        self.now += 10
        number = next(self._ids)
        self.add("cuda_runtime", name, self.now, 1, correlation=number, **args)
        return number

    def kernel(self, name, call, length=5, start=None, stream=0):
        about = {"correlation": call, "device": 0, "stream": stream}
        self.add("kernel", name, start or self.now + 2, length, **about)

    def operator(self, name, shapes, kernels, module=None, length=5):
        """With a `length` of None, its launches are being captured."""
        start = self.now + 5
        for kernel in kernels:
            call = self.call("hipLaunchKernel", kernel=kernel)
            if length:
                self.kernel(kernel, call, length)
        inputs = {"Input Dims": shapes, "Input type": ["c10::BFloat16"] * len(shapes)}
        self.add("cpu_op", name, start, self.now + 3 - start, **inputs)
        if module:
            self.add("python_function", f"nn.Module: {module}", start - 1, self.now + 5 - start)

    def capture(self, rows, module=None, marker=None):
        start = self.now + 5
        self.call("hipStreamBeginCapture")
        self.operator("aten::mm", [[rows, 8], [8, 8]], [MM], module, None)
        self.operator("aten::relu", [[rows, 8]], ["relu"], module, None)
        self.call("hipStreamEndCapture")
        if marker:
            self.add("user_annotation", marker, start, self.now + 2 - start)

    def replay(self, kernels=(MM, "relu"), marker=None):
        call = self.call("hipGraphLaunch")
        if marker:
            self.add("user_annotation", marker, self.now - 1, 3)
        for place, kernel in enumerate(kernels):
            self.kernel(kernel, call, 0.5, self.now + 2 + place / 2)

    def save(self, path):
        path.parent.mkdir(exist_ok=True)
        gpu = {"id": 0, "name": "AMD Instinct MI300X", "warpSize": 64, "numSms": 304}
        path.write_text(json.dumps({"deviceProperties": [gpu], "traceEvents": self.events}))
        return path


def products(p):
    return p.operators.query("category == 'gemm'").set_index("shapes")["calls"].to_dict()


@pytest.mark.slow
def test_rates_and_bounds_against_the_peak(tmp_path):
    trace = Trace()
    trace.operator("aten::mm", [[1000, 1000], [1000, 1000]], [MM, "reduce"], length=2)
    trace.operator("aten::add", [[1000, 1000], [1000]], ["add"], length=4)
    trace.operator("mine::magic", [[4]], ["magic"], length=1)
    trace.kernel("bare", trace.call("hipLaunchKernel"), 0.5)
    p = rocnb.open(trace.save(tmp_path / "run.json"))
    table = p.operators.set_index(p.operators["operator"].fillna(""))
    assert table.loc["aten::mm", ["calls", "launches", "flops", "bytes", "bound"]].tolist() == [
        *(1, 2, 2 * 10**9, 6 * 10**6, "compute")
    ]
    assert table.loc["aten::mm", "peak_percent"] == pytest.approx(100 * 500 / 1307.4)
    assert table.loc["aten::add", ["bytes", "bound"]].tolist() == [4_002_000, "memory"]
    assert table.loc["aten::add", "peak_percent"] == pytest.approx(100 * 1.0005 / 5.3248)
    assert table.loc[["mine::magic", ""], ["flops", "bytes", "bound"]].isna().all(axis=None)
    assert table["percent"].sum() == pytest.approx(100)
    assert "modelled" in p.view.text()
    assert "aten::mm 1000×1000" in json.dumps(p.charts.roofline().to_dict(), ensure_ascii=False)
    # Half of a call's kernels must not seem twice as fast.
    assert p.filter(kernel="Cijk").operators["flops_per_s"].isna().all()

    p.save(tmp_path / "saved.rocnb")
    assert rocnb.open(tmp_path / "saved.rocnb").operators.equals(p.operators)
    with pytest.warns(UserWarning, match="calls of operators"):
        p.export(tmp_path / "run.rocpd")
    connection = sqlite3.connect(tmp_path / "run.rocpd")
    details = connection.execute("SELECT extdata FROM rocpd_kernel_dispatch").fetchone()[0]
    connection.close()
    assert json.loads(details)["shapes"] == "[[1000, 1000], [1000, 1000]]"
    p.export(tmp_path / "run.pftrace")
    assert b"[[1000, 1000], [1000]]" in (tmp_path / "run.pftrace").read_bytes()


def test_a_server_s_step_picks_the_graph_of_its_padded_batch(tmp_path):
    for size in (8, 32):
        beside = Trace()
        beside.capture(size)
        beside.kernel("warm_up", beside.call("hipLaunchKernel"))
        beside.save(tmp_path / "capture_traces" / f"bs_{size}_rank0.json")
    run = Trace()
    for tokens in (3, 9, 32, 33):
        run.replay(marker=f"step[DECODE bs={tokens}]")
    path = run.save(tmp_path / "run.json")
    for p in (rocnb.open(path), rocnb.open(tmp_path)):
        assert products(p) == {"[[32, 8], [8, 8]]": 2, "[[8, 8], [8, 8]]": 1}
        assert len(p.dispatches) == 8
        assert "25.0% of kernel time is in a graph whose operators are not known" in p.view.text()


def test_graphs_that_cannot_be_told_apart_give_only_what_they_agree_on(tmp_path):
    trace = Trace()
    trace.capture(4, "First_0")
    trace.capture(4, "Second_0")
    trace.replay()
    p = rocnb.open(trace.save(tmp_path / "same.json"))
    assert products(p) == {"[[4, 8], [8, 8]]": 1}
    assert p.dispatches["module"].isna().all()

    trace.capture(16)
    assert not products(rocnb.open(trace.save(tmp_path / "differ.json")))


def test_pieces_of_a_model_replay_in_their_order(tmp_path):
    trace = Trace()
    for module in ("First_0", "Second_0", "Third_0"):
        trace.capture(4, module, "capture_4_PIECEWISE")
    trace.events[2]["args"]["kernel"] = trace.events[1]["args"]["kernel"] = "embed"
    for first in ("embed", MM, MM) * 2:
        trace.replay((first, "relu"), "execute_4_context_1")
    p = rocnb.open(trace.save(tmp_path / "run.json"))
    assert p.dispatches["module"].tolist()[::2] == ["First", "Second", "Third"] * 2


def test_a_replay_that_lost_a_kernel_or_ran_branches_in_turn(tmp_path):
    trace = Trace()
    trace.call("hipStreamBeginCapture")
    for name in "abcdef":
        trace.operator(f"mine::{name}", [[1]], [name], length=None)
    trace.call("hipStreamEndCapture")
    for kernels in ("abdef", "acbdef", ["a", "__amd_rocclr_copyBuffer", *"bcdef"], "abcdeg"):
        trace.replay(kernels)
    table = rocnb.open(trace.save(tmp_path / "run.json")).dispatches
    assert "".join(table["operator"].fillna("mine::-").str[6:]) == "abdefacbdefa-bcdef------"


def test_communication_is_overlapped_or_exposed(tmp_path):
    trace = Trace()
    trace.kernel("work", trace.call("hipLaunchKernel"), 100, 2000)
    trace.kernel("ncclDevKernel_Generic", trace.call("hipLaunchKernel"), 100, 2070, stream=1)
    about = {"Collective name": "allreduce", "Group size": 4, "dtype": "Float"}
    trace.events[-1]["args"] |= {**about, "In msg nelems": 10**6, "Out msg nelems": 10**6}
    p = rocnb.open(trace.save(tmp_path / "run.json"))
    split = p.communication[["compute_ns", "overlapped_ns", "exposed_ns"]]
    assert split.to_numpy().tolist() == [[100_000, 30_000, 70_000]]
    assert p.collectives["bus_bytes_per_s"].tolist() == [pytest.approx(4e6 * 1.5 / 100e-6)]


def test_runs_match_by_operator_and_module_when_their_kernels_differ(tmp_path):
    def run(kernel, shapes, length):
        trace = Trace()
        trace.operator("aten::mm", shapes, [kernel], "Linear_0", length)
        return rocnb.open(trace.save(tmp_path / f"{kernel}.json"))

    shapes = [[4, 8], [8, 2]]
    change = rocnb.compare(run("old", shapes, 4), run("new", [*shapes, [4, 2]], 1))
    for table in (change.operators, change.modules):
        assert table[["change_ns", "change_percent"]].to_numpy().tolist() == [[-3000, -75]]
    assert "4×8, 8×2 bf16" in change.view.text()


@pytest.mark.parametrize(
    "inputs",
    [
        {"Input Dims": "none", "Input type": 3},
        {"Input Dims": [[2, 2]], "Input type": []},
        {"Input Dims": [["s0", 2], None], "Input type": ["float", "float"]},
        {"Input Dims": [[2, 2], [2]], "Input type": ["mystery", "TensorList"]},
        {
            "Input Dims": [[2], []],
            "Input type": ["float", "Scalar"],
            "Concrete Inputs": ["", "[[1]]"],
        },
    ],
)
def test_inputs_that_make_no_sense_give_no_work(tmp_path, inputs):
    trace = Trace()
    trace.operator("aten::mm", [], [MM])
    trace.events[-1]["args"] = inputs
    p = rocnb.open(trace.save(tmp_path / "run.json"))
    assert p.operators["flops"].isna().tolist() == [True]
    assert "aten::mm" in p.view.text()
