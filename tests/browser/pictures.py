"""Takes docs/result.png and docs/sidebar.png: PYTHONPATH=tests python tests/browser/pictures.py"""

import tempfile
from pathlib import Path

from playwright.sync_api import expect
from support.backends import ROOT, Backend, Setup
from support.captures import demo
from support.viewers.lab import Lab, new_page, start_chromium, start_server

import rocnb
from rocnb.formats.archive import save

RECORDED = ROOT / "benchmarks/recorded/kernel/transposed_read.rocnb"


def picture(lab, name, first, last):
    """From the top of one element to the bottom of another."""
    lab.page.mouse.move(0, 0)
    top, bottom = first.bounding_box(), last.bounding_box()
    clip = top | {"height": bottom["y"] + bottom["height"] - top["y"] + 1}
    lab.page.screenshot(path=ROOT / "docs" / name, clip=clip, animations="disabled")


def take_result(lab):
    """A real GPU's profile, without the comment that tells the benchmark where its fault is."""
    capture = rocnb.open(RECORDED).capture
    text = capture["sources"]["text"].str.replace(r" *// cause:.*", "", regex=True)
    save(capture.replace(sources=capture["sources"].assign(text=text)), lab.folder / "h200.rocnb")
    lab.new_notebook("transpose.ipynb", 'import rocnb\nrocnb.open("h200.rocnb")')
    lab.run(0)
    result = lab.cell(0).locator(".rocnb-live")
    result.locator("summary", has_text="Stalls").click()
    result.locator(".rocnb-jump").first.click()
    expect(result.locator(".rocnb-arrows path")).to_have_count(1)
    picture(lab, "result.png", result, result.locator(".rocnb-detail"))


def take_sidebar(lab):
    before = f"%%rocprof --block 21 --quiet --name before\n{demo.LOOP}"
    lab.new_notebook("tuning.ipynb", *demo.SET_UP, before, demo.PROFILED)
    lab.command("rocnb:show-sidebar")
    lab.run(0, 1, 2, 3, 4)
    lab.press("Pin", lab.sidebar.locator(".rocnb-run").nth(1))
    lab.sidebar.get_by_label("Stalls and source lines").check()
    expect(lab.sidebar).to_contain_text("BASELINE")
    picture(lab, "sidebar.png", lab.sidebar, lab.sidebar.locator(".rocnb-part-runs"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, start_chromium() as browser:
        home = Path(folder)
        with start_server(home, Backend("sim", Setup(), home).environment) as server:
            lab = Lab(new_page(browser, 1400, 1800, scale=1.5), server)
            take_result(lab)
            take_sidebar(lab)
