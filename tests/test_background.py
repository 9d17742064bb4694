import queue
import threading

import pytest

from rocnb import background


class Chore:
    def __init__(self, name, events):
        self.name, self.events, self.done = name, events, threading.Event()

    def begin(self):
        self.done.clear()
        self.events.put(("begin", self.name))
        return self.done.wait

    def cancel(self):
        self.events.put(("cancel", self.name))
        self.done.set()

    def finish(self):
        self.events.put(("finish", self.name))
        if self.name == "faulty":
            raise RuntimeError("a fault")


@pytest.fixture
def chores(monkeypatch):
    monkeypatch.setattr(background, "_QUIET_SECONDS", 0)
    return background._Chores()


def test_a_profile_stops_a_chore_which_starts_again_after_the_last_one(chores):
    events, outer, inner = queue.Queue(), object(), object()
    chores.add(chore := Chore("a", events))
    assert events.get(timeout=60) == ("begin", "a")
    worker = chores._worker
    chores.pause(outer)
    chores.pause(inner)
    assert events.get_nowait() == ("cancel", "a")
    chores.resume(inner)
    worker.join(60)
    assert events.empty()
    assert chores._worker is None
    chores.resume(outer)
    assert events.get(timeout=60) == ("begin", "a")
    chore.done.set()
    assert events.get(timeout=60) == ("finish", "a")


def test_a_chore_that_fails_holds_up_no_other(chores):
    events = queue.Queue()
    both = [Chore("faulty", events), Chore("b", events)]
    for chore in both:
        chores.add(chore)
    for chore in both:
        assert events.get(timeout=60) == ("begin", chore.name)
        chore.done.set()
        assert events.get(timeout=60) == ("finish", chore.name)
