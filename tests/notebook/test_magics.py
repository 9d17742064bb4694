"""The magics in a real IPython kernel."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import backends
from support.kernel import start_kernel

from rocnb.notebook.cells import below_magic

HIP = """%%hip m
__global__ void gather(const int* index, float* values) {
  int at = index[threadIdx.x] & 255;
  values[threadIdx.x] = values[at] * 2;
}
"""
SETUP = """import rocnb
index, values = rocnb.hip.array(range(256), "int32"), rocnb.hip.empty(256)
def launch(blocks=1):
    m.gather[blocks, 256](index, values)
"""


@pytest.fixture(
    scope="module", params=backends.available(backends.Setup(only=("sim", "nullgpu", "amd")))
)
def kernel(request, tmp_path_factory):
    backend = backends.Backend(request.param, backends.Setup(), tmp_path_factory.mktemp("kernel"))
    with start_kernel(backend.environment, backend.folder) as running:
        for cell in ("%load_ext rocnb", HIP, SETUP):
            running.run(cell)
        yield running


def refusal(kernel, line):
    reply = kernel.run(f"{line}\nran = True", check=False)
    assert (reply.status, reply.displays) == ("error", [])
    assert "ran" not in kernel.evaluate("dir()")
    assert "Traceback" not in reply.stderr + "".join(reply.errors)
    return reply.stderr


def test_one_cell_gives_kernels_stalls_and_the_line(kernel):
    reply = kernel.run(
        "%%rocprof --block 21 --regions step -o p\n"
        "launch()\n"
        "for _ in range(20):\n"
        "    with rocnb.region('step'):\n"
        "        launch(200_000)\n"
    )
    [shown] = reply.displays
    assert kernel.evaluate("p.kernels['calls'].tolist()") == [20]
    for part in ("gather", "WAITCNT", "Cell [2]", "int at = index[threadIdx.x]"):
        assert part in shown["text/plain"]
    assert "data:image/" in shown["text/html"]
    assert ("SIMULATED" in shown["text/html"]) == kernel.evaluate("p.simulated")
    assert reply.stdout + reply.stderr == ""


def cells_of(page):
    text = (backends.ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.S)


def test_the_readme_s_cells_run_in_a_new_kernel(tmp_path):
    load, profiled = cells_of("README.md")
    normalise = "%%hip m\n__global__ void normalise(int* x, int* out, int row, int column) {}"
    names = "normalise, grid = m.normalise, (1, 1); x = out = None; row_stride = column_stride = 1"
    device = backends.Backend("sim", backends.Setup(), tmp_path)
    with start_kernel(device.environment, tmp_path) as kernel:
        for cell in (load, normalise, names, profiled):
            kernel.run(cell)
        assert kernel.evaluate("p.kernels['calls'].tolist()") == [30]


@pytest.mark.slow
def test_getting_started_finds_and_mends_the_fault_that_it_describes(tmp_path):
    device = backends.Backend("sim", backends.Setup(), tmp_path)
    with start_kernel(device.environment, tmp_path) as kernel:
        kernel.run("batches = []")
        for cell in cells_of("docs/getting-started.md"):
            kernel.run(cell)
        faults = "{}.findings.query('kind == \"poor_coalescing\"')['line'].tolist()"
        assert kernel.evaluate(faults.format("before")) == [5]
        assert kernel.evaluate(faults.format("after")) == []


def test_a_profiled_cell_is_an_ordinary_one(kernel):
    kernel.run("import asyncio, inspect; runs = []")
    reply = kernel.run(
        "%%rocprof -q\n"
        "runs.append(await asyncio.sleep(0, 'once'))\n"
        "def defined_here():\n"
        "    return '{braces} $dollar'\n"
        "print('printed')\n"
        "6 * 7"
    )
    assert (reply.value, reply.stdout, reply.displays) == ("42", "printed\n", [])
    assert kernel.evaluate("runs") == ["once"]
    assert kernel.evaluate("inspect.getsourcelines(defined_here)") == (
        ["def defined_here():\n", "    return '{braces} $dollar'\n"],
        3,
    )


def test_an_error_gives_one_traceback_and_keeps_the_profile(kernel):
    reply = kernel.run("%%rocprof -o p\nlaunch()\n1 / 0\nlaunch()", check=False)
    [traceback] = reply.errors
    assert (reply.status, len(reply.displays)) == ("error", 1)
    assert "----> 3 1 / 0" in traceback
    assert "__rocprof__" not in traceback
    assert kernel.evaluate("len(p.dispatches)") == 1


def test_an_interrupt_gives_one_traceback_and_keeps_the_profile(kernel):
    cell = "%%rocprof -o p\nimport time\nlaunch()\nprint('now', flush=True)\ntime.sleep(100)"
    reply = kernel.run(cell, check=False, interrupt_on="now")
    assert (reply.status, len(reply.errors)) == ("error", 1)
    assert "KeyboardInterrupt" in reply.errors[0]
    assert kernel.evaluate("len(p.dispatches)") == 1


def test_a_syntax_error_starts_nothing(kernel):
    assert "SyntaxError" in kernel.run("%%rocprof\nlaunch(]", check=False).errors[0]
    assert not kernel.evaluate("rocnb._native.active()")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%%rocprof --block 99", "there is no block 99. The blocks are 0 (topstats)"),
        ("%%rocprof --blok 21", "Did you mean --block?"),
        ("%%rocprof --block 21 --pc-sampling-interval soon", "give a whole number"),
        ("%%rocprof --regions a b", "Lists take commas"),
        ("%%rocprof --baseline nothing", "No run is named 'nothing'"),
        ("%%rocprof --cluster nothing", "There is no variable nothing"),
        ("%%rocprof --save /dev/null/run.rocnb", "no writable folder"),
        ("%%rocprof --path a.rocnb", "does not apply to a cell"),
        ("%rocprof", "nothing to profile"),
        ("%rocprof ./app 3", "write `-- ./app 3`"),
        ("%rocprof sh train.sh 3", "write `-- sh train.sh 3`"),
        ("%%rocprof --device sim", "ROCNB_DEVICE"),
        ("%%rocprof --help", "`%%rocprof?` describes every option"),
        ("%%rocprof -o run.rocnb", "use --save for a file"),
        ("%rocprof --", "no command to run"),
        ("%rocprof -- 'open", "Check its quotes"),
        ("%rocprof --path absent.rocnb", "absent.rocnb"),
    ],
)
def test_a_mistake_gets_a_short_message_and_runs_nothing(kernel, line, message):
    assert message in refusal(kernel, line)


def test_profiles_do_not_nest(kernel):
    reply = kernel.run("%%rocprof -q -o p\nlaunch()\n%rocprof launch()", check=False)
    assert "do not nest" in reply.stderr
    assert kernel.evaluate("len(p.dispatches)") == 1


def test_a_statement_is_untouched_and_sees_local_names(kernel):
    reply = kernel.run("%rocprof -q --block 0 21 launch() or '{index} $values'")
    assert reply.value == "'{index} $values'"
    kernel.run("def f(blocks):\n    %rocprof -q -o p launch(blocks)\nf(3)")
    assert kernel.evaluate("p.dispatches['grid_x'].tolist()") == [768]


def test_other_cell_magics_go_inside_or_outside(kernel):
    assert "Wall time" in kernel.run("%%rocprof -q -o a\n%%time\nlaunch()").stdout
    assert kernel.run("%%capture\n%%rocprof -o b\nlaunch(); launch()").displays == []
    assert kernel.evaluate("(len(a.dispatches), len(b.dispatches))") == (1, 2)


def test_each_cell_of_a_notebook_under_run_is_a_profile_of_its_own(kernel, tmp_path):
    sources = ["%%rocprof -q -o a\nlaunch()", "launch()", "%%rocprof -q -o b\nlaunch(); launch()"]
    cells = [
        {
            "cell_type": "code",
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for source in sources
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "other.ipynb").write_text(json.dumps(notebook))
    kernel.run(f"%run {tmp_path}/other.ipynb")
    assert kernel.evaluate("(len(a.dispatches), len(b.dispatches))") == (1, 2)


def test_only_rerun_runs_a_cell_again(kernel):
    kernel.run("runs = 0")
    kernel.run("%%rocprof -q --block 7 21\nruns += 1\nlaunch()")
    assert kernel.evaluate("runs") == 1
    reply = kernel.run("%%rocprof -q --block 7 21 --rerun -o p\nruns += 1\nlaunch(500_000)\nruns")
    assert (reply.stdout, reply.value) == ("[Run 1/3]\n[Run 2/3]\n[Run 3/3]\n", "2")
    assert kernel.evaluate("(runs, len(p.dispatches), len(p.stalls) > 0)") == (4, 1, True)
    timed = kernel.run("%%rocprof -q --block 7 --rerun\n%%time\nlaunch()")
    assert timed.stdout.count("Wall time") == 2
    assert kernel.evaluate("bool(p.metrics['value'].notna().all())")


def test_a_rerun_that_fails_or_differs_says_so(kernel):
    kernel.run("runs = 0")
    cell = "%%rocprof -q --block 7 21 --rerun -o p\nruns += 1\nlaunch(runs)\nassert runs < 2"
    reply = kernel.run(cell, check=False)
    assert (reply.status, len(reply.errors), kernel.evaluate("runs")) == ("error", 1, 2)
    notes = " ".join(kernel.evaluate("p.completeness.notes"))
    assert "stopped in run 2 of 3" in notes
    assert "Run 2 did not repeat the first" in notes
    assert "no --rerun" in refusal(kernel, "%%rocprof --rerun\nawait asyncio.sleep(0)")


def test_saving_opening_and_a_baseline(kernel, tmp_path):
    saved = tmp_path / "my run.rocnb"
    outputs = f"--save '{saved}' --output-format txt --output-name {tmp_path}/report"
    kernel.run(f"%rocprof -q -n first {outputs} launch()")
    assert "gather" in (tmp_path / "report.txt").read_text()
    assert "gather" in kernel.run(f"%rocprof --path '{saved}' -o opened").text
    for baseline in ("first", "opened", f"'{saved}'"):
        reply = kernel.run(f"%rocprof --baseline {baseline} -o p launch()")
        assert len(reply.displays) == 2
        assert kernel.evaluate("p.comparison.kernels['verdict'].tolist()") == ["inconclusive"]


def test_a_program_s_output_and_failure_show_in_the_cell(kernel):
    reply = kernel.run("%rocprof -o p -- sh -c 'echo out; echo err >&2; exit 5'", check=False)
    assert (reply.status, reply.stdout) == ("error", "out\n")
    assert reply.stderr.startswith("err\nUsageError: sh failed with exit status 5")
    assert "partial: the program failed with exit status 5" in reply.text


def test_listing_the_metrics_runs_nothing(kernel):
    assert "Bank Conflicts/Access" in kernel.run("%rocprof --list-metrics --block 12").text
    assert "SQ_LDS_BANK_CONFLICT" in kernel.run("%rocprof --list-counters").text


def test_a_compile_error_is_at_the_cell_s_line(kernel):
    reply = kernel.run("%%hip broken\n__global__ void k() {\n  nothing();\n}", check=False)
    assert f"Cell [{kernel.evaluate('len(In)') - 2}]:3:3: error" in reply.stderr


def test_the_extension_reloads_and_unloads(kernel):
    kernel.run("%reload_ext rocnb")
    assert len(kernel.run("%%rocprof -o p\nlaunch()").displays) == 1
    assert kernel.evaluate("len(p.dispatches)") == 1
    kernel.run("%%rocprof -q -o p\nlaunch()\n%unload_ext rocnb\nlaunch()")
    assert kernel.evaluate("(len(p.dispatches), rocnb._native.active())") == (2, False)
    assert "not found" in kernel.run("%%rocprof\nlaunch()", check=False).stderr
    kernel.run("%load_ext rocnb")


def test_with_no_gpu_the_profile_says_why_and_block_21_is_refused(host_kernel):
    assert "host alone" in host_kernel.run("%%rocprof\nsum(range(1000))").text
    assert "ROCNB_DEVICE=sim" in refusal(host_kernel, "%%rocprof --block 21")
    assert "ROCNB_DEVICE=sim" in refusal(host_kernel, "%%rocprof --block 2")
    assert "ROCNB_DEVICE=sim" in refusal(host_kernel, "%%hip m")


@pytest.mark.device(only=("sim", "nullgpu", "amd"))
def test_the_installed_kernel_is_armed_before_its_first_cell(backend):
    data = backend.folder / "data"
    backend.run(sys.executable, "-m", "rocnb", "install-kernel", JUPYTER_DATA_DIR=str(data))
    spec = json.loads(Path(data, "kernels/rocnb/kernel.json").read_text())
    assert spec["display_name"] == "Python (rocnb)"
    with start_kernel(backend.environment, backend.folder, spec["argv"]) as kernel:
        for cell in (HIP, SETUP, "launch()", "%rocprof -q -o p launch()"):
            kernel.run(cell)
        assert kernel.evaluate("len(p.dispatches)") == 1


def test_loading_imports_neither_pandas_nor_the_sdk():
    code = """
