import os
import subprocess
import sys

import pytest

from rocnb.devices.rocm import machine, stack
from rocnb.errors import DeviceError

SDK = "librocprofiler-sdk.so.1"


def test_pytorch_s_sdk_comes_before_pip_s_and_that_before_rocm_path(tmp_path, monkeypatch):
    places = [tmp_path / name / "lib" / SDK for name in ("torch", "_rocm_sdk_core", "rocm")]
    for place in places:
        place.parent.mkdir(parents=True)
        place.touch()
        (place.parents[1] / "__init__.py").write_text("raise SystemExit('must not be imported')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    for place in places:
        assert stack.find_amd_stack().sdk == place
        place.unlink()
    places[2].with_suffix(".0").touch()
    with pytest.raises(DeviceError, match=r"older than rocprofiler-sdk 1\.0"):
        stack.find_amd_stack()
    monkeypatch.setenv("ROCNB_SDK", str(tmp_path / "absent"))
    with pytest.raises(DeviceError, match="ROCNB_SDK names no file"):
        stack.find_amd_stack()


@pytest.mark.skipif(machine.has_amd_gpu(), reason="this machine has an AMD GPU")
def test_with_no_gpu_nothing_falls_back_to_the_simulator():
    code = "import rocnb\nwith rocnb.profile() as p: pass\nprint(p.simulated)"

    def run(device):
        environment = os.environ | {"ROCNB_DEVICE": device}
        return subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )

    assert (run("auto").stdout, run("sim").stdout) == ("False\n", "True\n")
    assert "No AMD GPU was found: there is no /dev/kfd" in run("amd").stderr
    assert "Choose from auto, amd" in run("mi300").stderr
