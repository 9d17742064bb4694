"""Results stay small, and what they merge or leave out is still accounted for."""

import json

import pandas as pd
import pytest
from support.captures import scenes
from support.viewers.payloads import marks, piece, section, unpacked

from rocnb.analysis.kernels.tables import kernels
from rocnb.views.model.clocks import NOT_ALIGNED
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.page import Page
from rocnb.views.render import payload
from rocnb.views.result import ResultView

DISPATCHES = 1_000_000


@pytest.fixture(scope="module")
def capture():
    return scenes.crowded(DISPATCHES, 300)


@pytest.fixture(scope="module")
def view(capture):
    return ResultView(capture)


def spans(view):
    lanes = section(view, "timeline")["live"]["lanes"]
    return pd.concat(marks(lane["summary"]).assign(row=row) for row, lane in enumerate(lanes))


@pytest.mark.slow
def test_a_million_dispatches_add_at_most_500_kb(view):
    bundle = view.mimebundle()
    # As a notebook file holds it: text in lines, each of them indented.
    stored = {
        kind: data.splitlines(True) if "text/" in kind else data for kind, data in bundle.items()
    }
    assert len(json.dumps(stored, indent=8, ensure_ascii=False).encode()) <= 500_000
    assert 'alt="Chart: Timeline"' in bundle["text/html"]


def test_the_view_says_what_it_left_out(view):
    assert "(10 of 300 rows)" in view.text()
    [table] = section(view, "kernels")["tables"]
    assert (len(table["rows"]), table["total"]) == (200, 300)
    assert "merged into" in view.picture_specs()["timeline"]["title"]["text"][0]
    assert "not among the" in section(view, "source")["live"]["absent"]


def test_a_notebook_stores_fewer_rows_of_long_collapsed_tables():
    frame = pd.DataFrame({"channel": range(128)})
    table = Table(frame, [Column("channel", "Channel", str)] * 4, rows=128)
    sections = [Section(f"s{n}", "Cache", tables=[table], collapsed=n > 0) for n in range(12)]
    page = Page(["Headline"], sections)
    for form in ("text/plain", "text/html"):
        assert page.mimebundle()[form].count("32 of 128 rows") == 11
    assert "of 128 rows" not in page.text()


def test_merged_spans_add_up_to_every_launch(view, capture):
    blocks = spans(view).dropna(subset="kernel")
    assert blocks["count"].sum() == DISPATCHES
    assert blocks["busy"].sum() == kernels(capture)["total_ns"].sum()


def test_what_it_left_out_is_in_pieces(view, capture):
    assert len(piece(view, "kernels/table/0")["rows"]) == 300
    names = dict(piece(view, "names"))
    assert set(names.values()) == set(capture["symbols"]["name"])
    stored = unpacked(view.packed)["names"]
    assert 0 < len(stored) < 300
    known = [(label, name) for label, name in stored if label != "(unknown kernel)"]
    assert all(names[label] == name for label, name in known), "a full name is never cut"
    last = list(names)[-1]
    assert len(piece(view, f"source/kernel/{last}")["instructions"]) == 3
    assert view.piece("no/such/piece") is None


def test_each_step_of_launches_adds_up_exactly(view, capture):
    steps = unpacked(view.packed)["breakdown"]
    [table] = section(view, "kernels")["tables"]
    cells = pd.DataFrame({key: steps[key] for key in ("step", "group", "calls", "total")})
    inside = cells[cells["step"] == 3].assign(
        row=lambda own: own["group"].map(dict(enumerate(table["linked"]["rows"])))
    )
    raw = capture["dispatches"]
    raw = raw[(raw["start_ns"] - scenes.ORIGIN).between(steps["first"][3], steps["last"][3])]
    top = capture["symbols"].set_index("name").loc[kernels(capture)["kernel"][0], "symbol_id"]
    own = raw[raw["symbol_id"] == top]
    assert inside["calls"].sum() == len(raw) > 0
    assert inside.set_index("row").loc[0, "total"] == (own["end_ns"] - own["start_ns"]).sum()
    assert piece(view, "launches/3")["time"] == (raw["end_ns"] - raw["start_ns"]).tolist()


def test_with_less_room_there_is_less_detail_and_the_same_totals(monkeypatch):
    capture = scenes.crowded(5000, 30)
    roomy = spans(ResultView(capture))
    monkeypatch.setattr(payload, "_SECTION_BYTES", 30_000)
    tight = spans(ResultView(capture))
    assert len(tight) < len(roomy) / 2
    assert tight[["count", "busy"]].sum().tolist() == roomy[["count", "busy"]].sum().tolist()


@pytest.mark.parametrize(("apart", "second_start"), [(10**15, 0), (500, 500)])
def test_machines_with_unrelated_clocks_are_drawn_from_their_own_starts(apart, second_start):
    one = scenes.ordinary()
    first = one["dispatches"]
    later = {key: first[key] + apart for key in ("launch_ns", "start_ns", "end_ns")}
    both = one.replace(
        processes={"process": [1, 2], "host": ["a", "b"]},
        dispatches=pd.concat([first, first.assign(process=2, **later)]),
    )
    view = ResultView(both)
    starts = spans(view).dropna(subset="kernel").groupby("row", observed=True)["start"].min()
    assert starts.tolist() == [0, second_start]
    assert (NOT_ALIGNED in view.text()) == (second_start == 0)
