"""Results in JupyterLab: under a cell, in a widget, after reopening, and from a file."""

import nbformat
import pytest
from playwright.sync_api import expect
from support.captures import demo, scenes
from support.viewers.lanes import Lanes

from rocnb.formats.archive import save
from rocnb.views.render.hosts import MIME_TYPE

EMPTIED_LINE = "\ndisplay('…', display_id=True).update({}, raw=True)"


def kernel_row(result, name):
    return result.locator(".rocnb-section-kernels tbody tr", has_text=name)


def widths(elements):
    return elements.evaluate_all("all => all.map(one => one.getBoundingClientRect().width)")


def follow_the_wait(result):
    """From the kernel `gather` to its line 8, to that line's wait, and to the load behind it."""
    kernel_row(result, "gather").click()
    result.get_by_role("option").filter(has_text="value * 0.5f").click()
    result.locator(".rocnb-related", has_text="s_waitcnt vmcnt").click()
    expect(result.locator(".rocnb-cause")).to_contain_text(["table[row]", "global_load_dword"])
    result.locator(".rocnb-detail .rocnb-link", has_text="line 7").click()
    selected = result.get_by_role("option", selected=True)
    expect(selected).to_contain_text(["table[row]", "global_load_dword"])


def test_a_result_is_explored_and_outlives_its_kernel(lab):
    box = "import ipywidgets\nw = p.widget()\nipywidgets.VBox([ipywidgets.Label('Above'), w])"
    chart = "p.charts.kernels().mark_point().properties(height=90)"
    lab.new_notebook(
        "explore.ipynb",
        *demo.SET_UP,
        demo.PROFILED + EMPTIED_LINE,
        box,
        chart,
        "rocnb.inspect(kernels)",
    )
    lab.run(0, 1, 2)
    lab.evaluate("rocnb.background.chores.pause(0)")  # holds the static pictures back
    lab.run(3)
    result = lab.cell(3).locator(".rocnb-live")
    expect(result.locator(".rocnb-facts")).to_contain_text("SIMULATED")
    expect(result.locator(".rocnb-facts")).to_contain_text("18 of 18 launches recorded")

    timeline = Lanes(result)
    lab.evaluate("rocnb.background.chores.resume(0)")
    # The pictures come, the line of progress goes, and the result stays as the user left it.
    lab.wait_for(lambda: ["<img" in str(one) for one in lab.outputs(3)] == [True])
    expect(timeline.plot).to_be_visible()

    kernel_row(result, "reduce").click()
    expect(result.get_by_role("listbox", name="Instructions")).to_contain_text("s_barrier")
    follow_the_wait(result)
    lab.eventually("p.selection.kernel, p.selection.line", ("gather", 7))
    load = "p.blame.query('cause_line == 7').cause_offset.item()"
    lab.eventually(f"bool(p.selection.offset == {load})", True)
    # The arrows stay in the result, and do not move to another cell.
    lab.page.keyboard.press("ArrowDown")
    expect(result.locator(".rocnb-row:focus")).to_have_attribute("aria-selected", "false")

    lab.run(4)
    widget = lab.cell(4).locator(".widget-vbox .rocnb-live")
    expect(widget.locator(".rocnb-verdict")).to_be_visible()
    kernel_row(widget, "scale").click()
    lab.eventually("w.selection.kernel, p.selection.kernel", ("scale", "scale"))
    lab.command("notebook:clear-cell-output")
    lab.run(5)
    expect(lab.cell(5).locator(".rocnb-plot .mark-symbol path")).to_have_count(3)
    expect(lab.cell(5).locator(".rocnb-plot")).to_contain_text("SIMULATED")
    lab.run(6)
    expect(lab.cell(6).locator(".rocnb-pane-head")).to_have_text(["LiveSource", "LiveInstructions"])

    lab.command("docmanager:save")
    lab.close_all()
    [saved] = nbformat.read(lab.folder / "explore.ipynb", 4).cells[3].outputs
    assert all(part in saved.data["text/html"] for part in ("gather", "<img"))
    lab.load()
    lab.open_without_kernel("explore.ipynb")
    expect(result.locator(".rocnb-verdict")).to_be_visible()
    follow_the_wait(result)
    lab.wait_for(lambda: lab.kernels() == [], lab.kernels)


