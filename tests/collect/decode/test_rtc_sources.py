"""Kernels that the real hiprtc and NVRTC compiled from a string in a cell."""

import linecache
import marshal
import subprocess
import sys
from pathlib import Path

import pytest
from support.captures.compiled import code_hash, launches

from rocnb.arch import isa
from rocnb.arch.isa import cubins, rtc
from rocnb.arch.isa.tools import rocm_roots
from rocnb.capture import Capture, Metadata
from rocnb.collect.decode.code import with_code
from rocnb.devices.cuda import cuda_folders

KERNEL = """
extern "C" __global__ void scaled(float* x) {
  x[threadIdx.x] *= FACTOR;
}"""
COMPILERS = {
    "hiprtc": (rocm_roots, "GetCode", "--offload-arch=gfx942", "-g"),
    "nvrtc": (cuda_folders, "GetCUBIN", "-arch=sm_90", "-lineinfo"),
}


@pytest.fixture(params=COMPILERS)
def build(request, tmp_path):
    api = request.param
    folders, getter, arch, with_lines = COMPILERS[api]
    found = [path for folder in folders() for path in folder.glob(f"lib*/lib{api}.so*")]
    if not found or (api == "nvrtc" and not cubins.disassemblers(cuda_folders())):
        pytest.skip(f"needs {api} and its disassembler")

    def compile_text(text, *options, line_tables=False):
        options = [arch, *options, *[with_lines] * line_tables]
        (tmp_path / "request").write_bytes(marshal.dumps((text, "/gone/a.cu", options, ())))
        worker = Path(rtc.__file__).with_name("rtc_worker.py")
        command = [sys.executable, worker, found[0], api, getter, tmp_path / "request"]
        return subprocess.check_output(command)

    return compile_text


@pytest.fixture
def cell(monkeypatch):
    def run(name, text):
        monkeypatch.setitem(linecache.cache, name, (0, None, text.splitlines(True), name))

    return run


def sampled_lines(image):
    """The file and text of each line that the kernel is listed with."""
    [function] = isa.read_image(image).functions
    ids = {"process": [1], "symbol_id": 0, "code_object_id": 1}
    capture = Capture.build(
        Metadata("cell"),
        symbols={**ids, "name": "scaled", "code_hash": code_hash(image), "offset": function.start},
        dispatches=launches([1000]),
        listing={**ids, "symbol_id": None, "instruction_id": 0, "offset": function.start},
        samples={"process": [1], "symbol_id": 0, "instruction_id": 0, "count": 1},
    )
    capture = with_code(capture, {code_hash(image): image}, print)
    assert capture["listing"]["instruction"].notna().all()
    texts = dict(zip(capture["sources"]["file"], capture["sources"]["text"], strict=True))
    places = capture["listing"][["file", "line"]].dropna().drop_duplicates().to_numpy().tolist()
    return {
        (file, texts[file].splitlines()[line - 1].strip()) for file, line in places if file in texts
    }


@pytest.mark.parametrize("line_tables", [False, True])
def test_a_kernel_shows_in_the_cell_that_holds_it_and_not_in_a_later_edit(build, cell, line_tables):
    cell("<first>", f'import x\n\nsource = b"""{KERNEL}"""\ncompile(source, [b"-DFACTOR=3"])\n')
    cell("<edited>", f'source = """{KERNEL.replace("*=", "+=")}"""\nflags = ["-DFACTOR=3"]\n')
    found = sampled_lines(build(KERNEL, "-DFACTOR=3", line_tables=line_tables))
    assert ("<first>", "x[threadIdx.x] *= FACTOR;") in found
    assert {file for file, _ in found} == {"<first>"}


def test_a_string_that_was_put_together_shows_on_its_own(build, monkeypatch):
    text = KERNEL.replace("FACTOR", "5")
    monkeypatch.setattr(sys.modules["__main__"], "generated", text, raising=False)
    assert "x[threadIdx.x] *= 5;" in {line for _, line in sampled_lines(build(text))}


def test_source_that_gives_other_code_is_never_shown(build, cell):
    cell("<other>", f'source = """{KERNEL}"""\nflags = ["-DFACTOR=3"]\n')
    assert sampled_lines(build(KERNEL, "-DFACTOR=7", line_tables=True)) == set()
