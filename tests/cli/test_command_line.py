import io
import os
import shlex
import signal
import subprocess
import sys

import pytest
from support.backends import ROOT
from support.captures import made_up
from support.gpu import MILLISECOND, launched
from support.native import app

import rocnb

pytestmark = pytest.mark.device(only=("sim",))
ROCNB = [sys.executable, "-m", "rocnb"]
NOTEBOOK_PACKAGES = {
    *("IPython", "comm", "traitlets", "ipywidgets", "anywidget"),
    *("altair", "vl_convert", "jinja2", "markupsafe", "pygments"),
}


def run(*words, **keywords):
    return subprocess.run([*ROCNB, *words], capture_output=True, text=True, **keywords)


@pytest.mark.slow
def test_profile_analyze_and_compare(gpu, tmp_path):
    for name, blocks in (("before", MILLISECOND), ("after", 2 * MILLISECOND)):
        command = app(gpu, f"groups={blocks} {'A ' * 40} B say=hello")
        done = run("profile", "-b", "21", "--save", f"{name}.rocnb", "--", *command, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.startswith("hello\n")
        assert "SIMULATED" in done.stdout
    output = ["--output-format", "db", "--output-name", "out"]
    shown = run("analyze", "-k", "0", "before.rocnb", "--list-stats", *output, cwd=tmp_path)
    assert (shown.returncode, "WAITCNT" in shown.stdout) == (0, False)
    assert rocnb.open(tmp_path / "out.db").kernels["kernel"].tolist() == ["A"]
    narrowed = run(
        "compare", "before.rocnb", "after.rocnb", "-k", "1", "--fail-launches", "0", cwd=tmp_path
    )
    assert narrowed.returncode == 0, narrowed.stderr
    against = rocnb.open(tmp_path / "after.rocnb", kernel="B", baseline=tmp_path / "before.rocnb")
    assert against.comparison.kernels["kernel"].tolist() == ["B"]
    refused = run("analyze", "out.db", *output, cwd=tmp_path)
    assert "is the capture that is being read" in refused.stderr
    for files, status in ((("before", "after"), 1), (("after", "before"), 0), (("after", "x"), 2)):
        done = run(
            "compare", *(f"{name}.rocnb" for name in files), "--fail-slower", "5%", cwd=tmp_path
        )
        assert done.returncode == status, done.stderr


def test_the_program_keeps_its_input_output_and_status(gpu):
    done = run("profile", "-q", "--", "sh", "-c", "cat; exit 7", input="a\tb\n")
    assert (done.returncode, done.stdout) == (7, "a\tb\n")
    assert done.stderr.startswith("rocnb: sh failed with exit status 7")


def test_the_program_keeps_the_terminal(gpu):
    command = shlex.join([*ROCNB, "profile", "-q", "sh", "-c", "echo $0 >/dev/tty", "-h"])
    done = subprocess.run(
        ["script", "-qec", command, "/dev/null"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert (done.returncode, done.stdout.split()[-1]) == (0, b"-h")


def test_a_scheduler_s_sigterm_ends_the_program_and_keeps_the_profile(gpu, tmp_path):
    command = ["stdbuf", "-oL", *app(gpu, "B settle say=running until=never")]
    words = [*ROCNB, "profile", "-q", "--save", tmp_path / "run.rocnb", "--", *command]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"running\n"
        process.terminate()
    assert process.returncode == 128 + signal.SIGINT
    p = rocnb.open(tmp_path / "run.rocnb")
    assert launched(p).startswith("B")
    assert not os.path.exists(f"/proc/{p.processes['pid'][0]}")


def test_mistakes_get_a_message_and_status_2(gpu):
    for words, message in (
        ((), "usage: rocnb profile"),
        (("profil",), "no command profil"),
        ((__file__,), "use `rocnb analyze PATH`"),
        (("sh", "train.sh"), "use `rocnb profile -- COMMAND`"),
        (("profile",), "no command to run"),
        (("profile", "--attach-pid", "1", "--", "ls"), "starts nothing"),
        (("profile", "--attachable", "--regions", "a", "--", "ls"), "Give --regions with"),
        (("analyze",), "nothing to analyze"),
    ):
        done = run(*words)
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr
        assert "Traceback" not in done.stderr


def test_an_option_after_the_command_is_the_program_s_and_a_warning_says_so(gpu):
    done = run("profile", "-q", "echo", "--save", "run.rocnb")
    assert done.stdout == "--save run.rocnb\n"
    assert "--save comes after echo" in done.stderr
    assert run("profile", "-q", "--", "echo", "--save").stderr == ""


def test_help_and_doctor(gpu):
    assert "--attach-pid" in run("profile", "--help").stdout
    assert "--attach-pid" not in run("analyze", "-h").stdout
    done = run("doctor")
    assert (done.returncode, "SIMULATED" in done.stdout) == (0, True)


@pytest.mark.device(only=("sim", "nullgpu", "amd"))
def test_the_self_test_passes(backend):
    report = backend.run(*ROCNB, "doctor", "--self-test", ROCPROFSYS_SELECTED_REGIONS="x").stdout
    for name in ("Versions", "Tracing", "Regions", "Sampling", "Lines"):
        assert f"ok      {name}: " in report


@pytest.mark.device(only=("sim",), sim="lose_completion=chase,uncorrelated_every=1")
@pytest.mark.slow
def test_the_self_test_fails_on_a_device_that_loses_records(backend):
    done = backend.run(*ROCNB, "doctor", "--self-test", check=False)
    assert done.returncode == 1
    for name in ("Tracing", "Regions", "Sampling", "Lines"):
        assert f"problem {name}: " in done.stdout


@pytest.mark.device(only=("sim",), sim="no_sampling")
def test_the_self_test_skips_sampling_on_a_gpu_that_has_none(backend):
    assert "Sampling: Skipped. GPU 0" in backend.run(*ROCNB, "doctor", "--self-test").stdout


@pytest.mark.device(only=("sim",), sim="no_late_sampling")
@pytest.mark.slow
def test_the_self_test_says_which_sampler_works(backend):
    report = backend.run(*ROCNB, "doctor", "--self-test", check=False).stdout
    assert "problem Sampling: Through ROCr" in report
    assert "ok      Sampling: Through the SDK" in report


@pytest.mark.device(only=("sim",), sim="flush_hangs")
@pytest.mark.slow
def test_the_self_test_outlives_a_sampler_that_hangs(backend):
    script = "import rocnb.selftest as s; s.SAMPLER_SECONDS = 2; import rocnb; "
    script += "print(rocnb.doctor(self_test=True))"
    assert "for each cell: No answer in 2 s" in backend.run(sys.executable, "-c", script).stdout


def test_an_ascii_terminal_shows_the_whole_result(monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "ascii"))
    print(made_up.profile(made_up.launches("w\xe4rme", [2000])), flush=True)
    for part in (rb"w\xe4rme", b" us"):
        assert part in output.buffer.getvalue()


def test_a_program_starts_before_pandas_is_imported(backend):
    script = """
import sys
from rocnb.cli import main
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("pandas" in sys.modules))
main(["profile", "-q", "--", "true"])
"""
    assert backend.run(sys.executable, "-c", script).stdout.splitlines()[0] == "False"


def test_help_needs_no_numpy(backend):
    script = """
import contextlib, sys
from rocnb.cli import main
for verb in ("profile", "analyze", "compare", "ceilings", "doctor", "install-kernel"):
    with contextlib.suppress(SystemExit):
        main([verb, "--help"])
print("numpy" in sys.modules)
"""
    shown = backend.run(sys.executable, "-c", script).stdout
    assert "--fail-host-copies" in shown
    assert shown.splitlines()[-1] == "False"


@pytest.mark.slow
def test_a_terminal_imports_nothing_that_only_a_notebook_needs(backend, tmp_path):
    script = """
import sys
import rocnb
from rocnb.cli import main
sampled, saved = sys.argv[1:]
sys.stderr.isatty = lambda: True  # so that progress is shown
for words in (
    ["doctor"],
    ["profile", "--save", saved, "--", "true"],
    ["analyze", sampled, "--show", "all"],
    ["analyze", sampled, "--output-format", "json", "--output-name", saved],
    ["compare", sampled, sampled],
):
    assert main(words) == 0, words
with rocnb.profile(sample=True) as p:
    sum(range(10**5))
print(p, p.kernels, p.findings, rocnb.open(sampled).view.text())
print(*{name.partition(".")[0] for name in sys.modules})
"""
    sampled = ROOT / "notebooks/port/cuda.rocnb"
    shown = backend.run(sys.executable, "-c", script, sampled, tmp_path / "run.rocnb").stdout
    imported = set(shown.splitlines()[-1].split())
    assert "Hot lines" in shown
    assert "pandas" in imported
    assert not imported & NOTEBOOK_PACKAGES