def test_every_display_has_one_selection_and_the_kernel_s_detail(lab):
    save(scenes.launched(40_000, rare=30_000), lab.folder / "run.rocnb")
    opening = "import ipywidgets, rocnb\np = rocnb.open('run.rocnb')\np"
    boxes = """import ipywidgets as w
third = p.widget()
third.layout.width = "300px"
w.VBox([w.HBox([p.widget(), p.widget()]), w.HBox([third, p.widget()])])"""
    old = {MIME_TYPE: {"version": 1, "deflated": ""}, "text/html": "<b>From 0.1.0</b>"}
    last = f"display({old}, raw=True)\np.charts.timeline()"
    lab.new_notebook("two.ipynb", opening, "p", boxes, last)
    first, second, widgets = (lab.cell(index).locator(".rocnb-live") for index in range(3))
    lab.run(0)
    kernel_row(first, "rare").click()
    lab.eventually("p.selection.kernel", "rare")
    lab.page.keyboard.press("Shift+Enter")  # JupyterLab's own, which runs this cell again
    expect(lab.cell(0).locator(".jp-InputPrompt")).to_have_text("[2]:")

    def zoom_to_one(result):
        lanes = Lanes(result)
        for _ in range(3):
            lanes.brush(0.3, 0.35)
        lanes.wait_for_detail()
        lanes.click("Kernels", 0.5)
        return lanes

    lanes = zoom_to_one(first)
    expect(lanes.chosen).to_contain_text("common")
    lanes.press("Show the whole run")
    lab.eventually("p.selection.kernel, p.selection.end_ns", ("common", None))
    lab.run(1)
    selected = ".rocnb-section-kernels [aria-selected=true]"
    second.scroll_into_view_if_needed()
    expect(second.locator(selected)).to_contain_text("common")
    kernel_row(second, "rare").click()
    expect(first.locator(selected)).to_contain_text("rare")

    lab.run(2)
    expect(widgets).to_have_count(4)

    def share_their_rows():
        left, right, narrow, rest = widths(widgets)
        return (left, narrow, rest) == pytest.approx((right, 300, left + right - 300), abs=1)

    lab.wait_for(share_their_rows, lambda: widths(widgets))
    expect(zoom_to_one(widgets.first).chosen).to_contain_text("common")
    expect(second.locator(selected)).to_contain_text("common")
    lab.command("notebook:clear-cell-output")

    lab.run(3)
    expect(lab.cell(3).locator("b")).to_have_text("From 0.1.0")
    lab.cell(3).evaluate("cell => cell.style.width = '500px'")
    chart = lab.cell(3).locator(".rocnb-plot > :is(svg, canvas)")
    lab.wait_for(lambda: [0 < width < 500 for width in widths(chart)] == [True])
    lab.command("notebook:clear-cell-output")

    first.get_by_role("button", name="Show all launches").click()
    kernel_row(first, "rare").click()
    lab.page.keyboard.press("Control+s")
    lab.wait_for(lambda: "execute_result" in (lab.folder / "two.ipynb").read_text())
    lab.page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
    lab.eventually("p.selection.kernel", "rare")
    lab.load()
    lab.command("docmanager:open", path="two.ipynb")
    expect(first.locator(selected)).to_contain_text("rare")

    lab.close_all()
    lab.open_without_kernel("two.ipynb")
    (lanes := Lanes(first)).brush(0.3, 0.4)
    expect(lanes.section).to_contain_text("A notebook stores only this summary")


def test_a_saved_profile_opens_from_the_file_browser(lab):
    (lab.folder / "runs").mkdir()
    path = lab.folder / "runs" / 'it\'s "µ😀".rocnb'
    save(scenes.hostile(), path)
    before = path.read_bytes()
    (lab.folder / "runs" / "cut.rocnb").write_bytes(before[:100])
    lab.command("filebrowser:go-to-path", path="runs")
    files = lab.page.locator(".jp-DirListing-item")

    files.filter(has_text="µ").dblclick()
    expect(lab.tab.locator("td.rocnb-kernel").first).to_have_text(scenes.MARKUP)
    expect(lab.tab.locator(".rocnb-verdict")).to_be_visible()
    expect(lab.tab.locator("img")).to_have_count(0)
    files.filter(has_text="cut").dblclick()
    expect(lab.tab.locator(".rocnb-warning")).to_contain_text("cut.rocnb")
    (lab.folder / "runs" / "cut.rocnb").write_bytes(before)
    lab.command("docmanager:reload")
    expect(lab.tab.locator(".rocnb-verdict")).to_be_visible()
    lab.command("docmanager:save-all")
    expect(lab.dialog).to_have_count(0)
    assert not list((lab.folder / "runs").glob(".ipynb_checkpoints/*"))
    lab.wait_for(lambda: lab.kernels() == [], lab.kernels)
    assert path.read_bytes() == before
