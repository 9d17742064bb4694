"""Findings about whole programs, each against the time of its fixed twin."""

import inspect
import time

import pandas as pd
import pytest
from support import backends
from support.captures import made_up
from support.captures.scripted import MS, Script
from support.gpu import MILLISECOND, SOURCE

import rocnb
from rocnb.analysis.elapsed.summary import elapsed
from rocnb.views.wording.findings import findings
from rocnb.views.wording.verdict import verdict

PROFILES = backends.CAPTURES.parent / "profiles"


def here():
    return inspect.currentframe().f_back.f_lineno


def reads_a_value(script, fixed):
    script.work(3, line=1)
    script.launch(5, line=2)
    if not fixed:
        script.wait(line=9, operator="aten::nonzero")


def loads(script, fixed):
    script.work(0 if fixed else 6, line=9, input="DataLoader", workers=2)
    script.launch(4, line=2)
    script.wait(line=3)


def works(script, fixed):
    script.work(0 if fixed else 12, line=9)
    script.launch(4, line=2)


def recompiles(script, fixed):
    script.work(0 if fixed else 30, line=9, compiling=True)
    script.launch(4, line=9)


def uploads(script, fixed):
    script.copy(1 if fixed else 8, 45_000_000, line=9, pageable=not fixed)
    script.launch(4, line=2)


def launches_slowly(script, fixed):
    for _ in range(40):
        script.work(0 if fixed else 0.08)
        script.launch(0.02, line=9)


def played(step, fixed):
    script = Script()
    for _ in range(20):
        step(script, fixed)
    return script


@pytest.mark.parametrize(
    ("step", "kind", "advice"),
    [
        (reads_a_value, "synchronisation", "torch.where"),
        (loads, "data_loading", "2 workers"),
        (works, "host_work", "another thread"),
        (recompiles, "recompilation", "Compile once"),
        (uploads, "pageable_copies", "hipHostMalloc"),
        (launches_slowly, "launch_bound", "hipStreamBeginCapture"),
    ],
)
def test_the_first_finding_is_the_fault_and_its_twin_s_saving(step, kind, advice):
    faulty, fixed = played(step, False), played(step, True)
    first = findings(faulty.capture()).iloc[0]
    assert (first["kind"], first["line"], first["one_off"]) == (kind, 9, False)
    assert first["estimate_ns"] == pytest.approx(faulty.total_ns - fixed.total_ns, rel=0.07)
    assert first["estimate_ns"] <= first["gain_ns"] <= faulty.total_ns
    assert advice in first["advice"]
    assert verdict(faulty.capture()).startswith(first["message"])
    assert verdict(fixed.capture()).startswith("Nothing")


def test_the_bound_holds_where_a_check_goes_with_its_wait():
    def checks(script, fixed):
        script.launch(2, line=1)
        if not fixed:
            script.launch(0.5, "is_nan", line=9)
            script.wait(line=9)
        for _ in range(10):
            script.work(0.08)
            script.launch(0.01, line=2)

    faulty, fixed = played(checks, False), played(checks, True)
    first = findings(faulty.capture()).iloc[0]
    assert first["kind"] == "synchronisation"
    saved_ns = faulty.total_ns - fixed.total_ns
    assert first["estimate_ns"] < 0.7 * saved_ns
    assert first["gain_ns"] > 0.999 * saved_ns  # a script pays nothing for the profiler
    assert first["gain_ns"] < faulty.total_ns / 2


@pytest.mark.parametrize(
    ("text", "state", "kind", "said"),
    [
        ("batch = ready.get()", "lock", "data_loading", "input from another thread"),
        ("x = ready.get(timeout=5).cuda()", "blocked", "data_loading", "input from another"),
        ("batch = ahead.result()", "lock", "data_loading", "input from another thread"),
        ("saving.result()", "lock", "host_work", "host waits for another thread"),
        ("page = requests.get(url)", "blocked", "host_work", "host is asleep or in I/O"),
        ("x = table.get()", "running", "host_work", "host works"),
    ],
)
def test_a_blocked_host_is_not_said_to_work(text, state, kind, said):
    script = Script()
    for _ in range(20):
        script.work(10, line=1, state=state)
        script.launch(2, line=2)
    capture = script.capture(sources={"file": ["app.py"], "text": [f"{text}\nstep()\n"]})
    first = findings(capture).iloc[0]
    assert (first["kind"], first["line"]) == (kind, 1)
    assert said in first["message"]


def test_hidden_host_work_and_one_compilation_are_no_faults():
    script = Script()
    script.work(100, line=1, compiling=True)
    for _ in range(20):
        script.launch(5, line=2)
        script.work(4, line=3)
    assert findings(script.capture())[["kind", "one_off"]].values.tolist() == [
        ["compilation", True]
    ]


