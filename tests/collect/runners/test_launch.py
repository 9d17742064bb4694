import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from support.backends import ROCM, SIMULATED
from support.gpu import MILLISECOND, launched
from support.native import app, build, captured, launch
from support.programs import NESTED, ROWS, options_for

import rocnb

pytestmark = pytest.mark.device(only=(*SIMULATED, "amd"))

WORKERS = """
import multiprocessing, sys
import rocnb
from support.gpu import Gpu

def work(launches):
    gpu = Gpu()
    gpu.module = rocnb.hip.module.Module(open(sys.argv[2], "rb").read(), "")
    with rocnb.region("work"):
        for _ in range(launches):
            gpu.launch("A")

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    workers = [context.Process(target=work, args=[n]) for n in range(1, int(sys.argv[3]) + 1)]
    [worker.start() for worker in workers]
    [worker.join() for worker in workers]
"""


def failure(command, **options):
    with pytest.raises(rocnb.RocnbError) as raised:
        launch(command, **options)
    return raised.value


@pytest.mark.parametrize(("style", "hertz"), [("push_pop", 0), ("start_stop", 200)])
def test_each_program_keeps_the_right_kernels_and_ranges(gpu, style, hertz):
    for program, regions, marker_domain, kernels, ranges in ROWS:
        options = options_for(regions, marker_domain)
        p = launch(app(gpu, f"{style} {program}"), sample_hz=hertz, **options)
        kept = launched(p), " ".join(sorted(set(p.markers["name"])))
        assert kept == (kernels, ranges), (program, regions, marker_domain)
        assert set(p.markers["kind"]) <= {style}
        assert p.completeness.dropped == 0


def test_samples_and_lines_of_kernels_that_still_run_at_exit(gpu):
    p = launch(app(gpu, f"groups={20 * MILLISECOND} A R1{{B}} C"), block=21, regions="R1")
    assert launched(p) == "B"
    assert set(p.stalls["kernel"]) == {"B"}
    assert p.lines["line"].notna().any()
    assert p.completeness.notes == ()
    assert p.simulated == (gpu.name != "amd")


@pytest.mark.parametrize(("method", "count"), [("spawn", 8), ("fork", 3)])
@pytest.mark.slow
def test_each_worker_is_a_process(gpu, tmp_path, method, count):
    (script := tmp_path / "workers.py").write_text(WORKERS)
    p = launch([sys.executable, script, method, app(gpu, "")[1], str(count)])
    assert sorted(p.dispatches.groupby("process").size()) == list(range(1, count + 1))
    assert len(p.processes) == count
    assert p.regions[["name", "count"]].to_numpy().tolist() == [["work", count]]
    assert p.completeness.notes == ()


def test_a_forked_child_that_leaves_by_underscore_exit(gpu):
    p = launch(app(gpu, "fork=A B"))
    assert (launched(p), p.dispatches["process"].nunique()) == ("AB", 2)
    assert p.completeness.notes == ()


def test_a_kernel_that_a_library_launches_before_main(gpu):
    library = build("libearly.so", "-shared", "-fPIC", "-DAS_LIBRARY")
    assert launched(launch(app(gpu, "A", build("early", library)))) == "GA"


@pytest.mark.device(only=("sim",))  # AMD's libraries do not survive it
def test_a_program_that_closes_descriptors_it_does_not_know(gpu):
    assert launched(launch(app(gpu, "close_all R1{} close_all A"))) == "A"


def test_a_kill_keeps_all_but_the_last_moments(gpu):
    error = failure(app(gpu, "A R1{B settle say=about-to-die kill"))
    assert (error.status, error.output) == (-signal.SIGKILL, "about-to-die\n")
    assert "killed by signal 9" in str(error)
    assert launched(error.profile) == "AB"
    assert error.profile.dispatches["region"].tolist()[1] == "R1"
    assert any("ended abruptly" in note for note in error.profile.completeness.notes)


def test_a_failure_gives_its_status_its_last_output_and_the_profile(gpu):
    error = failure(app(gpu, "A say=bad-input exit=3"))
    assert "exit status 3. Its last output:\nbad-input" in str(error)
    assert (error.status, launched(error.profile)) == (3, "A")
    assert rocnb.last() is error.profile


def test_errors_leave_no_process_and_no_file(gpu, tmp_path):
    command = app(gpu, "A settle no_room B C")
    tempfile.tempdir = str(tmp_path)
    try:
        assert "no command" in str(failure([]))
        assert "list of words" in str(failure("ls -l"))
        assert "was not found" in str(failure(["no-such-program"]))
        assert "not executable" in str(failure([__file__]))
        assert "exit status 4" in str(failure(["sh", "-c", "sleep 600 & exit 4"]))
        full = failure(command)
    finally:
        tempfile.tempdir = None
    assert "took no more: File too large" in str(full)
    assert launched(full.profile) == "A"
    assert "All later work is missing" in full.profile.completeness.notes[-1]
    assert list(tmp_path.iterdir()) == []
    assert [
        p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "600"]
    ] == []


