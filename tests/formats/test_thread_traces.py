"""Opening thread traces: real ones against their answers, and the ways that folders hold them."""

import json
import re
import shutil

import pandas as pd
import pytest
from support.backends import CAPTURES
from support.captures.traced import HEADER, write_launches, write_trace

import rocnb
from rocnb.capture.schema import CYCLES

TRACES = CAPTURES.parent / "thread-traces"
ANSWERS = sorted(TRACES.glob("*/answers.json"))
each_real_trace = pytest.mark.parametrize("path", ANSWERS, ids=lambda path: path.parent.name)
CODE = ["global_load_dword v1, v[2:3], off", "s_waitcnt vmcnt(0)", "s_endpgm"]


def trace(parent, stall=400, **more):
    return write_trace(parent, CODE, [0, (1, stall), 2], awaited=[(1, [0])], **more)


def pairs(blame):
    known = blame[blame["cause_known"]]
    return set(zip(known["offset"], known["cause_offset"], strict=True))


def listed(answers):
    return {(int(wait), cause) for wait, causes in answers["causes"].items() for cause in causes}


@each_real_trace
def test_a_real_trace_gives_its_answers(path):
    answers, p = json.loads(path.read_text()), rocnb.open(path.parent)
    assert len(p.waves) == answers["waves"]
    for table in (p.instructions, p.lines, p.waves):
        assert table[list(CYCLES)].sum().to_dict() == {name: answers[name] for name in CYCLES}
    assert p.blame["stall_cycles"].sum() == p.waves["wait_cycles"].sum()
    assert p.blame["stall_cycles"].sum() == answers["wait_stall_cycles"]
    assert p.instructions.loc[0, list(answers["hottest"])].to_dict() == answers["hottest"]
    lines = p.lines.dropna(subset="line").head(3)
    names = lines["location"].str.removeprefix(".../")
    assert dict(zip(names, lines["stall_cycles"], strict=True)) == answers["hottest_lines"]
    assert pairs(p.blame) == listed(answers)
    # Our replay of the wait counters meets each pair that AMD's does.
    assert (p.blame.query("cause_known")["distance_cycles"] >= 0).fillna(False).all()
    assert len(p.findings)
    assert p.stalls["percent_of_cycles"].sum() < 100
    text = p.view.text()
    assert "one compute unit of each" in text
    assert not re.search("sample", text, re.IGNORECASE)


@each_real_trace
def test_blame_from_the_code_alone_finds_what_amd_s_decoder_lists(path):
    answers, p = json.loads(path.read_text()), rocnb.open(path.parent)
    static = rocnb.Profile(p.capture.replace(awaited={}), p.options).blame
    # The rest are of instructions that these waves did not run.
    ran = set(p.instructions["offset"])
    assert {pair for pair in pairs(static) if pair[1] in ran} == listed(answers)
    assert static["stall_cycles"].sum() == answers["wait_stall_cycles"]


def test_a_stats_csv_alone_gives_the_instructions_however_it_is_sorted(tmp_path):
    whole = rocnb.open(trace(tmp_path, waves=2))
    [stats] = tmp_path.glob("*.csv")
    pd.read_csv(stats).sort_values("Stall", ascending=False).to_csv(stats, index=False, sep=";")
    p = rocnb.open(stats)
    pd.testing.assert_frame_equal(p.instructions, whole.instructions)
    assert p.blame[["cause_line", "stall_cycles"]].to_numpy().tolist() == [[1, 800]]
    assert p.waves.empty
    assert "has no waves" in p.view.text()


def test_an_output_folder_joins_each_trace_to_its_launch(tmp_path):
    write_launches(tmp_path / "host/12_kernel_trace.csv", "a", "b", "a")
    trace(tmp_path, 100, name="a", dispatch=1)
    trace(tmp_path, 200, name="b", dispatch=2, waves=2)
    trace(tmp_path, 300, name="a", dispatch=3).rename(tmp_path / "ui_output_agent_7_dispatch_3_new")
    p = rocnb.open(tmp_path)
    assert len(p.processes) == 1
    joined = p.waves.merge(p.dispatches, on=["kernel", "variant", "dispatch_id"])
    assert joined["stall_cycles"].tolist() == [100, 200, 200, 300]
    assert p.blame[["kernel", "stall_cycles"]].to_numpy().tolist() == [["a", 400], ["b", 400]]
    assert p.findings.query("kernel == 'a' and line == 1")["gain_ns"].iloc[0] > 0
    assert p.findings["samples"].isna().all()
    assert p.filter(dispatch=3).instructions["stall_cycles"].sum() == 300
    only = p.filter(kernel="b")
    assert (len(only.waves), len(only.capture["wave_steps"])) == (2, 6)
    p.save(tmp_path / "saved.rocnb")
    for name in ("waves", "blame", "instructions"):
        pd.testing.assert_frame_equal(
            getattr(rocnb.open(tmp_path / "saved.rocnb"), name), getattr(p, name)
        )


def test_several_traces_with_no_launches_add_up_and_come_apart(tmp_path):
    p = rocnb.open([trace(tmp_path, 100, dispatch=4), trace(tmp_path, 200, dispatch=9)])
    assert p.instructions.loc[0, ["hits", "stall_cycles"]].tolist() == [2, 300]
    assert p.filter(dispatch=9).waves["stall_cycles"].tolist() == [200]
    with pytest.warns(UserWarning, match="thread traces"):
        p.export(tmp_path / "timeline.pftrace")


def test_the_raw_file_s_name_tells_two_processes_apart(tmp_path):
    for pid in (12, 13):
        write_launches(tmp_path / f"{pid}_kernel_trace.csv", "k")
    trace(tmp_path)
    assert any("stands apart" in note for note in rocnb.open(tmp_path).completeness.notes)
    (tmp_path / "13_7_shader_engine_0_1.att").write_bytes(bytes(range(256)))
    assert rocnb.open(tmp_path).waves["process"].tolist() == [13]


def test_traces_compare_by_line_and_by_stall(tmp_path):
    change = rocnb.compare(trace(tmp_path / "a", 400), trace(tmp_path / "b", 40))
    [load] = change.lines.query("line_after == 1").itertuples()
    assert (load.caused_before, load.caused_after) == (400, 40)
    assert change.stalls.loc[0, ["count_before", "count_after"]].tolist() == [400, 40]
    assert "from 412 to 52 cycles" in change.verdict
    assert not re.search("sample", change.view.text(), re.IGNORECASE)


def test_what_a_trace_lacks_is_said(tmp_path):
    folder = trace(tmp_path / "cut", waves=3)
    (folder / "se0_sm0_sl0_wv0.json").unlink()
    (damaged := folder / "se0_sm1_sl0_wv0.json").write_text(damaged.read_text()[:-20])
    p = rocnb.open(folder)
    assert (len(p.waves), p.instructions["hits"].sum()) == (1, 9)
    assert "2 of the waves' files" in p.view.text()

    (folder / "code.json").unlink()
    with pytest.raises(rocnb.FileError, match=r"code\.json"):
        rocnb.open(folder)

    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "code.json").write_text(json.dumps({"code": None, "header": HEADER}))
    assert "caught no wave" in rocnb.open(folder).view.text()


def test_a_copied_trace_counts_once_among_others_like_it(tmp_path):
    for dispatch in (1, 2):
        write_trace(tmp_path / "run", ["s_nop 0", "s_endpgm"], [0, 1], dispatch=dispatch)
    shutil.copytree(tmp_path / "run", tmp_path / "run copy")
    assert sorted(rocnb.open(tmp_path).capture["waves"]["dispatch_id"]) == [1, 2]
