"""The sidebar, with a real kernel on the simulated device."""

import pytest
from playwright.sync_api import expect
from support.captures import demo

import rocnb

UNTIL_TOLD = """import os, time
while not os.path.exists("enough"):
    step()
    open("stepped", "w").close()
    time.sleep(0.05)"""

SLOW_STEP = """import time, rocnb.progress
with rocnb.progress.working("Reading"):
    time.sleep(1.3)
sum(range(10))"""


def test_cells_are_profiled_pinned_compared_exported_and_removed(lab):
    choose = "rocnb.arm(device='sim')"  # with no import: the button has made the name
    lab.new_notebook("runs.ipynb", choose, demo.KERNELS, demo.STEP, demo.LOOP)
    lab.command("rocnb:show-sidebar")
    lab.press("Load rocnb")
    device = lab.sidebar.locator(".rocnb-device")
    expect(device).to_contain_text("simulated")
    lab.evaluate("str(rocnb.arm(device='host'))")
    expect(device).to_have_text("host")
    lab.run(0, 1, 2)
    expect(device).to_contain_text("simulated")
    runs, result = lab.sidebar.locator(".rocnb-run"), lab.cell(3).locator(".rocnb-live")

    lab.select(3)
    lab.sidebar.get_by_role("button", name="Profile selected cell").dblclick()
    expect(result).to_contain_text("18 of 18 launches recorded")
    expect(runs).to_contain_text(["gather"])
    expect(result.locator(".rocnb-section-stalls")).to_have_count(0)

    lab.sidebar.get_by_label("Stalls and source lines").check()
    lab.sidebar.get_by_label("Regions").fill("normalise, no such region")
    lab.command("rocnb:profile-cell")
    expect(result).to_contain_text("12 of 12 launches recorded")
    expect(result.locator(".rocnb-section-stalls")).to_be_visible()
    expect(runs).to_contain_text(["reduce", "gather"])
    lab.sidebar.get_by_label("Stalls and source lines").uncheck()
    lab.sidebar.get_by_label("Regions").clear()

    lab.run(3)  # the cell itself is unchanged
    expect(result).to_have_count(0)
    lab.select(0)
    lab.press("Cell [4]", runs.last)
    expect(lab.tab.locator(".jp-Cell.jp-mod-active")).to_contain_text("range(6)")

    lab.page.set_viewport_size({"width": 1300, "height": 300})
    lab.press("Export", runs.last)
    lab.dialog.get_by_role("textbox").fill("runs.ipynb/in-a-file.rocnb")
    lab.press("Export", lab.dialog)
    error = lab.sidebar.get_by_role("status").locator(".rocnb-warning")
    lab.sidebar.evaluate("sidebar => sidebar.scrollTo(0, sidebar.scrollHeight)")
    expect(error).to_be_in_viewport(ratio=1)
    lab.page.set_viewport_size({"width": 1300, "height": 1000})
    lab.command("notebook:run-cell")
    expect(error).to_have_count(0)

    lab.press("Export", runs.first)
    lab.dialog.get_by_role("textbox").fill("kept/normalise.rocnb")
    lab.press("Export", lab.dialog)
    expect(lab.sidebar.get_by_role("status")).to_contain_text("Wrote")
    assert set(rocnb.open(lab.folder / "kept/normalise.rocnb").kernels.kernel) == {
        "reduce",
        "scale",
    }

    lab.press("Pin", runs.last)
    expect(runs.last).to_contain_text("BASELINE")
    for _ in range(2):
        lab.press("Compare", runs.first)
        expect(lab.tab.locator(".rocnb-live")).to_contain_text("gather")
    expect(lab.page.get_by_role("tab", name="Run 2 against Run 1 · runs.ipynb")).to_have_count(1)
    lab.press("Unpin", runs.last)  # so that the two have their buttons in the same places
    expect(runs.last).not_to_contain_text("BASELINE")
    runs.first.get_by_role("button", name="Remove").hover()
    for clicks in (1, 2):
        lab.page.mouse.down(click_count=clicks)
        lab.page.mouse.up(click_count=clicks)
        expect(runs).to_have_count(1)
    lab.press("Pin", runs.first)
    expect(runs.first).to_contain_text("BASELINE")
    expect(runs).to_contain_text(["Run 1"])
    expect(runs).to_have_count(1)

    lab.new_notebook("other.ipynb", "1")
    expect(lab.sidebar).to_contain_text("rocnb is not loaded")
    expect(runs).to_have_count(0)
    lab.command("docmanager:open", path="runs.ipynb")
    expect(runs).to_have_count(1)


