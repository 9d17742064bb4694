"""`--att`. Neither the simulator nor nullgpu can trace, so a script stands in for rocprofv3."""

import json
import re
import runpy
import sys

import pytest
from support.backends import ROCM

import rocnb
from rocnb.collect.runners import rocprofv3
from rocnb.options import Options

STAND_IN = """#!{python}
import json, pathlib, sys
from support.captures.traced import write_launches, write_trace
pathlib.Path({log!r}).write_text(json.dumps(sys.argv[1:]))
folder = pathlib.Path(sys.argv[sys.argv.index("--output-directory") + 1])
write_launches(folder / "host_12_kernel_trace.csv", "fill", "gemm", "gemm")
write_trace(folder, ["s_barrier", "s_endpgm"], [(0, 400), 1], name="gemm", dispatch=3, waves=2)
"""


def flags(**keywords):
    return list(rocprofv3.trace_flags(Options.from_keywords("launch", {"att": True, **keywords})))


@pytest.mark.device(only=("sim",))
def test_a_launch_comes_back_with_its_trace(gpu, tmp_path):
    with pytest.raises(rocnb.DeviceError, match="--att needs an AMD GPU and the rocprofv3"):
        rocnb.launch(["true"], att=True)
    tool, log = tmp_path / "rocprofv3", tmp_path / "arguments"
    tool.write_text(STAND_IN.format(python=sys.executable, log=str(log)))
    tool.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rocprofv3, "_find", lambda _: str(tool))
        p = rocnb.launch(["true"], att=True, kernel="gemm", dispatch=2)
    assert "--att --kernel-include-regex gemm --kernel-iteration-range [2-2] --" in " ".join(
        json.loads(log.read_text())
    )
    assert p.dispatches["dispatch_id"].tolist() == [3]
    assert p.waves[["kernel", "dispatch_id"]].to_numpy().tolist() == [["gemm", 3]] * 2


def test_a_kernel_s_name_is_no_pattern():
    pattern = flags(kernel=["f<a[2], (b)1>(x?)", "gemm*tail"])[-1]
    names = ["void f<a[2], (b)1>(x*)", "my_gemm_and_tail", "f<a2, b1>x", "gemm"]
    assert [bool(re.search(pattern, name)) for name in names] == [True, True, False, False]


@pytest.mark.skipif(not (ROCM / "bin/rocprofv3").exists(), reason="there is no rocprofv3")
def test_rocprofv3_s_own_parser_takes_the_flags():
    parse = runpy.run_path(str(ROCM / "bin/rocprofv3"))["parse_arguments"]
    given, command = parse([*flags(kernel="a,b", dispatch="2,5:6"), "-d", "out", "--", "app"])
    assert (given.advanced_thread_trace, given.kernel_include_regex) == (True, "a|b")
    assert (given.kernel_iteration_range, command) == (["[2-2]", "[5-6]"], ["app"])


@pytest.mark.parametrize(
    ("mode", "more", "message"),
    [
        ("cell", {}, "use it with a launched program"),
        ("launch", {"block": 21}, "needs the GPU to itself"),
        ("launch", {"backend": "sdk"}, "Only rocprofv3"),
    ],
)
def test_what_cannot_go_with_it_is_refused(mode, more, message):
    with pytest.raises(rocnb.OptionError, match=message):
        Options.from_keywords(mode, {"att": True, **more})
