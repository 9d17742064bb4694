import queue
import threading
from types import SimpleNamespace

import pytest

from rocnb import progress
from rocnb.notebook import progress as notebook


@pytest.fixture
def shown(monkeypatch):
    texts = queue.Queue()
    monkeypatch.setattr(notebook.ProgressLine, "_show", lambda _, text: texts.put(text))
    monkeypatch.setattr(progress, "_indicator", lambda: notebook.ProgressLine(in_terminal=False))
    return texts


def test_a_step_that_reports_only_as_it_begins_is_shown_while_it_runs(shown, monkeypatch):
    monkeypatch.setattr(notebook, "_DELAY_SECONDS", 0.05)
    with progress.working("Reading"):
        assert shown.get(timeout=60) == "Reading…"
        with progress.working("Disassembling"):
            assert shown.get(timeout=60) == "Disassembling…"
        assert shown.empty()
    assert shown.get_nowait() == ""


def test_a_quick_step_shows_nothing_and_leaves_no_thread(shown, monkeypatch):
    monkeypatch.setattr(notebook, "_DELAY_SECONDS", 600)
    with progress.working("Reading"):
        timers = [one for one in threading.enumerate() if one.name == "rocnb-progress"]
    assert timers
    for timer in timers:
        timer.join(60)
        assert not timer.is_alive()
    assert shown.empty()


def test_a_finished_line_is_left_with_nothing_to_draw(monkeypatch):
    updates = []
    handle = SimpleNamespace(update=lambda bundle, raw: updates.append(bundle))
    line = notebook.ProgressLine(in_terminal=False)
    drawn = threading.Event()
    monkeypatch.setattr("IPython.display.display", lambda *_, **__: drawn.set() or handle)
    monkeypatch.setattr(notebook, "_DELAY_SECONDS", 0)
    with line:
        line.restart()
        line("Reading")
        assert drawn.wait(60)
    assert updates == [{}]