def test_a_running_cell_is_recorded_also_across_a_reload(lab):
    lab.new_notebook("running.ipynb", *demo.SET_UP, UNTIL_TOLD)
    if not lab.has_subshells():
        pytest.skip("needs JupyterLab 4.4 and ipykernel 7")
    lab.command("rocnb:show-sidebar")
    lab.run(0, 1, 2)
    runs = lab.sidebar.locator(".rocnb-run")
    expect(lab.sidebar.get_by_role("button", name="Record running cell")).to_be_disabled()
    expect(lab.sidebar).not_to_contain_text("needs JupyterLab")

    def record_a_whole_step():
        lab.press("Record running cell")
        expect(lab.sidebar.get_by_role("button", name="Stop recording")).to_be_visible()
        for _ in range(2):
            (lab.folder / "stepped").unlink(missing_ok=True)
            lab.wait_for((lab.folder / "stepped").exists)

    lab.start(3)
    record_a_whole_step()
    lab.press("Stop recording")
    expect(lab.tab.locator(".rocnb-section-kernels")).to_contain_text("gather")
    expect(runs).to_contain_text(["Cell [4]"])
    lab.command("docmanager:open", path="running.ipynb")
    expect(lab.cell(3).locator(".jp-InputPrompt")).to_have_text("[*]:")

    record_a_whole_step()  # this time the cell ends first
    (lab.folder / "enough").touch()
    expect(lab.cell(3).locator(".rocnb-section-kernels")).to_contain_text("gather")
    expect(runs).to_have_count(2)

    subshells = lab.subshells()
    (lab.folder / "enough").unlink()
    lab.start(3)
    record_a_whole_step()
    lab.command("docmanager:save")
    lab.reload(saved="rocnb-runs:")
    expect(runs).to_have_count(2)
    lab.page.get_by_role("tab", name="Run 1 · running.ipynb").click()
    expect(lab.tab.locator(".rocnb-section-kernels")).to_contain_text("gather")
    lab.press("Stop recording")
    expect(runs).to_have_count(3)
    expect(lab.page.get_by_role("tab", name="Run 3 · running.ipynb")).to_be_visible()
    (lab.folder / "enough").touch()
    lab.command("docmanager:open", path="running.ipynb")
    lab.evaluate("1")
    lab.wait_for(lambda: lab.subshells() == subshells, lab.subshells)


def test_a_profile_takes_its_place_among_the_queued_cells(lab):
    awaiting = (
        "import asyncio, os\nprint('begun', 1 + 1)\n"
        "while not os.path.exists('awaited'):\n    await asyncio.sleep(0.05)"
    )
    recorded = "rocnb.last().completeness.recorded"
    lab.new_notebook("awaiting.ipynb", *demo.SET_UP, awaiting, demo.LOOP, recorded)
    if not lab.has_subshells():
        pytest.skip("needs JupyterLab 4.4 and ipykernel 7")
    lab.command("rocnb:show-sidebar")
    lab.run(0, 1, 2)

    def queue():
        lab.start(3)
        expect(lab.cell(3)).to_contain_text("begun 2")
        lab.select(4)
        for _ in range(2):
            lab.press("Profile selected cell")
        expect(lab.cell(4).locator(".jp-InputPrompt")).to_have_text("[*]:")
        expect(lab.sidebar).to_contain_text("1 cell queued")
        with lab.delivering(recorded):
            lab.start(5)

    queue()
    lab.command("notebook:interrupt-kernel")
    expect(lab.sidebar.get_by_role("status")).to_contain_text("cancelled")
    expect(lab.cell(4).locator(".jp-InputPrompt")).to_have_text("[ ]:")
    lab.run(4)
    expect(lab.cell(4).locator(".rocnb-live")).to_have_count(0)

    queue()
    (lab.folder / "awaited").touch()
    expect(lab.cell(5).locator(".jp-OutputArea-output")).to_have_text("18")
    expect(lab.cell(4).locator(".rocnb-live")).to_contain_text("18 of 18 launches recorded")
    expect(lab.sidebar.locator(".rocnb-run")).to_have_count(1)


def test_with_no_subshells_recording_is_off_and_says_why(lab):
    until_told = "import os, time\nwhile not os.path.exists('told'):\n    time.sleep(0.05)"
    lab.new_notebook("older.ipynb", demo.LOAD, f"print('begun', 1 + 1)\n{until_told}")
    lab.deny_subshells()
    lab.command("rocnb:show-sidebar")
    lab.run(0)
    expect(lab.sidebar.locator(".rocnb-device")).to_contain_text("simulated")
    lab.start(1)
    expect(lab.cell(1)).to_contain_text("begun 2")
    expect(lab.sidebar).to_contain_text("needs JupyterLab 4.4 and ipykernel 7")
    expect(lab.sidebar.get_by_role("button", name="Record running cell")).to_be_disabled()
    lab.page.evaluate("void jupyterapp.commands.execute('rocnb:start')")
    expect(lab.sidebar.get_by_role("status")).to_contain_text("needs JupyterLab 4.4")
    (lab.folder / "told").touch()


def test_a_restart_is_survived(lab):
    lab.new_notebook("restart.ipynb", *demo.SET_UP, demo.PROFILED, SLOW_STEP)
    lab.command("rocnb:show-sidebar")
    lab.run(0, 1, 2, 3)
    runs = lab.sidebar.locator(".rocnb-run")
    expect(runs).to_have_count(1)
    # The last that the sidebar asks. JupyterLab may miss the start of a busy kernel's successor.
    expect(lab.sidebar.locator(".rocnb-device")).to_contain_text("simulated")

    lab.page.get_by_role("button", name="Restart the kernel", exact=False).first.click()
    lab.dialog.locator(".jp-mod-accept").click()
    expect(lab.sidebar).to_contain_text("rocnb is not loaded")
    expect(runs).to_have_count(0)
    lab.cell(3).locator(".rocnb-section-kernels tbody tr").first.click()  # nobody listens now
    lab.select(4)
    lab.command("rocnb:profile-cell")
    expect(lab.cell(4)).to_contain_text("45")
    expect(runs).to_contain_text(["Run 1"])
    expect(lab.cell(4).locator(".rocnb-live")).to_be_visible()
    lab.wait_for(lambda: [bool(one["data"]) for one in lab.outputs(4)] == [True, True])

    lab.restart_from_elsewhere()
    expect(lab.sidebar).to_contain_text("rocnb is not loaded")
    expect(runs).to_have_count(0)
