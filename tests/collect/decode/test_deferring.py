"""A cell of many kernels shows the hottest first. Whatever is asked for afterwards is whole."""

import os
import pickle
import signal
import subprocess

import pandas as pd
import pytest
from support.captures.compiled import as_tensile_builds, code_hash, compile_cell, launched, listed

import rocnb
from rocnb.arch.isa import tools
from rocnb.capture import merge
from rocnb.collect.decode import code, listing
from rocnb.options import Options
from rocnb.result import Profile
from rocnb.views.catalog import TABLES

NAMES = ["cold", "hot", "warm"]
SOURCE = 'extern "C" __global__ void {}(int* p) {{ p[p[0]] = {}; }}\n'


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    listing._cache.clear()
    monkeypatch.setattr(code, "FIRST_RESULT_COST", 1)


@pytest.fixture
def started(monkeypatch):
    commands, start = [], subprocess.Popen
    images()
    monkeypatch.setattr(subprocess, "Popen", lambda c, **k: commands.append(c) or start(c, **k))
    return commands


def images():
    return [compile_cell(SOURCE.format(name, value)) for value, name in enumerate(NAMES)]


@pytest.fixture(scope="module")
def bare():
    """Three code objects, each with samples at its first wait."""
    parts = []
    for name, image, count in zip(NAMES, images(), (200, 900, 400), strict=True):
        wait = next(row for row in listed(image)[name] if row.text.startswith("s_waitcnt"))
        part = launched(image, sampled_at=[wait.offset])
        stalled = part["samples"].assign(count=count, issued=False, reason="WAITCNT", dispatch_id=1)
        parts.append(part.replace(samples=stalled).with_metadata(sampling_method="stochastic"))
    return merge(parts)


def profile(bare, defer=True, progress=print):
    by_hash = {code_hash(image): image for image in images()}
    return Profile(code.with_code(bare, by_hash, progress, defer), Options())


def test_one_disassembler_serves_every_code_object_and_the_next_cell_needs_none(bare, started):
    assert profile(bare, defer=False).blame["cause_known"].all()
    assert len(started) == 1
    profile(bare, defer=False)
    assert len(started) == 1


def test_the_first_result_has_the_hottest_kernel_and_says_what_it_leaves_out(bare, started):
    p = profile(bare)
    first = p.view
    assert "2 of 3 kernels, which have 40% of the samples" in " ".join(repr(p).split())
    assert "p[p[0]] = 1;" in repr(p)
    assert "p[p[0]] = 2;" not in repr(p)
    assert (len(p.kernels), len(p.stalls), len(started)) == (3, 3, 1)
    first.select({"kernel": "hot"})
    assert p.blame["kernel"].tolist() == ["hot", "warm", "cold"]
    assert "p[p[0]] = 2;" in repr(p)
    assert (p.completeness.notes, p.selection.kernel) == ((), "hot")


def test_of_a_library_s_many_kernels_the_first_result_has_those_that_may_get_advice(monkeypatch):
    samples = {"Cijk_hot": 900, "Cijk_warm": 800, "cupy_copy": 500, "cupy_rare": 20, "own": 10}
    source = "".join(SOURCE.format(name, value) for value, name in enumerate(samples))
    image = compile_cell(source, flags=("-g0",))
    rows = listed(image)
    places = [rows[name][0].offset for name, count in samples.items() for _ in range(count)]
    capture = launched(image, sampled_at=places)

    def first(budget):
        monkeypatch.setattr(code, "FIRST_RESULT_COST", budget)
        made = code.with_code(capture, {code_hash(image): image}, print, defer=True)
        whole = made["symbols"]["symbol_id"].isin(made["listing"]["symbol_id"].dropna())
        return set(made["symbols"]["name"][whole])

    monkeypatch.setattr(listing.Listings, "cost", lambda *_: 1)
    assert first(5) == set(samples)
    assert first(4) == {"Cijk_hot", "cupy_copy", "own"}


@pytest.mark.parametrize("table", TABLES)
def test_every_table_is_whole(bare, table):
    whole = getattr(profile(bare, defer=False), table)
    pd.testing.assert_frame_equal(getattr(profile(bare), table), whole)


def test_files_filters_and_comparisons_are_whole(bare, tmp_path):
    whole = profile(bare, defer=False)
    profile(bare).save(tmp_path / "p.rocnb")
    pd.testing.assert_frame_equal(rocnb.open(tmp_path / "p.rocnb").blame, whole.blame)
    with pytest.warns(UserWarning, match="cannot hold"):
        profile(bare).export(tmp_path / "tables", "csv")
    assert len(pd.read_csv(tmp_path / "tables/lines.csv")["source"].dropna()) == 3
    assert "p[p[0]] = 0;" in repr(profile(bare).filter(kernel="cold"))
    assert len(rocnb.compare(profile(bare), profile(bare)).lines) == 3
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(profile(bare))).blame, whole.blame)
    both = merge([profile(bare).capture_so_far] * 2)
    assert len(both["listing"]) == 2 * len(whole.capture["listing"])


def test_a_file_that_is_edited_before_its_kernel_is_asked_for_is_not_shown(tmp_path):
    path = tmp_path / "k.hip"
    path.write_text(SOURCE.format("cold", 0))
    # With #line, the compiler records no checksum.
    image = compile_cell(f'{SOURCE.format("hot", 1)}#line 1 "{path}"\n{path.read_text()}')
    entries = [listed(image)[name][0].offset for name in ("hot", "hot", "cold")]
    capture = launched(image, sampled_at=entries)
    first = code.with_code(capture, {code_hash(image): image}, print, defer=True)
    assert str(path) in first.whole()["sources"]["file"].tolist()
    os.utime(path, (0, path.stat().st_mtime + 3600))
    assert str(path) not in first.whole()["sources"]["file"].tolist()
    assert "has changed" in first.whole().metadata.notes[0]


def test_stop_is_called_an_interrupt_and_loses_nothing(bare, monkeypatch):
    images()
    with monkeypatch.context() as patch:
        patch.setattr(tools, "_run", lambda *_: -signal.SIGINT)
        assert profile(bare, defer=False).completeness.notes == (code.INTERRUPTED,)
        p = profile(bare)
        assert p.completeness.notes[0].startswith(code.INTERRUPTED)
        with pytest.raises(KeyboardInterrupt):
            p.blame  # noqa: B018
    assert p.blame["cause_known"].tolist() == [True] * 3
    assert p.completeness.notes == ()


def test_an_interrupt_ends_a_tool_that_it_did_not_reach(started):
    def tick():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), tools.output_of(["tail", "-f"], b"", tick):
        pass
    assert started[0][0] == "tail"


@pytest.mark.device(only=("sim", "nullgpu"))
def test_a_kernel_with_no_size_is_sampled_throughout_and_no_further(gpu):
    source = "".join(SOURCE.format(name, 1) for name in NAMES)
    image = compile_cell(source)
    with rocnb.profile(block=21) as p:
        rocnb.hip.module.Module(as_tensile_builds(image), source).hot[10**7, 64](gpu.memory)
    assert p.instructions["instruction"].notna().all()
    assert p.instructions["offset"].isin([row.offset for row in listed(image)["hot"]]).sum() > 4
    assert set(p.lines["line"].dropna()) == {2}