def test_output_streams_and_an_interrupt_ends_every_process(gpu):
    stubborn = "trap '' INT; setsid sleep 601 & echo $!; exec \"$@\""
    command = ["sh", "-c", stubborn, "sh", *app(gpu, "B settle say=running until=never")]

    def interrupt_once_running():
        while "running" not in output.getvalue():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    with captured() as output:
        threading.Thread(target=interrupt_once_running).start()
        with pytest.raises(KeyboardInterrupt):
            rocnb.launch(command)
    assert launched(rocnb.last()).startswith("B")
    assert "was interrupted" in repr(rocnb.last())
    for pid in (int(output.getvalue().split()[0]), int(rocnb.last().processes["pid"].iloc[-1])):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_arguments_reach_the_program_as_they_are_and_the_user_s_preload_stays(gpu):
    odd = ["a b", "$HOME", "; echo no", "*", "é", ""]
    own = ":".join(filter(None, [os.environ.get("LD_PRELOAD"), "libm.so.6"]))
    code = "import os, sys; print(sys.argv[1:], os.environ['LD_PRELOAD'])"
    with pytest.MonkeyPatch.context() as patch, captured() as output:
        patch.setenv("LD_PRELOAD", own)
        p = rocnb.launch([sys.executable, "-c", code, *odd])
    assert output.getvalue().startswith(f"{odd} {own}:")
    assert p.completeness.notes[0].startswith("No kernel was launched")


def test_ranks_label_themselves_and_their_files(gpu, tmp_path):
    ranks = 'RANK=0 WORLD_SIZE=3 "$@" A; OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 "$@" B'
    p = launch(["sh", "-c", ranks, "sh", *app(gpu, "")], save=tmp_path / "run-%r-%h.rocnb")
    assert p.dispatches[["kernel", "rank"]].to_numpy().tolist() == [["A", 0], ["B", 1]]
    assert p.processes["world_size"].tolist() == [3, 3]
    assert [file.name for file in tmp_path.iterdir()] == [f"run-0-{os.uname().nodename}.rocnb"]


def test_a_planted_variable_appears_in_no_log_output_or_file(gpu, tmp_path):
    secret, logged = "planted-7c1f9e", []
    logger, handler = logging.getLogger("rocnb"), logging.Handler()
    handler.emit = lambda record: logged.append(record.getMessage())
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    with pytest.MonkeyPatch.context() as patch, captured() as output:
        patch.setenv("MY_TOKEN", secret)
        for backend in ("sdk", "rocprofv3")[: 1 + (gpu.name != "sim")]:
            p = rocnb.launch(app(gpu, f"groups={5 * MILLISECOND} A"), block=21, backend=backend)
            print(p, p._repr_mimebundle_(), p.capture.metadata)
            for table in p.capture.tables.values():
                print(table.to_csv())
            p.save(tmp_path / f"{backend}.rocnb")
            for name in ("a.pftrace", "a.rocpd", "a.db", "a.html", "csv"):
                p.export(tmp_path / backend / name)
    logger.removeHandler(handler)
    assert "The program also gets LD_PRELOAD, ROCNB_LAUNCH, ROCNB_DEVICE" in logged
    manifest = zipfile.ZipFile(tmp_path / "sdk.rocnb").read("manifest.json")
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert secret.encode() not in manifest + written + (output.getvalue() + str(logged)).encode()


@pytest.mark.device(only=("nullgpu", "amd"))
def test_both_back_ends_give_the_same_kernels(gpu):
    # rocprofv3 stops sampling at a pause, even for kernels that are still running.
    command = app(gpu, f"groups={5 * MILLISECOND} {NESTED} A A settle pause B resume settle")
    ours, theirs = (launch(command, block=21, backend=name) for name in ("sdk", "rocprofv3"))
    same = ["kernel", "region", "gpu", "grid_x", "workgroup_x"]
    assert launched(ours) == "ABCDEFGAA"
    assert ours.dispatches[same].equals(theirs.dispatches[same])
    assert set(theirs.stalls["kernel"].dropna()) == set(ours.stalls["kernel"]) == set("ABCDEFG")
    with pytest.raises(rocnb.OptionError, match="rocprofv3 cannot honour --regions"):
        launch(command, regions="R1", backend="rocprofv3")


@pytest.mark.device(only=("nullgpu", "amd"))
def test_a_program_that_hipcc_built_shows_its_own_lines(gpu, tmp_path):
    (source := tmp_path / "chase.hip").write_text(
        "#include <hip/hip_runtime.h>\n"
        "__global__ void chase(int* p) {\n"
        "  p[threadIdx.x] = p[p[threadIdx.x] & 255];\n"
        "}\n"
        "int main() { int* p; if (!hipMalloc(&p, 1024)) chase<<<2000000, 256>>>(p); }\n"
    )
    architecture = f"--offload-arch={rocnb.devices.arming.current_device().counter_architecture()}"
    hipcc = [ROCM / "bin/hipcc", architecture, "-g", "-O2", source, "-o", tmp_path / "chase"]
    subprocess.run(hipcc, check=True, capture_output=True)
    p = launch([tmp_path / "chase"], block=21)
    assert p.kernels["kernel"].tolist() == ["chase(int*)"]
    hottest = p.lines.sort_values("caused").iloc[-1]
    assert (Path(hottest["file"]), hottest["line"]) == (source, 3)


@pytest.mark.device(only=("sim",))
def test_rocprofv3_cannot_run_on_the_simulator(gpu):
    assert "needs an AMD GPU and the rocprofv3" in str(failure(["true"], backend="rocprofv3"))
    assert "cannot honour --threads" in str(failure(["true"], backend="rocprofv3", threads=True))
