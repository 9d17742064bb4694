import json
import os
import subprocess
from pathlib import Path

import pytest
from support.captures.compiled import compile_cell

from rocnb.arch import isa
from rocnb.arch.isa import disassembler
from rocnb.capture.frames import parse_frames, user_frame
from rocnb.hip.compiler import compile_source

KERNELS = Path(__file__).parents[2] / "analysis/findings/findings.hip"
LABELLED = """extern "C" __global__ void k() {
  asm volatile("again:\\n s_nop 0\\n s_cbranch_scc1 again\\n .long 0xffffffff\\n s_nop 1");
}"""


def rocm_tool(name):
    rocm = os.environ.get("ROCM_PATH")
    return (rocm and isa.llvm_tool(Path(rocm), name)) or pytest.skip(f"no {name} in ROCM_PATH")


@pytest.mark.parametrize("source", [KERNELS.read_text(), LABELLED], ids=["compiled", "labelled"])
def test_both_disassemblers_agree(source):
    objdump = rocm_tool("llvm-objdump")
    code = isa.CodeObject(compile_cell(source))
    chosen = code.functions[::2]
    ours = disassembler.with_library(disassembler.llvm_library(), code, chosen)
    assert ours == disassembler.with_objdump(objdump, code, chosen)
    assert {code.function_at(offset) for offset in ours} == set(chosen)


def test_with_no_rocm_and_no_sim_extra_an_objdump_on_path_serves(monkeypatch):
    code = isa.CodeObject(compile_cell(LABELLED))
    expected = disassembler.disassemble(code, code.functions)
    monkeypatch.setenv("PATH", str(rocm_tool("llvm-objdump").parent))
    monkeypatch.setattr(disassembler, "rocm_roots", list)
    monkeypatch.setattr(disassembler, "llvm_library", lambda: None)
    assert disassembler.disassemble(code, code.functions) == expected


def test_a_branch_gives_its_distance_and_data_does_not_stop_the_listing():
    code = isa.CodeObject(compile_cell(LABELLED))
    [listed] = isa.decode(code, code.functions).functions.values()
    assert [row.text for row in listed][:4] == [
        *("s_nop 0", "s_cbranch_scc1 65534", ".long 0xffffffff", "s_nop 1")
    ]


@pytest.mark.parametrize("flags", [[], ["-g"], ["-gdwarf-4"]], ids=str)
def test_frames_equal_llvm_symbolizer_s(flags, tmp_path):
    symbolizer = rocm_tool("llvm-symbolizer")
    rocm = Path(os.environ["ROCM_PATH"])
    source = f"namespace inner {{\n{KERNELS.read_text().partition('runtime.h>')[2]}}}"
    image = compile_source(source, filename="/k.hip", arch="gfx942", flags=flags, rocm=rocm)
    (tmp_path / "image").write_bytes(image)
    code = isa.CodeObject(image)
    rows = [row for rows in isa.decode(code, code.functions).functions.values() for row in rows]
    answers = subprocess.check_output(
        [symbolizer, f"--obj={tmp_path / 'image'}", "--output-style=JSON"],
        input="\n".join(hex(row.offset) for row in rows),
        text=True,
    )
    theirs = [
        tuple(
            (os.path.normpath(frame["FileName"]), frame["Line"] or None)
            for frame in json.loads(answer)["Symbol"]
        )
        for answer in answers.splitlines()
    ]
    assert [row.frames for row in rows] == theirs
    assert max(map(len, theirs)) >= 3


def test_no_llvm_enters_this_process():
    code = isa.CodeObject(compile_cell(LABELLED))
    assert disassembler.with_library(disassembler.llvm_library(), code, code.functions)
    assert "librocmllvm" not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("/opt/rocm-7.1.1/include/a.h:? -> /opt/rocm/b.h:308 -> /app/v.cpp:36", ("/app/v.cpp", 36)),
        ("./pipeline.hip:20 -> ./pipeline.hip:30", ("./pipeline.hip", 20)),
        ("/x/site-packages/triton/language/standard.py:9 -> <cell>:4", ("<cell>", 4)),
        ("app.cpp:0 -> app.cpp:7", ("app.cpp", 7)),
        ("app.cpp:?", ("app.cpp", None)),
        ("app.cpp:12:3", ("app.cpp", 12)),
        ("/r/include/hip/a.h:1 -> /r/include/rocprim/b.h:2", ("/r/include/rocprim/b.h", 2)),
        ("", (None, None)),
    ],
)
def test_the_user_s_frame(chain, expected):
    assert user_frame(chain) == expected


def test_a_chain_keeps_every_frame():
    assert parse_frames("a b.h:? -> c.cpp:3") == [("a b.h", None), ("c.cpp", 3)]
