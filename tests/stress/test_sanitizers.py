"""The collector, its host hooks and its stream, built with sanitizers, under 16 racing threads."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from support.backends import ROOT, build_once
from support.effort import EFFORT
from support.native import app, launch

import rocnb
from rocnb.collect.runners import settings

pytestmark = [pytest.mark.device(only=("sim",), fresh=True), pytest.mark.timeout(900 * EFFORT)]

SANITIZERS = {"address,undefined": "libasan.so", "thread": "libtsan.so"}


def build(sanitizer):
    folder = ROOT / "build" / sanitizer.replace(",", "-")
    flags = f"-fsanitize={sanitizer} -fno-sanitize-recover=all -g1"
    choices = ["-DROCNB_PYTHON=OFF", "-DCMAKE_BUILD_TYPE=", f"-DCMAKE_CXX_FLAGS={flags}"]
    build_once(folder / "app", ["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *choices])
    build_once(folder / "app", ["cmake", "--build", folder, "--parallel", "2"])
    shutil.copy(Path(rocnb.__file__).with_name("sim_counters.txt"), folder)
    source, device = ROOT / "tests/support/app.cpp", folder / "librocnb_sim.so"
    command = [
        "c++",
        "-std=c++17",
        *flags.split(),
        source,
        device,
        f"-Wl,-rpath,{folder}",
        "-o",
        folder / "app",
    ]
    return build_once(folder / "app", command)


@pytest.mark.parametrize("sanitizer", SANITIZERS)
def test_no_sanitizer_objects(gpu, sanitizer, tmp_path):
    program = build(sanitizer)
    command = app(gpu, "groups=20000 A", program)
    device = rocnb.devices.arming.current_device()
    own_sdk = device.settings() | {"sdk": [str(program.with_name("librocnb_sim.so"))]}
    device.settings = lambda: own_sdk
    settings._LIBRARIES = [str(program.with_name(Path(one).name)) for one in settings._LIBRARIES]
    runtime = subprocess.check_output(
        ["c++", f"-print-file-name={SANITIZERS[sanitizer]}"], text=True
    )
    reports = f"log_path={tmp_path}/report"
    os.environ.update(
        LD_PRELOAD=runtime.strip(),
        ASAN_OPTIONS=reports,
        # It would install these through our sigaction, before it can run instrumented code.
        TSAN_OPTIONS=f"{reports}:handle_segv=0:handle_sigbus=0:handle_sigfpe=0",
        UBSAN_OPTIONS=reports,
    )
    (tmp_path / "others").write_text("leak:libbfd")  # addr2line inherits the runtime
    os.environ["LSAN_OPTIONS"] = f"suppressions={tmp_path / 'others'}:print_suppressions=0"
    # ThreadSanitizer cannot cope with the widest address randomisation. Children inherit this.
    ctypes.CDLL(None).personality(0x0040000)
    try:
        turns = 40 * EFFORT
        p = launch([*command, f"race={turns}"], block=[7, 21], threads=True, sample_hz=500)
        assert p.completeness.launched + p.completeness.skipped == 1 + 16 * turns
        assert min(len(p.counters), len(p.stalls), len(p.calls), len(p.stacks)) > 0
        started = rocnb.launch([*command, f"race_until={tmp_path / 'stop'}"], attachable=True)
        pid = int(started.processes["pid"][0])
        kinds = [
            {"block": 21, "regions": "R1"},
            {"block": 7},
            {"threads": True, "memory_budget": 1},
        ]
        for options in kinds * 2 * EFFORT:
            assert rocnb.attach(pid, attach_duration_msec=400, **options).completeness.dropped == 0
        process = psutil.Process(pid)
        (tmp_path / "stop").touch()
        process.wait(60)
    finally:
        (tmp_path / "stop").touch()
        assert "".join(file.read_text() for file in tmp_path.glob("report*")) == ""


@pytest.mark.parametrize("sanitizer", SANITIZERS)
def test_no_sanitizer_objects_to_hooks_that_come_and_go(sanitizer):
    folder, programs = build(sanitizer).parent, ROOT / "tests/collect/host/programs"
    compiler = ["c++", "-std=c++17", f"-fsanitize={sanitizer}", "-g1", f"-I{ROOT / 'native'}"]
    library, driver = folder / "locks.so", folder / "driver"
    build_once(library, [*compiler, "-shared", "-fPIC", programs / "locks.cpp", "-o", library])
    collector = folder / "librocnb_collector.so"
    build_once(
        driver,
        [*compiler, programs / "stress.cpp", collector, f"-Wl,-rpath,{folder}", "-o", driver],
    )
    for _ in range(EFFORT):
        done = subprocess.run(["setarch", "-R", driver, library], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