@pytest.mark.parametrize(("kernel_ms", "expected"), [(0.17, False), (0.02, True)])
def test_one_launch_that_is_held_up_makes_no_loop_launch_bound(kernel_ms, expected):
    script = Script()
    for number in range(200):
        script.work(15 if number == 20 else 0.04, line=1 if number == 20 else None)
        script.launch(kernel_ms, line=1)
    script.wait()
    assert ("launch_bound" in findings(script.capture())["kind"].tolist()) == expected


def test_a_line_in_the_loop_is_not_blamed_for_unseen_work_after_it():
    script = Script()
    for _ in range(10):
        script.work(2, line=14)
        script.launch(0.1, line=13)
    script.work(60)
    found = findings(script.capture()).query("kind == 'host_work'")
    assert found["message"].str.contains("after the last launch").tolist() == [True, False]
    assert found["line"].tolist() == [pd.NA, 14]


def test_cheap_waits_do_not_hide_that_a_loop_is_launch_bound():
    script = Script()
    for step in range(200):
        script.work(0.05)
        script.launch(0.012)
        if step % 10 == 0:
            script.wait()
    assert findings(script.capture())["kind"][0] == "launch_bound"


def test_a_graph_is_not_told_to_be_one():
    script = Script()
    for _ in range(200):
        script.work(0.08)
        script.launch(0.02, graph=True)
    [advice] = findings(script.capture()).query("kind == 'launch_bound'")["advice"]
    assert "graphs already" in advice


def test_a_collective_is_a_fault_only_where_nothing_overlaps_it():
    def run(stream):
        script = Script()
        for _ in range(10):
            script.launch(3, made_up.ALL_REDUCE, line=9, stream=stream)
            script.launch(5, line=2)
            script.wait()
        return findings(script.capture()).query("kind == 'exposed_communication'")

    assert run(0)["estimate_ns"].tolist() == pytest.approx([30 * MS], rel=0.01)
    assert run(1).empty


def test_at_most_three_findings_show_and_no_small_one():
    script = played(works, False)
    script.work(12, line=5, compiling=True)
    script.launch(1)
    profile = made_up.shown(script.capture())
    assert profile.findings["kind"].tolist() == ["host_work", "compilation"]
    assert "compiled or loaded" not in profile.view.text()
    assert "1 finding is worth under 5%" in profile.view.text()


def test_one_outlier_does_not_decide_the_verdict():
    small = made_up.launches("small", [20_000] * 25 + [9_000_000] + [20_000] * 24)
    said = verdict(made_up.capture(small, made_up.launches("large", [40_000] * 50)))
    assert "`large` takes 67% of kernel time, an outlier aside" in said


def test_no_busy_share_is_claimed_where_most_launches_are_absent():
    capture = made_up.capture(made_up.launches("k", [50_000] * 5), metadata={"origin": "rocprofv3"})
    assert "busy" in verdict(capture)
    sparse = capture.replace(
        dispatches=capture["dispatches"].assign(dispatch_id=range(0, 500, 100))
    )
    assert "busy" not in verdict(sparse)
    assert elapsed(sparse).unprofiled_ns is None
    hole = {"process": sparse["processes"]["process"], "start_ns": 1, "end_ns": 2}
    assert elapsed(sparse.replace(pauses=hole)).unprofiled_ns
    lost = sparse.replace(pauses=hole).with_metadata(dropped_launches=1)
    assert elapsed(lost).unprofiled_ns is None


def test_work_before_the_first_launch_is_no_compilation(gpu):
    gpu.launch("A")
    with rocnb.profile() as profile:
        line, _ = here(), time.sleep(0.3)
        gpu.launch("A")
    assert profile.findings.loc[0, ["kind", "line"]].tolist() == ["host_work", line]
    assert "compilation" not in profile.findings["kind"].tolist()


def test_an_input_iterator(gpu):
    def batches():
        for number in range(10):
            time.sleep(0.03)
            yield number

    line = here() - 3
    with rocnb.profile() as profile:
        for _ in batches():
            gpu.launch("A")
    assert profile.findings.loc[0, ["kind", "line"]].tolist() == ["data_loading", line]


def test_a_wait_in_each_step(gpu):
    launch = gpu.module["A"][30 * MILLISECOND, 256]
    with rocnb.profile() as profile:
        for _ in range(10):
            launch(gpu.memory)
            line, _ = here(), rocnb.hip.synchronize()
            time.sleep(0.008)
    assert profile.findings.loc[0, ["kind", "line"]].tolist() == ["synchronisation", line]


@pytest.mark.slow
def test_compiling_in_each_step(gpu):
    with rocnb.profile() as profile:
        for _ in range(4):
            line, module = here(), rocnb.hip.compile(f"{SOURCE} // {time.time()}")
            module["A"][1, 256](gpu.memory)
    assert profile.findings.loc[0, ["kind", "line"]].tolist() == ["recompilation", line]