import sys, IPython, rocnb
assert "numpy" not in sys.modules
IPython.InteractiveShell.instance().run_line_magic("load_ext", "rocnb")
print("pandas" in sys.modules, rocnb._native.rocm_sdk_loaded())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\n"


def test_a_secret_in_an_earlier_cell_is_in_no_result(kernel, tmp_path):
    kernel.run("TOKEN = 'hf_secret'\ndef step():\n    m.gather[200_000, 256](index, values)\n")
    [shown] = kernel.run(
        f"%%rocprof --block 21 --save {tmp_path}/p.rocnb\n# my note\nstep()"
    ).displays
    saved = "".join(
        kernel.evaluate(f"rocnb.open('{tmp_path}/p.rocnb').capture['sources']['text'].tolist()")
    )
    assert "hf_secret" not in saved + shown["text/plain"] + shown["text/html"]
    for part in ("\ndef step():", "# my note", "__global__ void gather"):
        assert part in saved


@pytest.mark.parametrize("magic", ["%%time", "%%timeit -n1 -r1", "%%capture", "%%time\n%%capture"])
def test_a_cell_keeps_its_lines_under_another_magic(kernel, magic):
    launch = "m.gather[1, 256](index, values)"
    kernel.run(f"%%rocprof -q -o p\n{magic}\n\nx = 1\n{launch}")
    lines = "p.python_lines.query('launches > 0')[['python_line', 'source']].to_numpy().tolist()"
    assert kernel.evaluate(lines) == [[5 + magic.count("\n"), launch]]


