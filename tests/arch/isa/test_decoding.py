import json
import os
import subprocess
from pathlib import Path

import pytest
from elftools.dwarf import lineprogram
from elftools.dwarf.die import DIE
from support.captures.compiled import as_tensile_builds, compile_cell, listed

from rocnb.arch import isa
from rocnb.arch.isa.hsaco import disassembler
from rocnb.arch.isa.tools import llvm_tool
from rocnb.capture.frames import parse_frames, user_frame
from rocnb.hip.compiler import compile_source

KERNELS = Path(__file__).parents[2] / "analysis/findings/findings.hip"
LABELLED = """extern "C" __global__ void k() {
  asm volatile("again:\\n s_nop 0\\n s_cbranch_scc1 again\\n .long 0xffffffff\\n s_nop 1");
}"""
SEVERAL = """template <int N> __global__ void each(float* p) {
  atomicAdd(p + N, p[threadIdx.x] * N);
  __syncthreads();
}
""" + "".join(f"template __global__ void each<{n}>(float*);\n" for n in range(8))


def rocm_tool(name):
    rocm = os.environ.get("ROCM_PATH")
    return (rocm and llvm_tool(Path(rocm), name)) or pytest.skip(f"no {name} in ROCM_PATH")


def excerpts(*images):
    return [code.excerpt(f) for code in map(isa.CodeObject, images) for f in code.functions]


def plain(found):
    return [(offsets.tolist(), texts) for offsets, texts in found]


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_both_disassemblers_agree_over_several_code_objects(arch):
    objdump = rocm_tool("llvm-objdump")
    first = compile_cell(KERNELS.read_text()) if arch == "gfx942" else compile_cell(SEVERAL, arch)
    chosen = excerpts(first)[::2] + excerpts(compile_cell(LABELLED, arch))
    ours = plain(disassembler.with_library(disassembler.llvm_library(), chosen, list))
    assert ours == plain(disassembler.with_objdump(objdump, chosen, list))
    assert len(ours) == len(chosen) > 2


def test_with_no_rocm_and_no_sim_extra_an_objdump_on_path_serves(monkeypatch):
    expected = listed(compile_cell(LABELLED))
    monkeypatch.setenv("PATH", str(rocm_tool("llvm-objdump").parent))
    monkeypatch.setattr(disassembler, "rocm_roots", list)
    monkeypatch.setattr(disassembler, "llvm_library", lambda: None)
    assert listed(compile_cell(LABELLED)) == expected


def test_a_branch_gives_its_distance_and_data_does_not_stop_the_listing():
    assert [row.text for row in listed(compile_cell(LABELLED))["k"]][:4] == [
        *("s_nop 0", "s_cbranch_scc1 65534", ".long 0xffffffff", "s_nop 1")
    ]


def test_assembly_kernels_with_no_size_and_the_same_labels_stay_apart():
    found = listed(as_tensile_builds(compile_cell(SEVERAL)))
    for name, rows in listed(compile_cell(SEVERAL)).items():
        texts = [row.text for row in found[name]]
        assert texts[: len(rows)] == [row.text for row in rows]
        assert set(texts[len(rows) :]) <= {"s_nop 0"}


def test_only_the_wanted_function_s_lines_and_scopes_are_read(monkeypatch):
    code = isa.CodeObject(compile_cell(SEVERAL))
    parsed, parse = [], DIE._parse_DIE
    monkeypatch.setattr(DIE, "_parse_DIE", lambda die: parsed.append(1) or parse(die))
    rows, state = [], lineprogram.LineProgramEntry
    monkeypatch.setattr(lineprogram, "LineProgramEntry", lambda *a: rows.append(1) or state(*a))
    whole = listed(code.image)
    all_parsed, all_rows = len(parsed), len(rows)
    for function in (code.functions[0], code.functions[3], code.functions[-1]):
        parsed.clear(), rows.clear()
        [one] = isa.decode([code.excerpt(function)]).values()
        assert one.frames == [row.frames for row in whole[function.name]]
        assert max(map(len, one.frames)) > 1
        assert 0 < len(parsed) < all_parsed / 2
        assert 0 < len(rows) < all_rows / 6


@pytest.mark.parametrize("flags", [[], ["-g"], ["-gdwarf-4"]], ids=str)
def test_frames_equal_llvm_symbolizer_s(flags, tmp_path):
    symbolizer = rocm_tool("llvm-symbolizer")
    rocm = Path(os.environ["ROCM_PATH"])
    source = f"namespace inner {{\n{KERNELS.read_text().partition('runtime.h>')[2]}}}\n{SEVERAL}"
    image = compile_source(source, filename="/k.hip", arch="gfx942", flags=flags, rocm=rocm)
    (tmp_path / "image").write_bytes(image)
    rows = [row for rows in listed(image).values() for row in rows]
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
    chosen = excerpts(compile_cell(LABELLED))
    assert disassembler.with_library(disassembler.llvm_library(), chosen, list)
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
