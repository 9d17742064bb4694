"""A real kernel, and launched programs on every Python that this machine has."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.kernel import start_kernel

import rocnb
from rocnb.devices.rocm.stack import SIMULATED

PYENV = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")

SCRIPT = """\
import ctypes, dataclasses, sys, threading, time
def numbers():
    yield from range(3)
def wärme(hip):
    hip.hipDeviceSynchronize()
    time.sleep(0.3)
class Job:
    def run(self):
        wärme(ctypes.CDLL(sys.argv[1]))
thread = threading.Thread(target=Job().run)
thread.start()
thread.join()
sum(numbers())
@dataclasses.dataclass
class Other:
    size: int
    @staticmethod
    def run():
        def inner():
            pass
        return (lambda: inner())()
Other(1).run()
"""

CELL = """%%rocprof --sample --threads --functions -o p
def work():
    for _ in range(10):
        print(end=" ", flush=True)
        kernels.A[1, 1]()
        time.sleep(0.02)
work()
await asyncio.sleep(0.1)
"""


@functools.cache
def pythons():
    found = [sys.executable]
    for minor in {10, 11, 12, 13, 14, 15} - {sys.version_info.minor}:
        name = f"python3.{minor}"
        paths = [shutil.which(name), *map(str, PYENV.glob(f"versions/*/bin/{name}"))]
        found += [
            path
            for path in paths
            if path and not subprocess.run([path, "-V"], capture_output=True).returncode
        ][:1]
    return found


@pytest.mark.device(only=("sim",))
@pytest.mark.parametrize("python", pythons(), ids=os.path.basename)
def test_a_launched_python_has_lines_stacks_and_functions(gpu, python, tmp_path):
    script = tmp_path / "jöb.py"
    script.write_text(SCRIPT, encoding="utf-8")
    profile = rocnb.launch([python, script, SIMULATED.sdk], sample=True, functions=True)
    [call] = profile.api_calls.itertuples()
    assert (call.python_file, call.python_line) == (str(script), 5)
    assert "Job.run;wärme" in profile.stacks["stack"].tolist()
    assert "time.sleep(0.3)" in profile.python_lines.set_index("python_line").loc[6, "source"]
    counts = profile.functions.set_index("function")["count"].to_dict()
    names = ["Job", "Job.run", "wärme", "numbers", "Other", "Other.run"]
    names += ["Other.run.<locals>.inner", "Other.run.<locals>.<lambda>"]
    counts.pop("Other.__annotate__", None)  # from Python 3.14
    assert counts == dict.fromkeys(names, 1)


@pytest.mark.device(only=("sim",))
def test_a_cell_shows_its_own_lines_and_nothing_of_the_notebook(backend):
    with start_kernel(backend.environment, backend.folder) as kernel:
        kernel.run("%load_ext rocnb\nimport asyncio, time")
        kernel.run('%%hip kernels\nextern "C" __global__ void A() {}')
        text = kernel.run(CELL).text
        files = kernel.evaluate("p.capture['host_frames']['file'].dropna().tolist()")
        stacks = kernel.evaluate("p.stacks['stack'].tolist()")
        lines = kernel.evaluate("p.python_lines.set_index('location')['launches'].to_dict()")
        threads = kernel.evaluate("{*p.calls['thread_name'], *p.stacks['thread_name']}")
        calls = kernel.evaluate("p.calls['function'].tolist()")
    assert not [
        file for file in files if "/IPython/" in file or "/ipykernel/" in file or "/rocnb/" in file
    ]
    assert {"Cell [3];work", "Cell [3];sleep;(awaiting)"} <= set(stacks)
    assert lines["Cell [3], line 5"] == 10
    assert threads == {"MainThread"}
    assert calls == ["work"]
    assert "        kernels.A[1, 1]()" in text


AWAITING = """\
import asyncio, ctypes, sys
async def fetch():
    await asyncio.sleep(0.3)
async def main():
    ctypes.CDLL(sys.argv[1]).hipDeviceSynchronize()
    await fetch()
asyncio.run(main())
"""


@pytest.mark.device(only=("sim",))
@pytest.mark.parametrize("python", pythons(), ids=os.path.basename)
def test_a_suspended_task_has_its_stack(gpu, python, tmp_path):
    (script := tmp_path / "job.py").write_text(AWAITING)
    stacks = rocnb.launch([python, "-S", script, SIMULATED.sdk], sample=True).stacks["stack"]
    assert any(stack.endswith("main;fetch;sleep;(awaiting)") for stack in stacks)
