"""Altair charts, the widget and the selection."""

import gc
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import altair as alt
import IPython
import ipywidgets
import pandas as pd
import pytest
import vl_convert
from IPython.core.formatters import DisplayFormatter
from support.captures import scenes
from support.viewers.payloads import unpacked

from rocnb import Profile
from rocnb.errors import OptionError
from rocnb.formats.archive import save
from rocnb.options import Options
from rocnb.views.model.parts import Launches, Section, Table
from rocnb.views.model.selection import Selection
from rocnb.views.page import Page
from rocnb.views.render import channel, pictures
from rocnb.views.render.hosts import MIME_TYPE
from rocnb.views.result import ResultView


@pytest.fixture(scope="module")
def view():
    return ResultView(scenes.ordinary())


@pytest.fixture(autouse=True)
def _in_ipython(monkeypatch):
    shell = SimpleNamespace(display_formatter=DisplayFormatter())
    monkeypatch.setattr(IPython, "get_ipython", lambda: shell)


def displayed(chart):
    return IPython.get_ipython().display_formatter.format(chart)[0]


def svg_as_displayed(chart):
    return vl_convert.vegalite_to_svg(unpacked(displayed(chart)[MIME_TYPE])["sections"][0]["chart"])


def fills(drawn):
    bars = "".join(re.findall(r'<g class="mark-rect role-mark.*?</g>', drawn))
    return re.findall(r'fill="(#\w+)"', bars)


@pytest.mark.parametrize("name", ["kernels", "stalls", "timeline"])
def test_a_chart_is_valid_altair_that_users_can_change(view, name):
    chart = getattr(view.charts, name)()
    spec = chart.properties(title="Mine").to_dict(validate=True)
    assert spec["title"] == "Mine"
    assert "gather" in json.dumps(spec)
    assert pictures.Painting({name: spec}).wait()[name].startswith("data:image/")


@pytest.mark.parametrize("name", ["kernels", "timeline"])
def test_a_changed_chart_displays_offline_and_says_that_it_is_simulated(view, name):
    chart = getattr(view.charts, name)().properties(height=99)
    assert isinstance(chart, alt.Chart | alt.LayerChart)
    assert "SIMULATED" in chart.to_json()
    bundle = displayed(chart)
    assert "<img" in bundle["text/html"]
    assert "<script" not in bundle["text/html"]
    assert unpacked(bundle[MIME_TYPE])["sections"][0]["chart"]["height"] == 99
    with alt.renderers.enable("json"):
        assert MIME_TYPE not in displayed(chart)


def mine(data=None):
    return alt.Chart(data or {"values": [{"total": 1}]}).mark_rule().encode(x="total:Q")


COMBINED = {
    "beside": lambda charts: charts.timeline() | charts.stalls(),
    "above": lambda charts: charts.stalls() & charts.timeline(),
    "over": lambda charts: charts.kernels() + mine(),
    "after the user's": lambda charts: (mine() + mine()) | charts.kernels(),
    "by function": lambda charts: alt.vconcat(mine(), charts.kernels() | charts.stalls()),
    "faceted": lambda charts: charts.stalls().facet(row="reason:N"),
}


@pytest.mark.parametrize("how", COMBINED)
def test_a_combined_chart_displays_offline(view, how):
    bundle = displayed(COMBINED[how](view.charts))
    assert "<img" in bundle["text/html"]
    assert "<script" not in bundle["text/html"]
    drawn = vl_convert.vegalite_to_svg(unpacked(bundle[MIME_TYPE])["sections"][0]["chart"])
    assert ">gather<" in drawn
    assert ">SIMULATED<" in drawn


def test_timelines_side_by_side_keep_their_own_spans_and_windows(view):
    def bars(chart):
        drawn = vl_convert.vegalite_to_svg(chart.to_dict())
        return re.findall(r'<path d="M([\d.]+),[\d.]+h([\d.]+)[^>]* fill="#0072b2"', drawn)

    other = ResultView(scenes.run_of(["sum"], [5000, 9000], [0, 0]))
    first, second = view.charts.timeline(), other.charts.timeline()
    assert (len(bars(first)), len(bars(second))) == (4, 2)
    assert bars(first | second) == bars(first) + bars(second)


def test_combined_charts_keep_their_colours(view):
    other = ResultView(scenes.run_of(["sum"], [5000], [0], text="BARRIER_WAIT"))
    parts = [view.charts.stalls(), other.charts.stalls(), view.charts.timeline()]
    alone = [fills(svg_as_displayed(part)) for part in parts]
    assert alone[0] == fills(vl_convert.vegalite_to_svg(view.picture_specs()["stalls"]))
    assert len({*alone[0], *alone[1]}) == 3
    assert fills(svg_as_displayed(alt.vconcat(*parts))) == [fill for own in alone for fill in own]


def test_the_user_s_coloured_chart_keeps_its_marks_when_shown_and_when_saved(view):
    rows = [{"name": "a", "total": 1}, {"name": "b", "total": 2}]
    own = alt.Chart({"values": rows}).mark_bar().encode(x="total:Q", y="name:N", color="name:N")
    both = view.charts.stalls() & own
    for drawn in (svg_as_displayed(both), vl_convert.vegalite_to_svg(both.to_dict())):
        assert len(fills(drawn)) == 4 + 2
        assert len(set(fills(drawn)[4:])) == 2


