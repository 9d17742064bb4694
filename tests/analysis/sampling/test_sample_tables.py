import pandas as pd
import pytest
from support.captures.compiled import handwritten

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.listing import listing
from rocnb.analysis.sampling.mix import instruction_mix, pipes
from rocnb.analysis.sampling.samples import instructions, lines, stalls
from rocnb.analysis.source import location
from rocnb.arch.reasons import explain
from rocnb.capture import Capture, Metadata, merge

TEXTS = ["global_load_dword v1, v0, s[0:1]", "s_waitcnt vmcnt(0)", "v_mov_b32_e32 v1, v1"]
FIELDS = ["symbol_id", "instruction_id", "issued", "reason", "instruction_type", "count"]


def with_rows(*rows, **more):
    samples = pd.DataFrame(rows, columns=FIELDS, dtype=object).assign(process=1, **more)
    return handwritten(TEXTS, {}).replace(samples=samples)


def cells(table, *columns):
    return [
        tuple(None if value is pd.NA else value for value in row)
        for row in table[list(columns)].itertuples(index=False)
    ]


@pytest.mark.parametrize(
    ("table", "promised"),
    [
        (instructions, "kernel code_object_id offset instruction file line count issued stalled"),
        (stalls, "kernel reason count percent"),
        (lines, "kernel file line source count issued stalled caused"),
        (blame, "kernel offset cause_offset cause_instruction cause_file cause_line count"),
        (instruction_mix, "kernel category"),
        (pipes, "kernel pipe"),
        (listing, "kernel variant"),
    ],
)
def test_an_empty_table_has_the_columns_and_types_of_a_full_one(table, promised):
    empty = table(Capture.build(Metadata("cell")))
    full = table(with_rows((0, 1, False, "WAITCNT", "X", 1), pipes_issuing=1, pipes_stalled=0))
    assert empty.empty
    assert len(full)
    assert " ".join(empty).startswith(promised)
    assert empty.dtypes.to_dict() == full.dtypes.to_dict()


def test_samples_add_up_across_dispatches():
    capture = with_rows(
        (0, 1, False, "WAITCNT", "NO_INST", 5),
        (0, 1, False, "WAITCNT", "NO_INST", 2),
        (0, 1, False, "FROM_THE_FUTURE", "NO_INST", 1),
        (0, 1, False, None, "NO_INST", 1),
        (0, 1, True, "OTHER_WAIT", "OTHER", 1),
        (0, 0, True, None, "FLAT", 6),
        dispatch_id=range(6),
    )
    table = instructions(capture)
    assert cells(table, "offset", "count", "issued", "stalled") == [(4, 10, 1, 9), (0, 6, 6, 0)]
    assert table["stall_reasons"].tolist() == [{"WAITCNT": 7, "FROM_THE_FUTURE": 1}, {}]
    assert table["instruction_types"].tolist() == [{"NO_INST": 9, "OTHER": 1}, {"FLAT": 6}]
    assert cells(stalls(capture), "reason", "count", "percent", "percent_of_samples") == [
        ("WAITCNT", 7, 87.5, 43.75),
        ("FROM_THE_FUTURE", 1, 12.5, 6.25),
    ]
    assert cells(lines(capture), "line", "count", "caused") == [(2, 10, 0), (1, 6, 7)]


def test_host_trap_samples_have_no_state_and_count_beside_stochastic_ones():
    trapped = (0, 2, None, None, None, 4)
    for table in (instructions, lines):
        assert cells(table(with_rows(trapped)), "count", "issued", "stalled") == [(4, None, None)]
    assert stalls(with_rows(trapped)).empty
    both = with_rows(trapped, (0, 2, True, None, "VALU", 1))
    assert cells(instructions(both), "count", "issued", "stalled") == [(5, 1, 0)]


