import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest
from support.backends import SIMULATED
from support.gpu import MILLISECOND
from support.native import app, captured

import rocnb

pytestmark = pytest.mark.device(only=(*SIMULATED, "amd"))


@contextlib.contextmanager
def attachable(gpu, folder, *flags):
    """A program that launches until the block ends, and must then end normally."""
    steps = f"groups={MILLISECOND // 2} A settle say=ready until={folder / 'stop'} say=done"
    command = [sys.executable, "-m", "rocnb", "profile", "-q", "--attachable", *flags, "--"]
    with subprocess.Popen(
        [*command, "stdbuf", "-oL", *app(gpu, steps)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            (folder / "stop").touch()
        assert (process.communicate(timeout=60)[0], process.returncode) == ("done\n", 0)


def test_a_program_attached_to_three_times_ends_normally(gpu, tmp_path):
    with attachable(gpu, tmp_path) as process:
        traced, sampled, counted = (
            rocnb.attach(process.pid, attach_duration_msec=500, block=block)
            for block in (None, 21, 7)
        )
    for p in (traced, sampled, counted):
        assert p.kernels["kernel"].tolist() == ["A"]
        assert p.processes["pid"].tolist() == [process.pid]
        assert p.completeness.dropped == 0
    assert traced.dispatches["end_ns"].max() < sampled.dispatches["start_ns"].min()
    assert (traced.completeness.samples, set(sampled.stalls["kernel"].dropna())) == (0, {"A"})
    waves = counted.counters.query("counter == 'SQ_WAVES'")["value"]
    assert set(waves) == {MILLISECOND // 2 * 4}


def test_an_interrupt_detaches_and_one_attacher_at_a_time_is_served(gpu, tmp_path):
    refusals = []

    def second_attacher():
        time.sleep(1)
        try:
            rocnb.attach(process.pid, attach_duration_msec=10)
        except rocnb.RocnbError as error:
            refusals.append(str(error))
        os.kill(os.getpid(), signal.SIGINT)

    with attachable(gpu, tmp_path) as process:
        threading.Thread(target=second_attacher).start()
        assert rocnb.attach(process.pid).completeness.recorded > 0
    assert "being profiled already" in refusals[0]


def test_a_program_outlives_an_attacher_that_vanishes_and_can_end_while_attached(gpu, tmp_path):
    with attachable(gpu, tmp_path) as process:
        for sent in (b"", b"not settings\n", b"wait\x001\0".hex().encode() + b"\n"):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(f"\0rocnb/{process.pid}")
                connection.sendall(sent)
            time.sleep(0.5)
        threading.Timer(1, (tmp_path / "stop").touch).start()
        p = rocnb.attach(process.pid, attach_duration_msec=600_000)
    assert p.completeness.recorded > 0
    assert p.completeness.notes == ()


@pytest.mark.device(only=("sim",), fresh=True)
def test_the_target_s_own_sampler_is_no_bar_to_counters(gpu, tmp_path):
    with attachable(gpu, tmp_path) as process:
        os.environ["ROCNB_SIM"] = "taken=1048576"  # as the driver then shows it to others
        assert len(rocnb.attach(process.pid, attach_duration_msec=300, block=7).counters)
        p = rocnb.attach(process.pid, attach_duration_msec=50, block=21, pc_sampling_interval=256)
    assert "--pc-sampling-interval 256 could not be had" in p.completeness.notes[0]


@pytest.mark.device(only=("sim",), sim="sdk=1.1.0")
@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--block", "7")])
def test_from_rocm_7_1_a_program_is_ready_to_count_only_if_asked(gpu, tmp_path, flags):
    with attachable(gpu, tmp_path, *flags) as process:
        p = rocnb.attach(process.pid, attach_duration_msec=300, block=7)
    assert len(p.counters) if flags else "blocks to --attachable" in " ".join(p.completeness.notes)


def test_another_user_gets_nothing(gpu, tmp_path):
    if os.geteuid():
        pytest.skip("only root can become another user")
    ask = """
import os, socket, sys
os.setuid(65534)
connection = socket.socket(socket.AF_UNIX)
connection.connect("\\0rocnb/" + sys.argv[1])
try:
    connection.sendall(b"wait\\x001\\0".hex().encode() + b"\\n")
    print(connection.recv(100))
except ConnectionError:
    print(b"")
"""
    with attachable(gpu, tmp_path) as process:
        for script, expected in ((ask, True), (ask.replace("os.setuid(65534)", ""), False)):
            answer = subprocess.check_output([sys.executable, "-c", script, str(process.pid)])
            assert (answer == b"b''\n") == expected


def test_a_notebook_can_start_an_attachable_program(gpu, tmp_path):
    started = rocnb.launch(app(gpu, f"until={tmp_path / 'stop'}"), attachable=True)
    try:
        p = rocnb.attach(started.processes["pid"][0], attach_duration_msec=3000)
    finally:
        (tmp_path / "stop").touch()
    assert p.kernels["kernel"].tolist() == ["A"]


def test_a_process_that_cannot_be_attached_to_says_why(gpu):
    with subprocess.Popen(["sleep", "60"]) as plain:
        with pytest.raises(rocnb.ProgramError, match="rocnb profile --attachable"), captured():
            rocnb.attach(plain.pid, attach_duration_msec=10)
        plain.kill()
    with pytest.raises(rocnb.ProgramError, match=f"No process {plain.pid} is running"):
        rocnb.attach(plain.pid)
    with pytest.raises(rocnb.OptionError, match="is this one"):
        rocnb.attach(os.getpid())


@pytest.mark.device(only=("nullgpu",))
def test_a_rocprofv3_that_can_attach_is_used(gpu, tmp_path):
    """ROCm 7.0's cannot, so a stand-in turns the attach into a launch of the real one."""
    real = rocnb.devices.rocm.stack.rocm_root() / "bin/rocprofv3"
    (tool := tmp_path / "bin/rocprofv3").parent.mkdir()
    tool.write_text(f"""#!{sys.executable}
import os, sys
if "--help" in sys.argv:
    sys.exit(print("--attach PID --attach-duration-msec N"))
at = sys.argv.index("--attach")
print(*sys.argv[at:], flush=True)
os.execv({str(real)!r}, [*sys.argv[:at], "--", *{list(map(str, app(gpu, "A B settle")))}])
""")
    tool.chmod(0o755)
    with subprocess.Popen(["sleep", "60"]) as plain, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCM_PATH", str(tmp_path))
        try:
            with captured() as output:
                p = rocnb.attach(plain.pid, attach_duration_msec=250, backend="rocprofv3")
        finally:
            plain.kill()
    assert f"--attach {plain.pid} --attach-duration-msec 250" in output.getvalue()
    assert sorted(p.kernels["kernel"]) == ["A", "B"]
