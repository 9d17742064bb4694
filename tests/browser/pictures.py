"""Takes docs/result.png and docs/sidebar.png: PYTHONPATH=tests python tests/browser/pictures.py"""

import tempfile
from pathlib import Path

from support.backends import ROOT, Backend, Setup
from support.captures import demo
from support.viewers.lab import Lab, new_page, start_chromium, start_server
from support.viewers.lanes import Lanes


def take(lab):
    before = f"%%rocprof --block 21 --quiet --name before\n{demo.LOOP}"
    lab.new_notebook("tuning.ipynb", *demo.SET_UP, before, demo.PROFILED)
    lab.command("rocnb:show-sidebar")
    lab.run(0, 1, 2, 3, 4)
    lab.press("Pin", lab.sidebar.locator(".rocnb-run").nth(1))
    lab.sidebar.get_by_label("Stalls and source lines").check()
    result = lab.cell(4).locator(".rocnb-live")
    result.get_by_role("option").filter(has_text="value * 0.5f").click()
    result.locator(".rocnb-related", has_text="s_waitcnt vmcnt").click()
    result.locator("summary", has_text="Stalls").click()
    Lanes(result)
    lab.cell(4).evaluate("cell => cell.scrollIntoView()")
    lab.page.mouse.move(0, 0)

    def picture(name, width, last):
        box = last.bounding_box()
        clip = {"x": 0, "y": 0, "width": width, "height": box["y"] + box["height"] + 1}
        lab.page.screenshot(path=ROOT / "docs" / name, clip=clip)

    picture("result.png", 1440, result.locator(".rocnb-section-source"))
    picture("sidebar.png", 283, lab.sidebar.locator(".rocnb-part-runs"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, start_chromium() as browser:
        home = Path(folder)
        with start_server(home, Backend("sim", Setup(), home).environment) as server:
            take(Lab(new_page(browser, 1440, 1800), server))
