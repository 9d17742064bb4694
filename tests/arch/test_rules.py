"""Each GPU is judged by its own architecture's rules, which only arch/ and devices/ know."""

import ast
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.captures.compiled import handwritten

import rocnb
from rocnb.analysis.completeness import completeness
from rocnb.analysis.counters.metrics.definitions import list_metrics
from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.mix import instruction_mix
from rocnb.analysis.sampling.samples import lines
from rocnb.arch import lookup, nvidia, reasons, targets
from rocnb.arch.lookup import arch_named
from rocnb.capture import merge

CODE = ["global_load_dword v1, v0, s[0:1]", "s_waitcnt vmcnt(0)"]
TARGET = re.compile(r"gfx\d|\bsm_")


def on(target, vendor="amd", name="k"):
    capture = handwritten(CODE, {1: 7}).with_metadata(vendor=vendor, device=target)
    return capture.replace(
        gpus={"process": [1], "gpu": 0, "arch": target},
        symbols=capture["symbols"].assign(name=name),
    )


def offences(source):
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node not in docstrings:
            if isinstance(node.value, str) and TARGET.search(node.value):
                yield node.lineno
        elif isinstance(node, ast.Compare) and re.search(r"'(amd|nvidia)'", ast.unparse(node)):
            yield node.lineno


def test_no_other_code_names_a_target_or_tests_a_vendor():
    assert list(offences('a = "gfx942"\nb = vendor in ("amd",)\nc = dict(vendor="amd")')) == [1, 2]
    package = Path(rocnb.__file__).parent
    found = [
        f"{file.relative_to(package)}:{line}"
        for file in package.rglob("*.py")
        if file.relative_to(package).parts[0] not in ("arch", "devices")
        for line in offences(file.read_text(encoding="utf-8"))
    ]
    assert found == []
    assert [file.parent.parent.name for file in package.rglob("*.psv")] == ["arch"]


def test_a_gpu_without_rules_gets_missing_values_and_a_reason():
    assert blame(on("gfx942:xnack-"))["cause_offset"].tolist() == [0]
    capture = on("gfx999")
    assert blame(capture).empty
    assert lines(capture)["caused"].isna().all()
    assert [note for note in completeness(capture).notes if "gfx999" in note]


def test_code_with_no_target_is_known_by_its_instructions():
    assert len(blame(handwritten(CODE, {1: 7}))) == 1
    # On gfx11 a store has a counter of its own, so only the load holds this wait.
    code = ["global_store_b32 v0, v1, s[0:1]", *CODE]
    assert sorted(blame(handwritten(code, {2: 7}))["cause_offset"]) == [0, 4]
    assert blame(handwritten(["s_clause 0x1", *code], {3: 7}))["cause_offset"].tolist() == [8]


@pytest.mark.parametrize("lists_its_gpu", [True, False])
@pytest.mark.parametrize("table", [blame, lines, instruction_mix])
def test_the_order_of_two_vendors_does_not_matter(table, lists_its_gpu):
    parts = [on("gfx942", name="a"), on("sm_90", "nvidia", "b")]
    if not lists_its_gpu:
        parts[0] = parts[0].replace(gpus={})
    one, other = merge(parts), merge(parts[::-1])
    assert one.metadata == other.metadata
    assert blame(one).query("cause_known")["kernel"].tolist() == ["a"]
    pd.testing.assert_frame_equal(
        *(
            table(each).sort_values("kernel", kind="stable", ignore_index=True)
            for each in (one, other)
        )
    )


def test_unlike_gpus_of_one_process_keep_their_own_rules():
    both = merge([on("gfx942", name="a"), on("gfx999", name="b")])
    capture = on("gfx942").replace(
        gpus={"process": 1, "gpu": [0, 1], "arch": ["gfx942", "gfx999"]},
        symbols={"process": 1, "symbol_id": [0, 1], "name": ["a", "b"]},
        dispatches={"process": 1, "dispatch_id": [1, 2], "symbol_id": [0, 1], "gpu": [0, 1]}
        | {"start_ns": 0, "end_ns": 5},
        listing=both["listing"].assign(process=1, instruction_id=range(4), symbol_id=[0, 0, 1, 1]),
        samples=both["samples"].assign(process=1, instruction_id=[1, 3], symbol_id=[0, 1]),
    )
    assert blame(capture)["kernel"].tolist() == ["a"]


def test_a_new_architecture_is_one_file(tmp_path, monkeypatch, request):
    model = Path(targets.__file__).with_name("gfx950.py").read_text()
    (tmp_path / "gfx960.py").write_text(model.replace('name="gfx950"', 'name="gfx960"'))
    monkeypatch.setattr(targets, "__path__", [*targets.__path__, str(tmp_path)])
    request.addfinalizer(lookup.known_archs.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{targets.__name__}.gfx960"))
    lookup.known_archs.cache_clear()
    assert blame(on("gfx960"))["cause_offset"].tolist() == [0]
    assert list_metrics(arch="gfx960")["formula"].equals(list_metrics(arch="gfx950")["formula"])


def test_every_reason_has_a_next_step_and_a_group():
    for name in (*reasons.REASONS, *nvidia.NVIDIA_REASONS):
        assert reasons.explain(name).next_step.endswith(".")
        assert reasons.explain(name).group in reasons.Group.__args__


def test_a_radeon_s_wide_lds_reads_are_served_in_its_own_groups():
    rdna3, rdna4 = (arch_named(name).memory.phases(16, True, 32) for name in ("gfx1100", "gfx1201"))
    assert (len(rdna3.lanes), rdna3.lanes[0]) == (4, (0, 1, 2, 3, 20, 21, 22, 23))
    assert (len(rdna4.lanes), rdna4.lanes[0]) == (4, tuple(range(8)))


def test_gfx950_reads_words_for_a_whole_wave_at_once():
    memory = arch_named("gfx950").memory
    reads, writes = (memory.phases(4, reads, 64) for reads in (True, False))
    assert [(one.banks, len(one.lanes)) for one in (reads, writes)] == [(64, 1), (32, 2)]
