"""The interactive result, in the HTML report."""

import pytest
from playwright.sync_api import expect
from support.captures import scenes
from support.viewers.lab import Watch
from support.viewers.lanes import Lanes

from rocnb.analysis.kernels.tables import kernels
from rocnb.formats.export import export


def part(page, name):
    return page.locator(f".rocnb-section-{name}")


def kernel_column(page, number):
    return part(page, "kernels").locator(f"tbody td:nth-child({number})")


def pane(page, title):
    return page.get_by_role("listbox", name=title)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


def test_the_kernel_table_sorts_searches_and_expands(show):
    names = [f"k{number}" for number in range(12)]
    page = show(scenes.run_of(names, [90 * 3**number for number in range(12)], range(12)))
    column, table = kernel_column(page, 1), part(page, "kernels")
    expect(column).to_have_text(names[:1:-1])
    table.get_by_role("button", name="Show all").click()
    expect(column).to_have_text(names[::-1])
    table.get_by_role("button", name="Total").click(click_count=2)
    expect(column).to_have_text(names)  # by value, though the units differ
    table.get_by_role("searchbox").fill("K1")
    expect(column).to_have_text(["k1", "k10", "k11"])


def test_a_kernel_selected_in_a_chart_is_selected_everywhere(show):
    page = show(scenes.ordinary())
    unfold(page)
    Lanes(page).click("Kernels", 0.45)
    expect(part(page, "kernels").locator("[aria-selected=true]")).to_contain_text("scale")
    for name in ("stalls", "source"):
        expect(part(page, name).locator(".rocnb-caption").first).to_have_text("scale")
    faded = part(page, "stalls").locator(".mark-rect path[opacity='0.35']")
    expect(faded).to_have_count(2)
    faded.first.click()
    expect(part(page, "kernels").locator("[aria-selected=true]")).to_contain_text("gather")


def test_a_finding_jumps_to_its_evidence_and_any_name_is_charted(show):
    page = show(scenes.ordinary(["gather", "constructor"]))
    part(page, "source").locator("summary").click()
    part(page, "findings").locator("tr", has_text="constructor").first.click()
    expect(part(page, "source").locator(".rocnb-caption").first).to_have_text("constructor")
    expect(pane(page, "Source").get_by_role("option", selected=True)).to_be_in_viewport()
    chosen = pane(page, "Instructions").get_by_role("option", selected=True)
    expect(chosen).to_contain_text("global_load_dword")
    unfold(page)
    bars = part(page, "stalls").locator(".mark-rect path[opacity='1']")
    expect(bars).to_have_count(2)
    bars.first.click()
    expect(part(page, "kernels").locator("[aria-selected=true]")).to_have_count(0)


def test_brushing_the_timeline_narrows_the_table(show):
    page = show(scenes.ordinary())  # gather starts at 0 and 4 ms of 8, and scale at 3 and 7
    Lanes(page).brush(0.3, 0.95)
    expect(kernel_column(page, 3)).to_have_text(["3.00 ms", "2.00 ms"])
    expect(kernel_column(page, 4)).to_have_text(["1", "2"])
    expect(kernel_column(page, 2)).to_have_text(["60.0%", "40.0%"])
    page.get_by_role("button", name="Show the whole run").click()
    expect(kernel_column(page, 3)).to_have_text(["6.00 ms", "2.00 ms"])


def test_the_keyboard_goes_from_kernel_to_load_to_timeline(show):
    page = show(scenes.ordinary())

    def tab_to(target):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("target => target.contains(document.activeElement)"):
                return
        pytest.fail(f"Tab does not reach {target}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    tab_to(part(page, "kernels").locator("tbody"))
    press("ArrowDown", "Enter")
    expect(part(page, "source").locator(".rocnb-caption").first).to_have_text("scale")
    tab_to(pane(page, "Source"))
    press("Home", "ArrowDown", "Enter")
    expect(page.locator(".rocnb-related")).to_contain_text(["s_waitcnt"])
    tab_to(pane(page, "Instructions"))
    press("Enter")
    expect(page.locator(".rocnb-cause")).to_contain_text(["v = *p;", "global_load_dword"])
    part(page, "timeline").locator("summary").press("Enter")
    expect(page.get_by_role("group", name="Timeline")).to_be_visible()
    tab_to(page.get_by_role("group", name="Timeline"))
    press("+")
    expect(kernel_column(page, 4)).to_have_text(["1", "1"])
    for name in ("x", "hipDeviceSynchronize", "gather"):  # a region, a call, a kernel
        press("ArrowDown")
        expect(page.locator(".rocnb-chosen code")).to_have_text(name)
    press("ArrowLeft")
    expect(page.locator(".rocnb-chosen")).to_contain_text("scale1.00 ms")


def test_markup_stays_text_and_long_names_stay_apart(show):
    page = show(scenes.hostile())
    unfold(page)
    labels = kernel_column(page, 1).all_inner_texts()
    assert labels[0] == scenes.MARKUP
    assert [label.split()[-1] for label in labels[1:]] == ["[float]", "[half]"]
    assert max(map(len, labels)) < 64
    for name in ("stalls", "source", "regions"):
        expect(part(page, name)).to_contain_text(scenes.MARKUP[:20])
    part(page, "stalls").locator(".mark-rect path").first.hover()
    expect(part(page, "stalls").locator(".rocnb-tooltip")).to_contain_text(scenes.MARKUP)
    (lanes := Lanes(page)).hover("Kernels", 0.2)
    expect(lanes.tooltip).to_contain_text(scenes.MARKUP)
    kernel_column(page, 1).last.click()
    expect(page.locator(".rocnb-full-name")).to_have_text(scenes.LONG_NAMES[1])
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.injected") is None


def test_a_crowded_result_finds_any_row_and_fits_a_narrow_window(show, page):
    page.set_viewport_size({"width": 400, "height": 800})
    capture = scenes.crowded(5000, 210)
    unfold(show(capture))
    expect(part(page, "kernels")).to_contain_text("10 of 210 rows")
    smallest = kernels(capture)["kernel"].iloc[-1]
    part(page, "kernels").get_by_role("searchbox").fill(smallest[-40:])
    expect(kernel_column(page, 1)).to_have_count(1)
    kernel_column(page, 1).click()
    expect(page.locator(".rocnb-full-name")).to_have_text(smallest)
    page.wait_for_function("document.documentElement.scrollWidth <= 400")
    table = part(page, "kernels").locator(".rocnb-scroll")
    expect(table).to_contain_class("rocnb-stacked")
    page.set_viewport_size({"width": 1300, "height": 800})
    expect(table).to_have_class("rocnb-scroll")


def test_a_report_is_readable_where_scripts_are_blocked(chromium, tmp_path):
    export(scenes.hostile(), tmp_path / "report.html")
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator("td.rocnb-kernel").first).to_have_text(scenes.MARKUP)
        page.locator("summary", has_text="Timeline").click()
        expect(page.get_by_alt_text("Chart: Timeline")).to_be_visible()
        expect(page.locator("img")).to_have_count(2)


def test_the_watch_notices_errors_and_requests(page, tmp_path):
    (tmp_path / "other.css").touch()
    path = tmp_path / "page.html"
    path.write_text("<link rel=stylesheet href=other.css><script>console.error(1); no()</script>")
    watch = Watch(page, path.as_uri())
    page.goto(path.as_uri())
    page.wait_for_load_state("networkidle")
    assert {fault.split(":")[0] for fault in watch.take()} == {"Request", "Console", "Uncaught"}
