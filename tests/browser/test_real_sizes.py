"""The timeline, the source view and the flame graph, with more than a summary holds."""

from playwright.sync_api import expect
from support.captures import scenes
from support.viewers.lanes import Lanes


def test_the_timeline_reaches_one_launch_and_its_call(show):
    capture = scenes.launched(40_000, rare=30_000)
    page = show(capture)
    lanes, table = Lanes(page), page.locator(".rocnb-section-kernels")
    launches = capture["dispatches"]
    share = (launches["start_ns"][30_000] - scenes.ORIGIN) / (
        launches["end_ns"].max() - scenes.ORIGIN
    )

    table.locator("tbody tr", has_text="rare").click()
    lanes.wait_for_detail()
    assert lanes.opacity("Kernels", share - 0.1) < 0.4
    around = [lanes.opacity("Kernels", share + pixel / 1000) for pixel in (-1, 0, 1)]
    assert max(around) == 1, "the selected kernel is lit where it ran"

    lanes.hover(0, share)
    top = lanes.plot.bounding_box()["y"]
    lanes.brush(share - 0.01, share + 0.01)
    expect(table).to_contain_text("Only launches that began from")
    assert lanes.plot.bounding_box()["y"] == top
    lanes.brush(0.35, 0.65)
    lanes.click("Kernels", 0.52)
    expect(lanes.chosen).to_contain_text("rare77.8 µs (77,777 ns)")
    lanes.press("Zoom to it")
    for place in (0.2, 0.5, 0.8):  # on its label, and far from it
        lanes.hover("Kernels", place)
        expect(lanes.tooltip).to_contain_text("77,777 ns")
    lanes.press("Go to its call")
    expect(lanes.chosen).to_contain_text("hipLaunchKernel900 ns")
    lanes.press("Go to its GPU work")
    expect(lanes.chosen).to_contain_text("77,777 ns")

    lanes.click("Kernels", 0.05, click_count=2)
    expect(lanes.status).to_contain_text("Click for details")
    expect(table.locator("[aria-selected=true]")).to_contain_text("rare")
    expect(table.locator("tbody tr").first).to_contain_text("39,999")


def test_the_source_view_reads_ten_thousand_instructions(show):
    source = show(scenes.long_kernel()).locator(".rocnb-section-source")
    lines, code = (source.get_by_role("listbox", name=name) for name in ("Source", "Instructions"))
    source.scroll_into_view_if_needed()
    expect(source).not_to_contain_text("Left out")
    lines.locator("..").scroll_into_view_if_needed()
    expect(lines.get_by_role("option").filter(has_text="step(149)")).to_be_in_viewport()
    assert code.get_by_role("option").count() < 200
    lefts = [lines.get_by_text(f"step({n});").bounding_box()["x"] for n in (99, 100)]
    assert lefts[0] == lefts[1]

    source.get_by_role("list", name="Hot lines").get_by_text("line 150").click()
    code.locator(".rocnb-related").click()
    expect(source.locator(".rocnb-cause")).to_contain_text(["step(149)", "global_load_dword"])
    arrow = source.locator(".rocnb-arrows path").evaluate("path => path.getBBox().height")
    assert 8 * 18 <= arrow < 9 * 18
    expect(source.locator(".rocnb-detail")).to_contain_text("Loop 1, 92.0% of samples, 399 instr")

    source.get_by_role("searchbox").press_sequentially("MFMA")
    expect(source).to_contain_text("1 of 1")
    code.locator("..").scroll_into_view_if_needed()
    expect(code.locator(".rocnb-match > :last-child")).to_be_in_viewport(ratio=1)
    source.get_by_label("Go to a loop").select_option(index=1)
    code.locator("..").scroll_into_view_if_needed()
    expect(code.locator(".rocnb-loop-head")).to_be_in_viewport()
    height = code.locator("..").bounding_box()["height"]
    source.get_by_role("button", name="Taller").click()
    assert code.locator("..").bounding_box()["height"] > 2 * height


def test_the_flame_graph_zooms_to_a_function(show):
    flame = Lanes(show(scenes.threaded()), "stacks")
    flame.click(5, 0.9)
    expect(flame.chosen).to_contain_text("level_41.00 ms, 25.0%")
    flame.plot.locator("..").evaluate("body => body.scrollTop = body.scrollHeight")
    flame.hover(80, 0.1)
    expect(flame.tooltip).to_contain_text("level_79")
