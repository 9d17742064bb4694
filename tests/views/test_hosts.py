"""Where our extension does not run, a result comes as a widget too."""

import gc
import sys
import weakref
from types import SimpleNamespace

import IPython
import pytest
from support.captures import made_up, scenes

from rocnb.views.render.hosts import MIME_TYPE

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def shown(monkeypatch):
    """What a profile displays in a cell with this id."""

    def output(cell_id, profile=None):
        shell = SimpleNamespace(parent_header={"metadata": {"cellId": cell_id}})
        profile = profile or made_up.shown(scenes.ordinary())
        profile.widget()  # imports ipywidgets, which looks for a real shell
        with monkeypatch.context() as patch:
            patch.setattr(IPython, "get_ipython", lambda: shell)
            return profile._repr_mimebundle_()

    return output


def test_jupyterlab_gets_no_widget_even_from_a_terminal_of_vs_code(shown, monkeypatch):
    monkeypatch.setenv("VSCODE_PID", "1")
    assert set(shown("1e9aac6b")) == {"text/plain", "text/html", MIME_TYPE}


def test_vs_code_gets_a_widget_beside_the_static_forms(shown):
    forms, _ = shown("vscode-notebook-cell:/home/me/a.ipynb#W0sZmlsZQ")
    assert set(forms) == {"text/plain", "text/html", MIME_TYPE, WIDGET}
    assert "gather" in forms["text/plain"]


def test_colab_is_told_to_use_the_manager_for_custom_widgets(shown, monkeypatch):
    colab = SimpleNamespace(
        enable_custom_widget_manager=lambda: None, _widgets=SimpleNamespace(_installed_url="url")
    )
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    forms, metadata = shown(None)
    assert WIDGET in forms
    assert metadata[WIDGET]["colab"]["custom_widget_manager"]


def test_a_widget_that_nobody_asked_for_keeps_no_run_in_memory():
    page = made_up.shown(scenes.ordinary()).view
    widget, gone = page.widget(keeps_page=False), weakref.ref(page)
    del page
    gc.collect()
    assert gone() is None
    widget._selected = {"kernel": "gather"}
    assert widget.selection.kernel is None
