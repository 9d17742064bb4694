"""However a launched program or its launcher ends, finished launches stay and processes do not."""

import io
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from support.backends import SIMULATED
from support.gpu import launched
from support.native import app, launch

import rocnb
from rocnb.collect.supervised.program import Program
from rocnb.collect.supervised.supervisor import state_of
from rocnb.options import Options

pytestmark = pytest.mark.device(only=(*SIMULATED, "amd"))


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL, signal.SIGVTALRM, signal.SIGRTMIN]
)
def test_a_signal_keeps_what_had_finished(gpu, number):
    with pytest.raises(rocnb.ProgramError) as raised:
        launch(app(gpu, f"A B sync signal={int(number)} C"))
    assert (raised.value.status, launched(raised.value.profile)) == (-number, "AB")
    assert raised.value.profile.completeness.partial


def test_an_exec_keeps_what_came_before_and_one_that_fails_what_follows(gpu, tmp_path):
    (broken := tmp_path / "broken").write_bytes(b"\0")
    broken.chmod(0o755)
    command = app(gpu, "A")
    p = launch([*command, f"exec={broken}", "B", f"exec={command[0]}"])
    assert (launched(p), p.completeness.notes) == ("ABG", ())


@pytest.mark.parametrize(
    ("ending", "kept"), [("quick_exit", "AB"), ("daemon", "AB"), ("execveat={}", "ABG")]
)
def test_endings_inside_the_c_library_lose_nothing(gpu, ending, kept):
    command = app(gpu, "A B sync")
    p = launch([*command, ending.format(command[0])])
    assert (launched(p), p.completeness.notes) == (kept, ())


def test_a_daemon_is_waited_for_and_one_that_stays_is_named_and_ended(gpu):
    daemon = 'setsid -f sh -c \'sleep 0.3; exec "$@"\' sh "$@"'
    assert launched(launch(["sh", "-c", daemon, "sh", *app(gpu, "B")])) == "B"
    p = launch(["sh", "-c", "setsid -f sleep 602; sleep 0.2"], wait=0)
    assert "were ended: sleep (" in p.completeness.notes[-1]
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "602"]
    ]


def test_a_program_that_has_no_descriptors_left(gpu):
    p = launch(app(gpu, "A sync no_descriptors B sync C"))
    assert (launched(p), p.completeness.notes) == ("ABC", ())


def test_a_program_that_cannot_be_followed_is_named(gpu):
    p = launch(
        ["sh", "-c", 'env -i /bin/true; ROCNB_LAUNCH= /bin/echo; "$@"', "sh", *app(gpu, "A")]
    )
    [note] = p.completeness.notes
    assert "ROCNB_LAUNCH that rocnb had set: true." in note


def test_a_script_that_sets_its_own_preload_is_still_followed(gpu):
    own = os.environ.get("LD_PRELOAD") or "libm.so.6"
    p = launch(["sh", "-c", f'LD_PRELOAD={own} "$@"', "sh", *app(gpu, "A")])
    assert (launched(p), p.completeness.notes) == ("A", ())


@pytest.mark.device(only=("sim",))
def test_a_program_sees_the_default_actions_of_signals(gpu):
    code = (
        "import ctypes, os, time; time.sleep(0.1)\n"
        "print(ctypes.CDLL(None).signal(15, None)); os.kill(os.getpid(), 15)"
    )
    with pytest.raises(rocnb.ProgramError) as raised:
        launch([sys.executable, "-S", "-u", "-c", code])
    assert (raised.value.status, raised.value.output.split()) == (-signal.SIGTERM, ["0"])


@pytest.mark.slow
def test_a_launcher_that_is_killed_leaves_no_process_and_no_folder(tmp_path):
    script = "setsid -f sh -c 'echo $$; exec sleep 603'; sleep 603 & echo $!; wait"
    launcher = subprocess.Popen(
        [sys.executable, "-m", "rocnb", "profile", "--", "sh", "-c", script],
        env=os.environ | {"TMPDIR": str(tmp_path), "ROCNB_DEVICE": "host"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    with launcher:
        pids = [int(launcher.stdout.readline()) for _ in range(2)]
        assert list(tmp_path.iterdir())
        launcher.kill()
    deadline = time.monotonic() + 60
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert (list(tmp_path.iterdir()), [state_of(pid) for pid in pids]) == ([], ["X", "X"])


def test_output_comes_whole_in_few_batches_also_on_an_ascii_stream(monkeypatch):
    class Counting(io.TextIOWrapper):
        writes = 0

        def write(self, text):
            self.writes += 1
            return super().write(text)

    monkeypatch.setattr(sys, "stdout", output := Counting(io.BytesIO(), "ascii"))
    command = ["sh", "-c", r"yes | head -c 4000000; printf '\303\251\377'"]
    began = time.monotonic()
    with Program(command, os.environ, relay=True) as program:
        program.wait(0, threading.Event(), print)
    assert output.buffer.getvalue() == b"y\n" * 2_000_000 + rb"\xe9\xff"
    assert output.writes <= 6 + (time.monotonic() - began) * 10


def test_only_a_limit_that_was_given_cuts_a_running_kernel_short():
    assert (Options().wait_seconds, Options().kernel_wait_seconds) == (30, 600)
    assert Options(wait=30).kernel_wait_seconds == 30
