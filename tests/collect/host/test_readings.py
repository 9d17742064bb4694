"""amd-smi's readings, from a library that stands in for AMD's."""

import os
import sqlite3
import sys
import time
from pathlib import Path

import pytest

import rocnb
from rocnb.collect.smi import readings as smi

SECOND_GPU = {
    "busy_percent": 22,
    "memory_bytes": 0x20 << 32,
    "power_watts": 222,
    "temperature_celsius": 50,
}
FIRST_GPU = {
    "busy_percent": 11,
    "memory_bytes": 0x10 << 32,
    "power_watts": 111,
    "temperature_celsius": 70,
}


@pytest.fixture
def library(build):
    return build("amd_smi", "-shared", "-fPIC")


def monitored(gpu, library, number):
    """Twice, since the reader is still starting during the first."""
    rocnb.arm()
    smi._library = lambda device: Path(library)
    gpu.use(number)
    for _ in range(2):
        with rocnb.profile() as profile:
            gpu.launch("A")
            time.sleep(0.3)
    return profile


@pytest.mark.device(only=("sim",), gpus=2, fresh=True)
@pytest.mark.slow
def test_readings_go_to_the_gpu_at_their_bus_address(gpu, library, tmp_path):
    for number, expected in enumerate([FIRST_GPU, SECOND_GPU]):
        profile = monitored(gpu, library, number)
        readings, metadata = profile.gpu_metrics, profile.capture.metadata
        assert set(readings["gpu"]) == {number}
        assert set(zip(readings["metric"], readings["value"], strict=True)) == set(expected.items())
        assert readings["time_ns"].nunique() > 1
        assert readings["time_ns"].between(metadata.start_ns, metadata.end_ns).all()
    assert "GPU 1 power" in profile.charts.timeline().to_json()
    with pytest.warns(UserWarning, match="cannot hold"):
        profile.export(tmp_path / "run.db", "rocpd")
    with sqlite3.connect(tmp_path / "run.db") as database:
        assert database.execute("select count(*) from rocpd_pmc_event").fetchone() == (
            len(readings),
        )

    program = (
        "import rocnb, time\nrocnb.hip.empty(1, 'int8')\nwith rocnb.region('r'): time.sleep(0.3)"
    )
    launched = rocnb.launch([sys.executable, "-c", program]).gpu_metrics
    assert launched.query("metric == 'power_watts'").groupby("gpu")["value"].max().tolist() == [
        111,
        222,
    ]


@pytest.mark.device(only=("sim",), fresh=True)
def test_a_failing_library_costs_only_its_readings(gpu, library):
    faults = {"crash": "crashed", "driver": "status 34", "elsewhere": "bus address of GPU 0"}
    for fault, words in faults.items():
        os.environ["SMI_FAULT"] = fault
        profile = monitored(gpu, library, 0)
        assert (len(profile.dispatches), len(profile.gpu_metrics)) == (1, 0)
        assert words in " ".join(profile.capture.metadata.notes)
        smi._end_idle()
        smi._idle.clear()
