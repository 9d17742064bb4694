"""Altair charts, the widget and the selection."""

import gc
import json

import altair as alt
import ipywidgets
import pytest
from support import scenes
from support.payloads import unpacked

from rocnb.views import ResultView, Selection, pictures, selection
from rocnb.views.payload import MIME_TYPE


@pytest.fixture(scope="module")
def view():
    return ResultView(scenes.ordinary())


@pytest.mark.parametrize("name", ["kernels", "stalls", "timeline"])
def test_a_chart_is_valid_altair_that_users_can_change(view, name):
    chart = getattr(view.charts, name)()
    spec = chart.properties(title="Mine").to_dict(validate=True)
    assert spec["title"] == "Mine"
    assert "gather" in json.dumps(spec)
    assert pictures.picture(spec).startswith("data:image/")


@pytest.mark.parametrize("name", ["kernels", "timeline"])
def test_a_changed_chart_displays_offline_and_says_that_it_is_simulated(view, name):
    chart = getattr(view.charts, name)().properties(height=99)
    assert isinstance(chart, alt.Chart | alt.LayerChart)
    assert "SIMULATED" in chart.to_json()
    bundle = chart._repr_mimebundle_()
    assert "<img" in bundle["text/html"]
    assert "<script" not in bundle["text/html"]
    assert unpacked(bundle[MIME_TYPE])["sections"][0]["chart"]["height"] == 99
    with alt.renderers.enable("json"):
        assert MIME_TYPE not in chart._repr_mimebundle_()[0]


def test_an_unknown_chart_lists_the_known(view):
    with pytest.raises(AttributeError, match=r"stalls\(\)"):
        view.charts.stall()


def test_a_part_of_the_timeline_holds_only_its_launches(view):
    chart = view.charts.timeline(scenes.ORIGIN + 3_500_000, scenes.ORIGIN + 5_000_000)
    launches = [one for one in chart.datasets["spans"] if one["category"] == "kernel"]
    assert [(one["name"], one["start"]) for one in launches] == [
        ("scale", 3_001_000),
        ("gather", 4_002_000),
    ]


def test_altairs_settings_are_neither_changed_nor_obeyed(view, tmp_path, monkeypatch):
    def settings():
        registries = (alt.data_transformers, alt.renderers, alt.theme)
        return [(one.active, dict(one.options)) for one in registries]

    monkeypatch.chdir(tmp_path)
    with (
        alt.data_transformers.enable("json", prefix="mine"),
        alt.renderers.enable("json"),
        alt.theme.enable("dark"),
    ):
        before = settings()
        bundle = ResultView(scenes.ordinary()).mimebundle()
        assert settings() == before
    assert bundle[MIME_TYPE]["deflated"] == view.packed["deflated"]
    assert "Chart: Stalls" in bundle["text/html"]
    assert list(tmp_path.iterdir()) == []


def test_the_painter_is_replaced_after_it_dies(view):
    spec = view.charts.kernels().to_dict()
    pictures._painter.start().kill()
    assert pictures.picture(spec) is None
    assert pictures.picture(spec).startswith("data:image/")


def test_a_widget_fits_a_box_and_reports_the_selection():
    view = ResultView(scenes.hostile())
    [widget] = ipywidgets.VBox([view.widget()]).children
    seen = []
    widget.observe(lambda change: seen.append(change.new), "selection")
    clicked = {"kernel": view.names.label(scenes.LONG_NAMES[1]), "offset": 8, "window": [5, 9]}
    widget.set_state({"_selected": clicked | {"line": {"file": "a.hip", "line": 2}}})
    times = scenes.ORIGIN + 5, scenes.ORIGIN + 9
    assert seen == [Selection(scenes.LONG_NAMES[1], 0, "a.hip", 2, 8, *times)]
    assert view.selection == seen[0]
    widget.set_state({"_selected": {"kernel": None}})
    assert view.selection == Selection()


def test_widgets_share_one_copy_of_the_front_end(view):
    first, second = view.widget().get_state(), view.widget().get_state()
    assert first["_front_end"] == second["_front_end"]
    assert len(json.dumps(second)) < 50_000
    assert repr(view.widget()) == view.text()


def test_displaying_a_result_does_not_keep_it_alive():
    address = ResultView(scenes.ordinary()).mimebundle()[MIME_TYPE]["address"]
    gc.collect()
    assert address not in selection._listeners
