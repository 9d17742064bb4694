"""The fixture, in a user's own pytest session."""

import sys
from xml.etree import ElementTree

import pytest

USERS_TESTS = """
import os
import pytest
import rocnb

SOURCE = 'extern "C" __global__ void scale(float* p) { p[threadIdx.x] *= 2; }'
WORSE = bool(os.environ.get("WORSE"))

@pytest.fixture(scope="module")
def launch():
    module, memory = rocnb.hip.compile(SOURCE), rocnb.hip.empty(256, "float32")
    return lambda times, groups=100_000: [module.scale[groups, 256](memory) for _ in range(times)]

@pytest.mark.parametrize("times", [10, 20], ids=["a/b", "A b"])
def test_unchanged(launch, rocnb_guard, times):
    with rocnb_guard(launches=0):
        launch(times)
    with rocnb_guard(launches=0, registers=0, spills=0):
        launch(1)

def test_slower(launch, rocnb_guard):
    with rocnb_guard("slower.rocnb", slower="50%", regions="hot"):
        launch(5 * WORSE)
        with rocnb.region("hot"):
            launch(20, 400_000 if WORSE else 100_000)

def test_nothing_launched(rocnb_guard):
    with rocnb_guard():
        pass
"""


def failures(backend, *flags, **variables):
    command = [sys.executable, "-m", "pytest", "-p", "rocnb.pytest_plugin", "--junitxml=report.xml"]
    backend.run(*command, *flags, check=False, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **variables)
    cases = list(ElementTree.parse(backend.folder / "report.xml").iter("testcase"))
    assert len(cases) == 4
    return {case.get("name"): problem.get("message") for case in cases for problem in case}


@pytest.mark.device(only=("sim",))
@pytest.mark.slow
def test_save_then_check(backend):
    (backend.folder / "test_mine.py").write_text(USERS_TESTS)
    saving = failures(backend, "--rocnb-save")
    assert list(saving) == ["test_nothing_launched"]
    assert "has no launches" in saving["test_nothing_launched"]
    assert len(list(backend.folder.glob("baselines/test_mine/test_unchanged-a-b-*.rocnb"))) == 4

    checking = failures(backend, WORSE="1")
    assert list(checking) == ["test_slower", "test_nothing_launched"]
    assert "(SIMULATED):\n- `scale` is" in checking["test_slower"]
    assert "the limit is +50%" in checking["test_slower"]
    assert "Make it with pytest --rocnb-save" in checking["test_nothing_launched"]


@pytest.mark.device(only=("sim",))
def test_importing_it_loads_no_pandas(backend):
    script = "import sys, rocnb.pytest_plugin; print({'pandas', 'numpy'} & set(sys.modules))"
    assert backend.run(sys.executable, "-c", script).stdout == "set()\n"
