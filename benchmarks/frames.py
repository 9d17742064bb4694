"""Frames in Chromium, while the timeline zooms from a million launches to one."""

import json
import re
import sys
import tempfile
from pathlib import Path

from harness import Row, report

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import itertools

from support.captures import scenes
from support.viewers.lab import new_page, start_chromium
from support.viewers.lanes import Lanes

from rocnb.formats.export import export

LAUNCHES, WANTED, STEPS = 1_000_000, 618_034, 90
# A turn of the wheel in every frame, while the pieces arrive.
ZOOM = """async (plot, [x, y, steps]) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.length <= steps) {
        const turn = { clientX: x, clientY: y, deltaY: -14, ctrlKey: true, cancelable: true };
        plot.dispatchEvent(new WheelEvent("wheel", turn));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def work_in_each_frame(trace: bytes) -> list[float]:
    """The page's CPU time between one frame and the next, in ms, which other load leaves alone."""
    events = json.loads(trace)["traceEvents"]
    starts = [one["tts"] for one in events if one["name"] == "BeginMainThreadFrame"]
    return [(end - start) / 1000 for start, end in itertools.pairwise(starts)]


def main() -> None:
    capture = scenes.launched(LAUNCHES, WANTED)
    with tempfile.TemporaryDirectory() as folder, start_chromium() as browser:
        export(capture, path := Path(folder, "report.html"))
        page = new_page(browser)
        page.goto(path.as_uri())
        lanes = Lanes(page.locator(".rocnb-live"))
        point = lanes.point("Kernels", WANTED / LAUNCHES)
        browser.start_tracing(page=page, categories=["disabled-by-default-devtools.timeline.frame"])
        frames = lanes.plot.evaluate(ZOOM, [*point, STEPS])
        work = work_in_each_frame(browser.stop_tracing())
        lanes.wait_for_detail()
        page.mouse.click(*point)
        text = " ".join(lanes.chosen.inner_text().split())
    length, start = (re.sub(r"\D", "", part) for part in re.findall(r"\(.*? ns\)|at [\d.]+", text))
    launches = capture["dispatches"]
    [launch] = launches[launches["start_ns"] == scenes.ORIGIN + int(start)].to_dict("records")
    assert launch["end_ns"] - launch["start_ns"] == int(length), text
    print(f"Read from the page: {text}", file=sys.stderr)
    what = "Zooming from a million launches to one"
    report(
        Row(f"{what}: the slowest frame", max(frames), None, "", "ms"),
        Row(f"{what}: the most CPU time in a frame", max(work), None, "", "ms"),
        Row(f"{what}: CPU time in a frame, on average", sum(work) / len(work), None, "", "ms"),
    )


if __name__ == "__main__":
    main()