@pytest.mark.parametrize("path", sorted(PROFILES.glob("resnet-clean.rocnb")), ids=lambda _: "")
def test_a_healthy_resnet_is_not_blamed_for_the_profiler(path):
    profile = rocnb.open(path)
    assert profile.elapsed.unprofiled_ns == pytest.approx(310 * MS, rel=0.1)
    assert profile.verdict.startswith("Nothing worth fixing")


@pytest.mark.slow
@pytest.mark.parametrize(("count", "said"), [(0, "no workers"), (2, "with 2 workers")])
def test_the_advice_knows_this_loader_s_workers(gpu, count, said):
    data = pytest.importorskip("torch.utils.data")

    class Slow(list):
        def __getitem__(self, index):
            time.sleep(0.04)
            return index

    other = data.DataLoader([0], num_workers=1, persistent_workers=True)
    loader = data.DataLoader(Slow(range(16)), num_workers=count, persistent_workers=count > 0)
    list(other), next(iter(loader))
    with rocnb.profile() as profile:
        for _ in loader:
            gpu.launch("A")
    first = profile.findings.iloc[0]
    assert first["kind"] == "data_loading"
    assert said in first["message"] + first["advice"]


def with_source(script, *lines):
    return script.capture(sources={"file": ["app.py"], "text": ["\n".join(lines)]})


def test_a_loader_with_no_workers_has_the_line_of_its_loop():
    script = Script()
    for _ in range(20):
        script.work(6, line=2, input="DataLoader", workers=0)
        script.launch(1, line=6)
    text = ["def __getitem__(self, at):", "    return read(at)", "for epoch in epochs:"]
    text += ["    for batch in train_loader:", "        for part in batch:", "            f(part)"]
    first = findings(with_source(script, *text)).iloc[0]
    assert (first["kind"], first["line"]) == ("data_loading", 4)
    assert "app.py:2" in first["evidence"]
    assert findings(script.capture())["line"][0] == 2


def test_a_copy_that_hip_makes_with_a_kernel_is_a_read():
    script = Script()
    for _ in range(20):
        script.now = script.launch(5, "loop_add_fusion", line=1) + 2 * MS
        script.now = script.launch(0.002, "__amd_rocclr_copyBuffer", line=2)
        script.rows["api_calls"][-1]["name"] = "hipMemcpyDtoHAsync"
    assert findings(script.capture())["kind"][0] == "synchronisation"


def test_a_trace_s_set_up_counts_and_the_runtime_s_start_is_no_allocation():
    script = Script()
    script.call("hipMalloc", 250)
    script.work(100)
    for _ in range(10):
        script.call("hipMalloc", 0.01)
        script.launch(2)
    capture = script.capture(origin="rocpd")
    assert elapsed(capture).recorded_ns == script.total_ns
    first, second = findings(capture).itertuples()
    assert (first.kind, first.one_off) == (second.kind, second.one_off) == ("host_work", False)
    assert "first `hipMalloc`" in first.message
    assert "before the first launch" in second.message
    assert verdict(capture).endswith("Its GPU work spans 20 ms.")
    assert [first.estimate_ns, second.estimate_ns] == pytest.approx([250 * MS, 100 * MS], rel=0.01)


def test_time_in_which_a_trace_s_first_kernel_was_queued_is_not_its_own():
    script = Script()
    script.free[0] = 400 * MS
    for _ in range(10):
        script.launch(2)
    assert elapsed(script.capture(origin="kineto")).recorded_ns == pytest.approx(20 * MS, rel=0.01)


def test_the_profiler_s_start_and_stop_are_not_the_code_s(gpu):
    with rocnb.profile() as profile:
        gpu.launch("A")
        gpu.synchronize()
    metadata, own = (
        profile.capture.metadata,
        profile.capture["api_calls"].dropna(subset="python_line"),
    )
    assert metadata.start_ns < metadata.start_ns + metadata.starting_ns < own["start_ns"].min()
    assert own["end_ns"].max() < metadata.end_ns - metadata.stopping_ns < metadata.end_ns
    script = Script()
    script.work(20)
    script.launch(5)
    script.wait()
    script.work(10)
    capture = script.capture().with_metadata(starting_ns=20 * MS, stopping_ns=10 * MS)
    assert elapsed(capture).unprofiled_ns == pytest.approx(5 * MS, rel=0.01)
    assert findings(capture).empty


@pytest.mark.parametrize("path", sorted(PROFILES.glob("resnet-item.rocnb")), ids=lambda _: "")
def test_reading_a_resnet_s_loss_costs_what_was_measured(path):
    first = rocnb.open(path).findings.iloc[0]
    assert first["kind"] == "synchronisation"
    assert 33 * MS / 1.5 < first["estimate_ns"] < 33 * MS * 1.5
