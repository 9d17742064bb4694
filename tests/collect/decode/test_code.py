import linecache
import os
import random

import pytest
from IPython.core.interactiveshell import InteractiveShell
from support.captures.compiled import (
    code_hash,
    compile_cell,
    decoded,
    launched,
    listed,
    with_samples,
)

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import instructions, lines
from rocnb.arch import isa
from rocnb.arch.isa.hsaco import disassembler
from rocnb.capture import merge
from rocnb.capture.sources import Source
from rocnb.collect.decode import listing, sources
from rocnb.collect.decode.code import with_code
from rocnb.collect.decode.sources import read_sources

SOURCE = """__device__ __attribute__((noinline)) float helper(const float* in) {
  return in[threadIdx.x] * 3;
}
extern "C" __global__ void first(float* x) { *x = helper(x); }
extern "C" __global__ void second(float* x) { x[1] = helper(x); }
extern "C" __global__ void unused(float* x) { x[2] = 0; }
"""
ONLY_FIRST = "\n" * 3 + SOURCE.splitlines(keepends=True)[3]


@pytest.fixture(autouse=True)
def empty_cache():
    listing._cache.clear()


@pytest.fixture
def decodings(monkeypatch):
    calls, real = [], isa.decode
    monkeypatch.setattr(isa, "decode", lambda *given: calls.append(given[0]) or real(*given))
    return calls


def sampled(image, names):
    """The first of these kernels has one sample."""
    start = next(kernel.offset for kernel in isa.kernels(image) if kernel.name == names[0])
    return launched(image, names, sampled_at=[start])


def test_only_sampled_kernels_are_listed_and_whole():
    image = compile_cell(SOURCE)
    capture = with_code(sampled(image, ["first", "second"]), {code_hash(image): image}, print)
    listing = capture["listing"]
    assert set(listing["line"].dropna()) == {4}
    assert listing["offset"].iloc[0] == capture["symbols"]["offset"][0]
    assert listing["instruction"].iloc[-1] == "s_endpgm"
    assert listing["instruction_id"].is_unique
    assert capture["sources"]["text"].tolist() == [ONLY_FIRST]


def test_a_sampled_device_function_is_listed_and_blamed_for_each_caller():
    image = compile_cell(SOURCE)
    [helper] = [rows for name, rows in listed(image).items() if "helper" in name]
    wait = [row.offset for row in helper if row.text.startswith("s_waitcnt")][1]
    capture = decoded(image, ["first", "second"], sampled_at=[wait, 3])
    assert instructions(capture).set_index("offset")["line"].dropna().to_dict() == {wait: 2}
    assert instructions(capture)["count"].sum() == 2
    stalled = {"instruction_id": 0, "issued": False, "reason": "WAITCNT", "count": 5}
    table = blame(capture.replace(samples={"process": 1, "symbol_id": [0, 1], **stalled}))
    assert table["kernel"].tolist() == ["first", "second"]
    assert table["cause_instruction"].str.contains("_load_dword").all()


def test_an_image_is_decoded_once_for_all_processes_and_cells(decodings):
    image = compile_cell(SOURCE)
    both = merge([sampled(image, ["first"]), sampled(image, ["first"])])
    sizes = with_code(both, {code_hash(image): image}, print)["listing"].groupby("process").size()
    assert sizes.tolist() == [len(decoded(image, ["first"])["listing"])] * 2
    decoded(image, ["first", "second"])
    assert [[e.function.name for e in excerpts] for excerpts in decodings] == [
        ["first"],
        ["second"],
    ]


def test_the_cache_has_a_bound(decodings, monkeypatch):
    monkeypatch.setattr(listing, "MAX_CACHED_INSTRUCTIONS", 1)
    for _ in range(2):
        assert len(decoded(compile_cell(SOURCE), ["first"])["listing"]) > 1
    assert len(decodings) == 2


def test_a_kernel_with_no_entry_offset_is_found_by_name():
    image = compile_cell(SOURCE)
    capture = sampled(image, ["second"])
    capture = capture.replace(symbols=capture["symbols"].assign(offset=None))
    assert 5 in with_code(capture, {code_hash(image): image}, print)["listing"]["line"].array


def test_without_line_tables_the_instructions_remain():
    capture = decoded(compile_cell(SOURCE, flags=("-g0",)), ["first"])
    table = lines(with_samples(capture, ("s_endpgm", 4, None)))
    assert table[["location", "count"]].to_numpy().tolist() == [["N/A", 4]]
    assert capture["sources"].empty


def test_with_no_disassembler_the_samples_stay_and_a_note_says_what_to_do(monkeypatch):
    monkeypatch.setattr(disassembler, "_disassemblers", lambda: ())
    capture = decoded(compile_cell(SOURCE), sampled_at=[6400])
    assert instructions(capture)["offset"].tolist() == [6400]
    assert "rocnb[sim]" in capture.metadata.notes[0]


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_image_loses_no_sample(seed):
    rng, image = random.Random(seed), compile_cell(SOURCE)
    damaged = bytearray(image[: rng.randrange(len(image))] if seed < 3 else image)
    for _ in range(seed * 8):
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
    capture = launched(image, sampled_at=[isa.kernels(image)[0].offset])
    capture = with_code(capture, {code_hash(image): bytes(damaged)}, print)
    assert instructions(capture)["count"].tolist() == [1]
    assert capture.metadata.notes or instructions(capture)["instruction"].notna().all()


def test_a_file_s_text_is_kept_as_it_was_and_a_later_edit_is_not_shown(tmp_path):
    path = tmp_path / "k.hip"
    path.write_text(SOURCE)
    # The compiler records a checksum only for a file that it reads itself.
    image = compile_cell("", flags=("-include", "hip/hip_runtime.h", "-include", str(path)))
    before = decoded(image, ["first"])
    path.write_text("// a new first line\n" + SOURCE)
    after = decoded(image, ["first"])
    assert before["sources"]["text"].tolist() == [ONLY_FIRST]
    assert after["sources"].empty
    assert "has changed since it was compiled" in after.metadata.notes[0]


def test_only_what_looks_like_source_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 20)
    (tmp_path / "a.cpp").write_bytes(b"\xef\xbb\xbfint a;\r\n// \xff")
    (tmp_path / "large.cpp").write_text("x" * 21)
    (tmp_path / "notes.txt").write_text("private")
    (tmp_path / "link.cpp").symlink_to(tmp_path / "notes.txt")
    os.mkfifo(tmp_path / "pipe.cpp")
    linecache.getlines(str(tmp_path / "notes.txt"))
    read = read_sources([*map(str, tmp_path.iterdir()), str(tmp_path / "absent.h"), "a\0.h"])
    assert read == {str(tmp_path / "a.cpp"): Source("int a;\n// \ufffd")}


def test_a_cell_is_labelled_by_its_number(monkeypatch):
    shell = InteractiveShell()
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    name = shell.compile.cache("x = 1\n", 3)
    assert read_sources([name]) == {name: Source("x = 1\n", cell=3)}
