"""A file shows the text that ran, or none."""

import importlib.util
import os
import sys

import pytest

import rocnb
from rocnb.devices.rocm.stack import SIMULATED

pytestmark = pytest.mark.device(only=("sim",))

CODE = "def go(gpu):\n    gpu.launch('A', 1)\n    gpu.hip.call('hipDeviceSynchronize')\n"


def imported(path):
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("m", path))
    exec(compile(path.read_text(), str(path), "exec"), vars(module))
    return module


def text_of(profile, path):
    sources = profile.capture["sources"]
    return "".join(sources["text"][sources["file"] == str(path)])


@pytest.mark.parametrize(
    ("edited", "shown"),
    [("import os\n" + CODE, ""), (CODE.replace("1", "2"), ""), (CODE + "KEY = 1\n", CODE)],
)
def test_a_module_that_was_edited_after_its_import(gpu, tmp_path, edited, shown):
    (path := tmp_path / "model.py").write_text(CODE)
    module, before = imported(path), path.stat()
    path.write_text(edited)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with rocnb.profile() as p:
        module.go(gpu)
    assert text_of(p, path) == shown
    assert any("has changed" in note for note in p.completeness.notes) == (not shown)

    module = imported(path)
    with rocnb.profile() as p:
        module.go(gpu)
    assert "gpu.launch('A', " in text_of(p, path)


@pytest.mark.parametrize("edits", [False, True])
def test_a_script_that_is_edited_while_it_runs(gpu, tmp_path, edits):
    call = "ctypes.CDLL(sys.argv[1]).hipDeviceSynchronize()\n"
    edit = "time.sleep(0.02); open(__file__, 'w').write('wrong\\n' * 3)\n"
    (path := tmp_path / "train.py").write_text("import ctypes, sys, time\n" + call + edit * edits)
    p = rocnb.launch([sys.executable, "-S", path, SIMULATED.sdk], sample_hz=0)
    assert text_of(p, path) == ("" if edits else "\n" + call)
