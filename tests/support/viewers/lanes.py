"""Points at the canvas of a timeline or a flame graph, as a user does."""

from playwright.sync_api import expect


class Lanes:
    def __init__(self, result, name="timeline"):
        self.section = result.locator(f".rocnb-section-{name}")
        self.page = self.section.page
        self.plot = self.section.locator(".rocnb-lanes-plot")
        self.tooltip = self.section.locator(".rocnb-tooltip")
        self.chosen = self.section.locator(".rocnb-chosen")
        self.status = self.section.locator(".rocnb-toolbar [role=status]").first
        if self.section.get_attribute("open") is None:
            self.section.locator("summary").click()
        expect(self.section.locator(".rocnb-ticks span").first).to_be_visible()
        self.plot.scroll_into_view_if_needed()

    def _place(self, row, share):
        """In the row with a title, or of a number, at a share of the plot's width."""
        if isinstance(row, str):
            top = self.section.get_by_title(row, exact=True).evaluate("title => title.offsetTop")
        else:
            top = 18 * row
        return {"x": share * self.plot.evaluate("plot => plot.clientWidth"), "y": top + 9}

    def point(self, row, share):
        """The same place, on the page."""
        box, place = self.plot.bounding_box(), self._place(row, share)
        return box["x"] + place["x"], box["y"] + place["y"]

    def hover(self, row, share):
        self.plot.hover(position=self._place(row, share))

    def click(self, row, share, **options):
        self.plot.click(position=self._place(row, share), **options)

    def brush(self, start, end):
        self.hover(0, start)
        self.page.mouse.down()
        self.page.mouse.move(*self.point(0, end), steps=2)
        self.page.mouse.up()

    def press(self, name):
        self.section.get_by_role("button", name=name).click()

    def wait_for_detail(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        expect(self.section.locator(".rocnb-lanes")).to_have_attribute("aria-busy", "false")

    def opacity(self, row, share):
        """Of the canvas at a point, from 0 to 1."""
        script = """async (canvas, { x, y }) => {
            await new Promise(requestAnimationFrame);
            return canvas.getContext("2d").getImageData(x, y, 1, 1).data[3] / 255;
        }"""
        return self.plot.locator("canvas").evaluate(script, self._place(row, share))