def test_other_charts_stay_with_altair_s_renderer_and_its_options(view):
    with alt.renderers.enable("default", embed_options={"actions": False}):
        ours = view.charts.kernels()
        for chart in (mine(), ours | mine("totals.csv")):
            text = displayed(chart)["text/html"]
            assert "vegaEmbed" in text
            assert '"actions": false' in text


def test_a_result_is_drawn_without_altair(tmp_path):
    save(scenes.ordinary(), tmp_path / "run.rocnb")
    code = """import sys, rocnb
assert "Chart: Stalls" in rocnb.open("run.rocnb")._repr_mimebundle_()["text/html"]
assert "altair" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_an_unknown_chart_lists_the_known(view):
    with pytest.raises(AttributeError, match=r"stalls\(\)"):
        view.charts.stall()


def test_the_timeline_fills_its_output_and_keeps_its_titles_when_interactive(view):
    chart = view.charts.timeline().interactive()
    assert unpacked(displayed(chart)[MIME_TYPE])["sections"][0]["chart"]["width"] == "container"
    labels = re.findall(r"role-axis-label.*?</g>", vl_convert.vegalite_to_svg(chart.to_dict()))
    assert ">Runtime calls<" in "".join(labels)


@pytest.mark.parametrize("window", [(5, 5), (9e6, 10e6), (scenes.ORIGIN + 10**9, None)])
def test_a_window_outside_the_run_says_what_would_do(view, window):
    with pytest.raises(OptionError, match="from 0 to 8,003,000"):
        view.charts.timeline(*window)


@pytest.mark.parametrize("zero", [scenes.ORIGIN, 0.0], ids=["from the tables", "from the axis"])
def test_a_part_of_the_timeline_holds_only_its_launches(view, zero):
    chart = view.charts.timeline(zero + 3_500_000, zero + 5_000_000)
    launches = [one for one in chart.layer[0].data["values"] if one["category"] == "kernel"]
    assert [(one["name"], one["start"]) for one in launches] == [
        ("scale", 3_001_000),
        ("gather", 4_002_000),
    ]


@pytest.mark.parametrize("renderer", ["default", "json"])
def test_altair_s_settings_stay_as_the_user_set_them(view, renderer):
    def settings():
        registries = (alt.data_transformers, alt.renderers, alt.theme)
        renderer = getattr(alt.renderers.get(), "func", alt.renderers.get())
        return [renderer, *((one.active, dict(one.options)) for one in registries)]

    with (
        alt.data_transformers.enable("json", prefix="mine"),
        alt.renderers.enable(renderer, embed_options={"actions": False}),
        alt.theme.enable("dark"),
    ):
        before = settings()
        assert "gather" in view.charts.kernels().to_json(), "its data is not moved to a file"
        assert settings() == before


def test_the_painter_is_replaced_after_it_dies(view):
    specs = {"kernels": view.charts.kernels().to_dict()}
    painting = pictures.Painting(specs | {"padding": "x" * 200_000})
    painting.cancel()
    assert painting.wait() == {}
    assert pictures.Painting(specs).wait()["kernels"].startswith("data:image/")


def test_a_chart_that_cannot_be_drawn_leaves_the_others(view):
    specs = {"bad": {"mark": "no such mark"}, "kernels": view.charts.kernels().to_dict()}
    assert list(pictures.Painting(specs).wait()) == ["kernels"]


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


def test_every_display_of_a_profile_has_its_one_selection():
    profile = Profile(scenes.ordinary(), Options())
    first, second = profile.widget(), profile.widget()
    first.set_state({"_selected": {"kernel": "scale"}})
    profile.fill(profile.capture.with_metadata(name="whole"))  # as when deferred work is done
    for widget in (second, profile.widget()):
        assert widget.get_state()["_selected"] == {"kernel": "scale"}
        assert widget.selection == profile.selection == Selection("scale", 0)


def test_a_selected_row_of_a_linked_table_is_reported_by_its_names():
    shapes = pd.array(["[[2, 2]]", None], "string")
    frame = pd.DataFrame({"operator": ["aten::mm", "aten::add"], "shapes": shapes})
    table = Table(frame, [], launches=Launches(list, "operator"))
    page = Page([], [Section("operators", "", tables=[table])])
    page.select({"operator": 0, "module": None})
    assert page.selection == Selection(operator="aten::mm", shapes="[[2, 2]]")
    page.select({"operator": 1})
    assert page.selection == Selection(operator="aten::add")


def test_widgets_share_one_copy_of_the_front_end(view):
    first, second = view.widget().get_state(), view.widget().get_state()
    assert first["_front_end"] == second["_front_end"]
    assert len(json.dumps(second)) < 50_000
    assert repr(view.widget()) == repr(view)


def test_displaying_a_result_does_not_keep_it_alive():
    address = ResultView(scenes.ordinary()).mimebundle()[MIME_TYPE]["address"]
    gc.collect()
    assert address not in channel._addresses
