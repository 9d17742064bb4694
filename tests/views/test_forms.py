"""A result as text, as static HTML and as the front end's data."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
from support.captures import scenes
from support.viewers.payloads import section, unpacked

from rocnb import Profile, compare
from rocnb.capture import Capture, Metadata
from rocnb.options import Options
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.page import Page
from rocnb.views.render import html, pictures
from rocnb.views.result import ResultView
from rocnb.views.sections.host.flame import flame_section
from rocnb.views.sections.sampling.stalls import stall_chart
from rocnb.views.sections.tracks import region_tracks


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        sources = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
        return [ElementTree.fromstring(base64.b64decode(one.split(",")[1])) for one in sources]


@pytest.fixture(scope="module")
def ordinary():
    return ResultView(scenes.ordinary())


def test_text_reads_from_the_verdict_down(ordinary):
    text = ordinary.text()
    in_order = ["SIMULATED", "`gather`", "4 of 4 launches recorded", "\nFindings\n"]
    in_order += ["\nKernels\n", "\nStalls\n", "\nSource\n", "Hot lines", "Loads behind the waits"]
    places = [text.index(words) for words in in_order]
    assert places == sorted(places)
    assert re.search(r"gather +75\.0% +6\.00 ms +2 +3\.00 ms", text)


def test_the_static_form_has_the_tables_and_the_charts(ordinary):
    parsed = Parsed(ordinary.html())
    for words in ("SIMULATED", "75.0%", "Waiting for memory", "use(v);", "global_load_dword"):
        assert words in parsed.text
    timeline, stalls, *_ = ("".join(picture.itertext()) for picture in parsed.pictures)
    assert "Waiting for memory" in stalls
    assert "gather" in timeline


def test_markup_stays_text_and_nothing_is_fetched():
    parsed = Parsed(ResultView(scenes.hostile()).html())
    assert scenes.MARKUP in parsed.text
    assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in parsed.tags}
    attributes = {name for _, attributes in parsed.tags for name in attributes}
    assert attributes <= {"class", "style", "title", "open", "alt", "src"}
    assert not re.search(r"url\(|@import", parsed.text)
    for picture in parsed.pictures:
        assert {one.tag.split("}")[1] for one in picture.iter()}.isdisjoint({"img", "script"})
    assert scenes.MARKUP[:20] in "".join(parsed.pictures[0].itertext())


def drawn_text(drawing):
    [picture] = Parsed(Page([], [Section("chart", "", chart=lambda: drawing)]).html()).pictures
    return [text for text in picture.itertext() if text.strip()]


def test_a_kernel_s_name_is_never_code_in_a_chart():
    names = ["constructor", "if", "__proto__"]
    capture = scenes.run_of(names, [9000, 5000, 1000] * 9, [0, 1, 2] * 9)
    profile = Profile(capture, Options())
    [compared] = (one for one in compare(profile, profile).view.sections if one.name == "kernels")
    for drawing in (stall_chart(capture), compared.chart()):
        assert [text for text in drawn_text(drawing) if text in names] == names


def test_a_control_character_does_not_spoil_the_flame_graph():
    span = {"start_ns": scenes.ORIGIN, "end_ns": scenes.ORIGIN + 9, "time_ns": 9}
    capture = scenes.ordinary().replace(
        host_frames={"process": [1], "frame_id": 0, "function": "a\x1bb"},
        host_samples={"process": [1], "thread": 5, "frame_id": 0, "count": 1, **span},
    )
    assert "a\ufffdb" in drawn_text(flame_section(capture, "stacks", "").chart())


def test_threads_with_one_id_in_two_processes_keep_their_own_names():
    ranges = {"process": [1, 1, 2, 2], "thread": [7, 8, 7, 8], "start_ns": 1, "end_ns": 2}
    capture = scenes.ordinary().replace(
        processes={"process": [1, 2]},
        threads={"process": [1, 2], "thread": 7, "name": ["loader", "trainer"]},
        markers=ranges,
    )
    assert [track.name for track in region_tracks(capture)][::2] == [
        "Regions, process 1, loader",
        "Regions, process 2, trainer",
    ]


def test_names_cannot_steer_a_terminal():
    name = "a\x1b[2Jb\u202ec\rd"
    assert not re.search(
        "[\x1b\u202e\r]", ResultView(scenes.run_of([name], [9], 0, text=name)).text()
    )


def test_a_chart_that_cannot_be_drawn_is_named_and_the_tables_stay(monkeypatch):
    monkeypatch.setattr(pictures, "_painter", lambda: None)
    text = Parsed(ResultView(scenes.ordinary()).html()).text
    assert ".charts.timeline()" in text
    assert "75.0%" in text


def test_the_largest_picture_gives_way_first(ordinary, monkeypatch):
    monkeypatch.setattr(html, "_MOST_CHARACTERS", len(ordinary.html()) - 1000)
    parsed = Parsed(html.as_html(ordinary, pictures.Painting(ordinary.picture_specs()).wait()))
    assert len(parsed.pictures) == len(Parsed(ordinary.html()).pictures) - 1
    assert "This chart is left out" in parsed.text


def test_an_empty_capture_says_so_in_every_form():
    view = ResultView(Capture.build(Metadata("cell")))
    for form in (view.text(), view.html(), unpacked(view.packed)["headline"][0]):
        assert "No kernels" in form
        assert "SIMULATED" not in form


def test_losses_are_warnings_in_every_form():
    view = ResultView(scenes.ordinary().with_metadata(dropped_launches=3, dropped_records=17))
    for form in (view.text(), view.html(), str(unpacked(view.packed))):
        assert "4 of 7 launches recorded" in form
        assert "3 launches that never reported an end" in form
        assert "Lost: 17" in form


def test_missing_values_are_not_zero_and_cut_tables_say_so():
    frame = pd.DataFrame({"size": pd.array([None, 0, 5], "Int64")})
    table = Table(frame, [Column("size", "Size", formats.count, bar=True)], rows=2, limit=2)
    page = Page(["Headline"], [Section("sizes", "Sizes", tables=[table])])
    assert page.text().split("\n")[-3:] == [" N/A", "   0", "(2 of 3 rows)"]
    [grid] = section(page, "sizes")["tables"]
    assert [row["cells"][0].get("value") for row in grid["rows"]] == [None, 0]
    assert grid["total"] == 3


def test_instructions_are_sorted_before_they_are_cut():
    def offsets(**settings):
        text = ResultView(scenes.ordinary(), ViewSettings(**settings)).text()
        return re.findall(r"^ *(0x\w+)", text.split("Instructions, by")[1], re.MULTILINE)

    assert offsets(sorting="count", rows=2) == ["0x8", "0x20"]
    assert offsets(sorting="offset", rows=3) == ["0x0", "0x8", "0x10"]
    assert len(offsets(rows=0)) == 6


def test_list_stats_shows_kernels_and_dispatches_alone():
    view = ResultView(scenes.ordinary(), ViewSettings(list_stats=True))
    assert [one.name for one in view.sections] == ["kernels", "dispatches"]


@pytest.mark.parametrize(
    ("nanoseconds", "text"),
    [(0, "0 ns"), (999, "999 ns"), (1000, "1.00 µs"), (999_999, "1.00 ms"), (10**13, "10,000 s")],
)
def test_durations_keep_three_digits(nanoseconds, text):
    assert formats.duration(nanoseconds) == text
