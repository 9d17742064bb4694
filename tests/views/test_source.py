"""The source view's listings: long ones, their loops, and what other analyses add."""

import pytest
from support.captures import scenes
from support.viewers.payloads import piece, section

from rocnb.analysis.sampling.listing import listing
from rocnb.analysis.sampling.loops import loops
from rocnb.views.result import ResultView
from rocnb.views.sections.sampling import listings
from rocnb.views.sections.sampling.extras import Annotation, OtherListing


def test_a_long_kernel_is_stored_in_part_and_sent_whole():
    view = ResultView(scenes.long_kernel(3000))
    [stored], whole = section(view, "source")["live"]["listings"], piece(view, "source/kernel/long")
    assert (len(stored["instructions"]), stored["partial"]) == (2000, True)
    assert (len(whole["instructions"]), whole["partial"], whole["notes"]) == (3000, False, [])
    for form in (stored, whole):
        [loop] = form["loops"]
        assert loop["count"] == 920
        assert loop["text"].startswith("399 instructions: 396 vector")
    assert (loop["first"], loop["last"]) == (2600, 2998)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            ["s_nop 0", "s_nop 0", "s_cbranch_scc1 65534", "s_cbranch_scc1 65532"],
            [(0, 3, 0), (1, 2, 1)],
        ),
        # A cold block at the end jumps back to where it left off, and that is no loop.
        (["s_cbranch_execnz 2", "s_nop 0", "s_endpgm", "s_nop 0", "s_branch 65532"], []),
    ],
)
def test_a_loop_is_a_jump_back_to_code_that_leads_to_it(code, expected):
    ids = range(len(code))
    own = {"process": 1, "symbol_id": 0, "instruction_id": ids}
    capture = scenes.run_of(
        ["k"],
        [9],
        [0],
        listing=own | {"code_object_id": 1, "offset": [4 * at for at in ids], "instruction": code},
        samples=own | {"count": 1},
    )
    assert loops(capture, listing(capture)["row"]) == expected


def test_annotations_and_other_listings_find_their_rows(monkeypatch):
    def annotate(capture, code):
        yield Annotation("Pattern", "", {code["row"].iloc[1]: "strided"}, {("x.hip", 3): "uniform"})

    def forms(capture, code):
        yield OtherListing("TTGIR", lambda: [("module {", None, None), ("tt.load", "x.hip", 2)])

    monkeypatch.setattr(listings, "ANNOTATIONS", [annotate])
    monkeypatch.setattr(listings, "OTHER_LISTINGS", [forms])
    view = ResultView(scenes.ordinary())
    stored = section(view, "source")["live"]["listings"][1]
    [note] = stored["annotations"]
    assert (note["instructions"], note["lines"]) == ([[1, "strided"]], [[2, "uniform"]])
    assert stored["partial"]
    [other] = piece(view, "source/kernel/scale")["others"]
    assert other == {"title": "TTGIR", "rows": [["module {", None], ["tt.load", 1]]}