def test_a_sample_s_kernel_is_its_own_and_may_be_unknown():
    capture = with_rows(
        *((symbol, 2, True, None, "VALU", 3 - n) for n, symbol in enumerate((0, 1, None)))
    )
    capture = capture.replace(symbols={"process": 1, "symbol_id": [0, 1], "name": ["k", "other"]})
    for table in (instructions, lines):
        assert cells(table(capture), "kernel", "count") == [("k", 3), ("other", 2), (None, 1)]
    assert listing(capture).query("kernel.isna()")["count"].sum() == 1


def test_a_sample_with_no_instruction_keeps_its_reason():
    capture = with_rows((0, None, False, "WAITCNT", "NO_INST", 3))
    assert instructions(capture).empty
    assert cells(stalls(capture), "reason", "count") == [("WAITCNT", 3)]


def test_samples_without_offsets_group_by_text_and_source():
    capture = with_rows(*((0, place, True, None, "VALU", 1) for place in range(4)))
    described = {"instruction": ["v_nop", "v_nop", "v_nop", None], "file": ["a", "a", None, None]}
    capture = capture.replace(listing={"process": 1, "instruction_id": range(4), **described})
    assert cells(instructions(capture), "instruction", "file", "offset", "count") == [
        ("v_nop", "a", None, 2),
        ("v_nop", None, None, 1),
        (None, None, None, 1),
    ]
    assert cells(lines(capture), "location", "count") == [("a", 2), ("N/A", 2)]


def test_the_same_code_in_two_processes_is_one_listing():
    capture = merge([handwritten(TEXTS, {1: 3}), handwritten(TEXTS, {1: 4})])
    assert listing(capture)["count"].tolist() == [0, 7, 0]
    assert cells(blame(capture), "cause_offset", "count") == [(0, 7)]
    assert cells(stalls(capture), "count") == [(7,)]
    assert cells(instructions(capture), "process", "count") == [(2, 4), (1, 3)]


def test_one_name_with_other_code_is_another_variant():
    parts = [handwritten(TEXTS, {1: 3}), handwritten(["s_nop 0", *TEXTS], {2: 4})]
    capture = merge(
        [
            part.replace(symbols=part["symbols"].assign(code_hash=str(number)))
            for number, part in enumerate(parts)
        ]
    )
    assert cells(blame(capture), "variant", "cause_offset", "count") == [(1, 4, 4), (0, 0, 3)]


def test_lines_show_the_kept_text_and_where_it_is():
    sources = {"file": ["k.hip"], "cell": 3, "text": "one\x0c\r\ntwo\r\n"}
    capture = handwritten(TEXTS, {1: 2, 2: 1}).replace(sources=sources)
    assert cells(lines(capture), "location", "source")[:2] == [
        ("Cell [3], line 2", "two"),
        ("Cell [3], line 3", None),
    ]
    assert location(capture, "/a/long/path/vcopy.cpp", 42) == ".../vcopy.cpp:42"


def test_the_mix_follows_issuing_samples():
    capture = with_rows(
        (0, 0, True, None, "FLAT", 1),
        (0, 1, False, "WAITCNT", "NO_INST", 50),
        (0, 2, True, None, "VALU", 3),
    )
    assert cells(instruction_mix(capture), "category", "instructions", "count", "percent") == [
        ("vector arithmetic", 1, 3, 75),
        ("global memory", 1, 1, 25),
        ("wait", 1, 50, 0),
    ]


def test_the_arbiter_s_bits_show_which_pipe_is_full():
    valu, lds, scalar = 1, 4, 16
    capture = with_rows(
        *((0, 2, True, None, "VALU", count) for count in (3, 1, 50)),
        pipes_issuing=[valu | lds, valu | scalar, None],
        pipes_stalled=[lds, 0, None],
    )
    assert cells(pipes(capture), "pipe", "issuing_percent", "stalled_percent", "state") == [
        ("lds", 75, 75, "full"),
        ("valu", 100, 0, "busy"),
        ("scalar", 25, 0, "underused"),
    ]


def test_an_unknown_reason_keeps_its_name():
    assert explain("FROM_THE_FUTURE").title == "FROM_THE_FUTURE"
