"""`to_dict` and `--output-format json`."""

import json

import numpy as np
import pytest
from support.captures import made_up, scenes
from support.viewers.digests import checked

import rocnb
from rocnb.cli import main
from rocnb.formats.archive import save


def run_of(slow_ns):
    parts = [made_up.launches(f"k{at}", np.full(30, 900_000 - at)) for at in range(8)]
    noise = np.random.default_rng(0).normal(1, 0.01, 30)
    return made_up.capture(*parts, made_up.launches("tuned", slow_ns * noise))


def test_a_digest_says_what_the_result_says():
    profile = made_up.shown(scenes.ordinary())
    digest = checked(profile.to_dict())
    assert (digest["schema"], digest["simulated"]) == ("rocnb.profile", True)
    assert digest["verdict"] == profile.verdict
    assert digest["completeness"]["recorded"] == 4
    kernels = [(row["kernel"], row["total_ns"]) for row in digest["tables"]["kernels"]]
    assert kernels == [("gather", 6_000_000), ("scale", 2_000_000)]
    assert [one["advice"] for one in digest["findings"]] == list(profile.findings["advice"])[:5]


def test_a_digest_stays_small_and_counts_what_it_leaves_out():
    profile = made_up.shown(scenes.crowded(2000, 40))
    digest = checked(profile.to_dict())
    assert len(json.dumps(digest)) < 10_000
    assert len(digest["tables"]["kernels"]) + digest["left_out"]["kernels"] == 40
    assert "kernels" not in profile.to_dict(rows=40)["left_out"]
    with pytest.raises(rocnb.OptionError, match="whole number"):
        profile.to_dict(rows=-1)


def test_a_comparison_leads_with_what_changed_even_for_the_better():
    change = rocnb.compare(*(made_up.shown(run_of(ns)) for ns in (400_000, 100_000)))
    first = checked(change.to_dict())["tables"]["kernels"][0]
    assert (first["kernel"], first["verdict"]) == ("tuned", "faster")


def test_the_commands_print_json_and_write_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(main.__globals__, "_behave_as_a_command", lambda: None)
    save(run_of(100_000), tmp_path / "a.rocnb")
    save(run_of(4_000_000), tmp_path / "b.rocnb")

    def printed(line, status=0):
        assert main([*line.split(), "--output-format", "json"]) == status
        return checked(json.loads(capsys.readouterr().out))

    digest = printed("analyze b.rocnb --baseline a.rocnb")
    assert digest == json.loads((tmp_path / "rocnb-profile.json").read_text())
    assert digest == rocnb.open("b.rocnb", baseline="a.rocnb").to_dict()
    assert digest["comparison"]["tables"]["kernels"][0]["verdict"] == "slower"

    failed = printed("compare a.rocnb b.rocnb --check --output-name change", status=1)
    assert failed == json.loads((tmp_path / "change.json").read_text())
    assert not failed["check"]["passed"]
    assert failed["check"]["reasons"]
    assert printed("compare b.rocnb a.rocnb --check")["check"] == {"passed": True, "reasons": []}
    assert "check" not in printed("compare a.rocnb b.rocnb")