def test_a_failed_cell_ends_before_its_traceback_and_is_partial_everywhere(kernel):
    kernel.run("class Slow(Exception):\n    def _render_traceback_(self): launch(); return []")
    reply = kernel.run("%%rocprof -o p\nlaunch()\nraise Slow", check=False)
    assert kernel.evaluate("(len(p.dispatches), p.completeness.partial)") == (1, True)
    assert "partial: the code raised Slow" in reply.text
    assert "is partial" in kernel.evaluate("repr(rocnb.compare(p, p))")


def test_what_a_cell_runs_does_not_end_its_profile(kernel):
    inner = "get_ipython().run_cell('1 / 0'); get_ipython().run_cell('')"
    kernel.run(f"%%rocprof -q -o p\n{inner}\n%reload_ext rocnb\nlaunch()", check=False)
    assert kernel.evaluate("(len(p.dispatches), p.completeness.partial)") == (1, False)


def test_idle_time_in_a_cells_await_belongs_to_that_line(kernel):
    kernel.run("%%rocprof -q -o p\nimport asyncio\nawait asyncio.sleep(0.3)\nlaunch()")
    assert kernel.evaluate("int(p.python_lines.sort_values('idle_ns').python_line.iloc[-1])") == 3


def test_a_statement_in_a_function_sees_its_locals_in_a_comprehension(host_kernel):
    host_kernel.run("def f(k):\n    r = %rocprof -q [k * i for i in range(3)]\n    return r")
    assert host_kernel.evaluate("f(2)") == [0, 2, 4]


@pytest.mark.parametrize("below", ["", "%%time\n"])
def test_comments_may_stand_above_the_magic(kernel, below):
    kernel.run(f"\n# %% A title\n\n  # more\n%%rocprof -q -o p\n{below}launch()")
    assert kernel.evaluate("p.completeness.recorded") == 1
    reply = kernel.run(f"# why\n%%rocprof -q\n{below}1 / 0", check=False)
    assert f"line {3 + bool(below)}" in reply.errors[0]
    assert "__rocprof__" not in reply.errors[0]


def test_a_cell_with_a_comment_above_the_magic_is_run_again_on_its_own_lines():
    assert below_magic("\n# why\n%%rocprof --rerun\nlaunch()") == "\n\n\nlaunch()"
    assert below_magic("# %%rocprof\nlaunch()") == "# %%rocprof\nlaunch()"
