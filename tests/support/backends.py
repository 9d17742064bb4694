"""The devices that tests can run on: the simulator, ROCm over nullgpu, and a physical GPU."""

import fcntl
import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.effort import EFFORT

import rocnb

ROOT = Path(__file__).parents[2]
CAPTURES = Path(os.environ.get("ROCNB_CAPTURES") or ROOT.parent / "shared/captures")
ROCM = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
HAS_ROCM = (ROCM / "lib/librocprofiler-sdk.so.1").exists()
# Devices that log what they really did.
SIMULATED = ("sim", "nullgpu")


@dataclass(frozen=True)
class Setup:
    only: tuple[str, ...] = ()  # names of backends; all if empty
    gpus: int = 1
    fresh: bool = False  # a process of its own, in which rocnb is not armed yet
    log: bool = False  # keep the device's log for `Gpu.truth`
    sim: str = ""  # faults, as in ROCNB_SIM
    nullgpu: tuple[tuple[str, str], ...] = ()  # NULLGPU_* variables


def available(setup):
    """ROCNB_TEST_DEVICES, such as "sim,nullgpu", overrides what is detected."""
    detected = ["sim", *(["amd"] if rocnb.has_amd_gpu() else ["nullgpu"] * HAS_ROCM)]
    chosen = os.environ.get("ROCNB_TEST_DEVICES")
    names = chosen.split(",") if chosen else detected
    only = setup.only or (SIMULATED if setup.log or setup.gpus > 1 else names)
    return [name for name in names if name in only]


def build_once(target, command):
    """Test processes that run side by side share what they build."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target.parent / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return target


@functools.cache
def nullgpu_library():
    folder = ROOT / "build/nullgpu"
    command = ["make", "-s", "-j2", "-C", ROOT / "tests/nullgpu", f"BUILD={folder}"]
    return build_once(folder / "libnullgpu.so", command)


@dataclass(frozen=True)
class Backend:
    name: str
    setup: Setup
    folder: Path

    @property
    def log(self):
        return self.folder / "truth.jsonl"

    @property
    def environment(self):
        """For a process that is to use this device."""
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("ROCNB_", "ROCPROF"))}
        variables["ROCNB_STRESS"] = str(EFFORT)
        variables["ROCNB_DEVICE"] = "amd" if self.name == "nullgpu" else self.name
        variables["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])
        )
        if self.name == "sim":
            log = f"log={self.log}" * self.setup.log
            variables["ROCNB_SIM"] = f"gpus={self.setup.gpus},{log},{self.setup.sim}"
        if self.name == "nullgpu":
            variables |= {
                "LD_PRELOAD": str(nullgpu_library()),
                "PATH": f"{ROCM / 'bin'}:{variables['PATH']}",
                "NULLGPU_GPUS": str(self.setup.gpus),
                "NULLGPU_ONE_ISA": str(int((ROCM / "lib/libamdhip64.so.6").exists())),
                "NULLGPU_SAMPLES_PER_TICK": "304",
                **({"NULLGPU_LOG": str(self.log)} if self.setup.log else {}),
                **dict(self.setup.nullgpu),
            }
        return variables

    def run(self, *command, check=True, timeout=120, **variables):
        done = subprocess.run(
            [str(word) for word in command],
            env=self.environment | variables,
            capture_output=True,
            text=True,
            timeout=timeout,
            cwd=self.folder,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done
