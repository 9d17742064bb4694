import weakref
from dataclasses import dataclass

import pytest

from rocnb import RocnbError
from rocnb.notebook.runs import Runs


@dataclass
class Named:
    name: str | None = None


def numbers(runs):
    return [run.number for run in runs.newest_first()]


def test_old_runs_are_freed():
    runs = Runs(limit=3)
    profiles = [weakref.ref(runs.add(Named(), 1, None).profile) for _ in range(10)]
    assert numbers(runs) == [10, 9, 8]
    assert [bool(profile()) for profile in profiles] == [False] * 7 + [True] * 3


def test_unnamed_runs_go_first_and_the_pinned_one_never():
    runs = Runs(limit=3)
    runs.pin(runs.add(Named(), 1, None).number)
    for name in ("a", None, None):
        runs.add(Named(name), 1, None)
    assert numbers(runs) == [4, 2, 1]
    for name in "bcd":
        runs.add(Named(name), 1, None)
    assert numbers(runs) == [7, 6, 1]


def test_a_name_finds_its_newest_run_unless_an_older_one_is_pinned():
    runs = Runs()
    old, new = (runs.add(Named("a"), 1, None) for _ in range(2))
    assert runs.find("a") is new.profile
    runs.pin(old.number)
    assert runs.find("a") is runs.find("baseline") is old.profile
    with pytest.raises(RocnbError, match="'a', 'baseline'"):
        runs.find("b")
