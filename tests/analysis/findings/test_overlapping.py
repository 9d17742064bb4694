"""Programs with more than one possible fix, or whose timing hides what the host did."""

import pytest
from support.captures.scripted import MS, Script

from rocnb.views.wording.findings import findings

WAIT, WORK = 2, 3


def synchronises(script):
    script.wait(line=WAIT)


def reads(script):
    script.copy(0.002, 4, line=WAIT, kind="device_to_host")


def reads_in_jax(script):
    """No call shows either of its waits."""
    script.work((script.total_ns - script.now) / MS + 0.02, line=WAIT)
    script.launch(0.002, "__amd_rocclr_copyBuffer", line=WAIT)
    script.rows["api_calls"][-1]["name"] = "hipMemcpyDtoHAsync"
    script.work(0.02)


def loop(wait, work_ms, steps=20):
    script = Script()
    for _ in range(steps):
        script.launch(5, "loop_add_fusion" if wait is reads_in_jax else "k", line=1)
        if wait:
            wait(script)
        script.work(work_ms, line=WORK)
    return script


@pytest.mark.parametrize("wait", [synchronises, reads, reads_in_jax])
@pytest.mark.parametrize(("work_ms", "first"), [(1, WAIT), (4, WAIT), (8, WORK), (30, WORK)])
def test_a_wait_and_the_work_that_it_exposes_each_have_their_twin_s_saving(wait, work_ms, first):
    faulty = loop(wait, work_ms)
    found = findings(faulty.capture()).set_index("line")
    assert found.index[0] == first
    for line, kind, twin in (
        (WAIT, "synchronisation", loop(None, work_ms)),
        (WORK, "host_work", loop(wait, 0)),
    ):
        saved_ns = faulty.total_ns - twin.total_ns
        assert found.loc[line, "kind"] == kind
        assert found.loc[line, "estimate_ns"] == pytest.approx(saved_ns, rel=0.07)
    assert ("but for the wait at app.py:2" in found.loc[WORK, "evidence"]) == (first == WAIT)


@pytest.mark.parametrize(("wait", "first"), [(synchronises, WAIT), (reads, WORK)])
def test_a_read_leads_only_if_it_saves_about_as_much_as_the_work(wait, first):
    assert findings(loop(wait, 5.05, steps=5).capture())["line"][0] == first


def test_work_outside_the_loop_is_not_added_to_that_inside():
    script = Script()
    script.work(50, line=7)
    for _ in range(20):
        script.launch(5, line=1)
        reads(script)
        script.work(4, line=WORK)
    script.work(30, line=8)
    found = findings(script.capture())
    assert found["line"].tolist() == [WAIT, WORK, 7, 8]
    assert found["estimate_ns"].tolist()[2:] == pytest.approx([50 * MS, 30 * MS], rel=0.03)


def test_a_sleep_is_not_given_another_line_s_time():
    script = Script()
    for _ in range(10):
        script.launch(1, line=1)
        script.work(8, line=2)
        script.work(12, line=3)
    sources = {"file": ["app.py"], "text": ["f(x)\nparse()\ntime.sleep(0.012)"]}
    first = findings(script.capture(sources=sources)).iloc[0]
    assert "works, most of all at app.py:3" in first["message"]
    assert "60%" in first["evidence"]


@pytest.mark.parametrize(("line", "kind"), [(1, "launch_bound"), (WORK, "host_work")])
def test_a_launch_that_a_busy_machine_holds_up_is_no_other_work(line, kind):
    script = Script()
    for number in range(400):
        script.work(*((0.05, None) if number % 10 else (3, line)))
        script.launch(0.002, line=1)
    assert findings(script.capture()).loc[0, ["kind", "line"]].tolist() == [kind, line]


def test_work_on_a_launching_line_that_always_precedes_one_kernel_is_host_work():
    script = Script()
    for _ in range(60):
        script.work(5, line=1)
        for name in ["embed", *["layer"] * 10]:
            script.work(0.02)
            script.launch(0.002, name, line=1)
    assert findings(script.capture())["kind"][0] == "host_work"


def test_a_kernel_that_starts_late_is_no_wait():
    script = Script()
    for _ in range(100):
        script.launch(0.002, "wrapped_sine", line=1, after=script.now + 300_000)
        script.work(0.32)
    assert "synchronisation" not in findings(script.capture())["kind"].tolist()


def test_a_copy_whose_call_goes_on_staging_it_is_pageable():
    script = Script()
    for _ in range(10):
        script.launch(1, line=1)
        script.copy(1, 45_000_000, line=2)
        script.now += 8 * MS
        script.rows["api_calls"][-1] |= {"name": "hipMemcpy", "end_ns": script.now}
        script.rows["copies"][-1]["pageable"] = None
    first = findings(script.capture()).iloc[0]
    assert (first["kind"], first["line"]) == ("pageable_copies", 2)
    assert "4.66 GiB/s" in first["message"]


def test_no_finding_sends_the_user_to_inductor_s_cache():
    script = Script()
    for _ in range(200):
        script.work(0.08)
        script.launch(0.004, "triton_poi_fused_add_0", line=5)
    assert set(findings(script.capture())["file"]) == {"app.py"}
    for row in (*script.rows["dispatches"], *script.rows["api_calls"]):
        row["python_file"] = f"/tmp/torchinductor_me/ab/c{'a' * 51}.py"
    found = findings(script.capture())
    assert found["kind"].tolist() == ["launch_bound", "tiny_kernels"]
    assert found["file"].isna().all()
