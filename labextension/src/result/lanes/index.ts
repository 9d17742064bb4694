/** The timeline, the flame graph and a trace's waves: rows of spans that zoom to a single one. */
import type { Context } from "../context";
import { button, fill, h, paragraphs, Tooltip, whenSeen } from "../dom";
import type { Kind, LanesData } from "../payload";
import { ONLY_A_SUMMARY } from "../pieces";
import type { Selection, Window } from "../store";
import { Axis } from "./axis";
import { addGestures, shareOf } from "./gestures";
import { Loader } from "./loader";
import { Painter, type Row } from "./paint";
import { LaneSpans, type Mark } from "./spans";

const ROW_PIXELS = { spans: 18, readings: 34 };
const FIRST_HEIGHT_PIXELS = 504;
const TITLE_LINE_PIXELS = 16;
const TICK_PIXELS = 130;
const REACH_PIXELS = 3;
// The tables follow once the view rests, so that they cost a moving one nothing.
const REST_MILLISECONDS = 150;
const HINT = "Click for details. Drag or Ctrl-scroll zooms, Shift-drag pans, double-click resets.";
const MERGED = "Short events are merged into blocks, paler where less of the time is covered.";
const LOADER_NOTES = {
  whole: "",
  loading: "Fetching single events… A kernel that is running a cell answers after it.",
  merged: `${MERGED} They part as you zoom in.`,
  unanswered: `${MERGED} ${ONLY_A_SUMMARY}`,
};

type Place = [lane: number, index: number];

export class LanesView {
  readonly element: HTMLElement;
  private readonly axis: Axis;
  private readonly rows: Row[] = [];
  private readonly loader: Loader;
  private readonly canvas = h("canvas");
  private readonly plot = h("div", "rocnb-lanes-plot", this.canvas);
  private readonly scroller: HTMLElement;
  private readonly ticks = h("div", { className: "rocnb-ticks", ariaHidden: "true" });
  private readonly status = h("span", { className: "rocnb-note", role: "status" });
  private readonly detail = h("div", { className: "rocnb-chosen", role: "status" });
  private readonly note = h("p", "rocnb-note");
  private readonly tooltip = new Tooltip();
  private chosen: Place | null = null;
  private pointer: MouseEvent | null = null;
  private beforeClick: { selection: Selection; chosen: Place | null } | undefined;
  private seen = false;
  private frame = 0;
  private resting = 0;
  private shared: Window | null = null;

  constructor(
    name: string,
    title: string,
    private readonly data: LanesData,
    private readonly context: Context,
  ) {
    const { store, pieces, disposed } = context;
    this.axis = new Axis(data);
    let top = 0;
    for (const lane of data.lanes) {
      const height = ROW_PIXELS[lane.scale ? "readings" : "spans"];
      this.rows.push({ spans: new LaneSpans(lane), top, height });
      top += height;
    }
    const lanes = this.rows.map(({ spans }) => spans);
    this.loader = new Loader(name, lanes, pieces, () => this.redraw());
    this.scroller = h(
      "div",
      { className: "rocnb-lanes-body", tabIndex: 0, role: "group", ariaLabel: title },
      this.titles(),
      this.plot,
    );
    this.plot.style.height = this.scroller.style.maxHeight = `${top}px`;
    this.scroller.style.height = `${Math.min(top, FIRST_HEIGHT_PIXELS)}px`;
    this.scroller.classList.toggle("rocnb-resizable", top > FIRST_HEIGHT_PIXELS);
    this.element = h(
      "div",
      `rocnb-lanes${data.lanes.some((lane) => lane.title) ? " rocnb-titled" : ""}`,
      this.toolbar(),
      this.ticks,
      this.scroller,
      this.detail,
      this.note,
      top > FIRST_HEIGHT_PIXELS &&
        h("p", "rocnb-note", `${this.rows.length} rows. Scroll or drag the corner for the rest.`),
      ...paragraphs(data.notes, "rocnb-note"),
      this.tooltip.element,
    );
    this.listen();
    store.watch(["kernel"], () => this.redraw());
    if (data.narrows) {
      store.watch(["window"], () => this.followWindow());
      this.followWindow();
    }
    const observer = new ResizeObserver(() => this.redraw());
    observer.observe(this.scroller);
    disposed.addEventListener("abort", () => observer.disconnect());
    whenSeen(this.element, disposed, () => {
      this.seen = true;
      this.showKernels();
      this.redraw();
    });
  }

  /** Many rows of the host's would leave the GPU's out of sight. */
  private showKernels(): void {
    const rows = this.rows.filter(({ spans }) =>
      spans.lane.summary.kinds.some(({ kernel }) => kernel),
    );
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) return;
    const below = last.top + last.height - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(below, first.top);
  }

  private titles(): HTMLElement {
    const titled = this.rows.filter(({ spans }) => spans.lane.title);
    const bottom = this.rows.reduce((sum, { height }) => sum + height, 0);
    const titles = titled.map(({ spans: { lane }, top }, at) => {
      const label = h("div", { title: lane.title }, lane.title);
      const lines = Math.floor(((titled[at + 1]?.top ?? bottom) - top) / TITLE_LINE_PIXELS);
      label.style.top = `${top}px`;
      label.style.webkitLineClamp = String(lines);
      return label;
    });
    return h("div", "rocnb-lane-titles", ...titles);
  }

  private toolbar(): HTMLElement {
    const controls = (
      [
        ["+", "Zoom in", () => this.zoom(0.5)],
        ["−", "Zoom out", () => this.zoom(2)],
        ["←", "Pan left", () => this.pan(-0.25)],
        ["→", "Pan right", () => this.pan(0.25)],
        ["Reset", "Show the whole run", () => this.show(0, Infinity)],
      ] as const
    ).map(([label, name, act]) => Object.assign(button(label, act, name), { ariaLabel: name }));
    const legend = this.data.colours.map(({ label, fill: colour }) => {
      const swatch = h("span", "rocnb-swatch");
      swatch.style.backgroundColor = colour;
      return h("span", {}, swatch, label);
    });
    const toolbar = h("div", "rocnb-toolbar rocnb-one-line", ...controls, this.status);
    return h("div", {}, toolbar, this.data.legend && h("div", "rocnb-legend", ...legend));
  }

  private listen(): void {
    const { axis, scroller, plot } = this;
    const { store } = this.context;
    scroller.onscroll = () => this.redraw();
    this.element.onpointerenter = () => {
      if (this.loader.state === "unanswered" && !axis.isWhole) this.loader.tryAgain();
    };
    addGestures(plot, {
      hover: (event) => {
        this.pointer = event;
        this.showTooltip();
      },
      click: (event) => {
        this.beforeClick = { selection: store.selection, chosen: this.chosen };
        this.click(this.hit(event));
      },
      doubleClick: () => {
        // Its first click was not meant as one.
        if (this.beforeClick) store.update(this.beforeClick.selection);
        this.choose(this.beforeClick?.chosen ?? null);
        this.show(0, Infinity);
      },
      brush: (from, to) => this.show(axis.from + from * axis.length, (to - from) * axis.length),
      pan: (by) => this.pan(by),
      zoom: (factor, around) => this.zoom(factor, axis.from + around * axis.length),
    });
    const keys = new Map<string, () => unknown>([
      ["+", () => this.zoom(0.5)],
      ["=", () => this.zoom(0.5)],
      ["-", () => this.zoom(2)],
      ["Home", () => this.show(0, Infinity)],
      ["ArrowLeft", () => this.step(-1)],
      ["ArrowRight", () => this.step(1)],
      ["ArrowUp", () => this.changeLane(-1)],
      ["ArrowDown", () => this.changeLane(1)],
      ["Enter", () => this.chosen && this.click([this.chosen[0], this.markAt(this.chosen)])],
    ]);
    scroller.onkeydown = (event) => {
      const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
      const act = keys.get(key);
      if (!act || ctrlKey || metaKey || altKey || (shiftKey && key.length > 1)) return;
      event.preventDefault();
      act();
    };
  }

  private show(start: number, length: number): void {
    this.axis.show(start, length);
    this.moved();
  }

  private zoom(factor: number, around?: number): void {
    const mark = this.markAt(this.chosen);
    const middle = mark && (mark.start + mark.end) / 2;
    const inView = middle !== null && middle >= this.axis.from && middle <= this.axis.to;
    this.axis.zoom(factor, around ?? (inView ? middle : undefined));
    this.moved();
  }

  private pan(by: number): void {
    this.show(this.axis.from + by * this.axis.length, this.axis.length);
  }

  private zoomTo({ start, end }: Pick<Mark, "start" | "end">): void {
    const length = Math.max(end - start, 1);
    const margin = this.data.unit === "share" ? 0 : length / 4;
    this.show(start - margin, length + 2 * margin);
  }

  private moved(): void {
    this.redraw();
    if (!this.data.narrows) return;
    clearTimeout(this.resting);
    this.resting = window.setTimeout(() => {
      const { from, to, isWhole } = this.axis;
      this.shared = isWhole ? null : [Math.floor(from), Math.ceil(to)];
      this.context.store.update({ window: this.shared });
    }, REST_MILLISECONDS);
  }

  private followWindow(): void {
    const { window } = this.context.store.selection;
    if (String(window) === String(this.shared)) return;
    this.shared = window;
    const [from, to] = window ?? [0, Infinity];
    this.axis.show(from, to - from);
    this.redraw();
  }

  private markAt(place: Place | null): Mark | null {
    return (place && this.rows[place[0]]?.spans.at(place[1])) ?? null;
  }

  private near(lane: number, time: number, pixels: number): Mark | null {
    const { from, to, length } = this.axis;
    const width = this.plot.clientWidth;
    return this.rows[lane]?.spans.near(time, (pixels * length) / width, from, to, width) ?? null;
  }

  private hit(event: MouseEvent): [lane: number, mark: Mark | null] {
    const y = event.clientY - this.plot.getBoundingClientRect().top;
    const lane = this.rows.findIndex(({ top, height }) => y >= top && y < top + height);
    const time = this.axis.from + shareOf(this.plot, event) * this.axis.length;
    return [lane, this.near(lane, time, REACH_PIXELS)];
  }

  private click([lane, mark]: [number, Mark | null]): void {
    const { store } = this.context;
    if (mark && (mark.count > 1 || this.data.unit === "share")) this.zoomTo(mark);
    this.choose(mark?.count === 1 ? [lane, mark.index] : null);
    const { kernel, offset }: Partial<Kind> = (mark?.count === 1 ? mark.kind : null) ?? {};
    if (kernel && offset !== undefined) store.update({ kernel, offset, line: null });
    else if (kernel) store.selectKernel(kernel);
    else if (!mark && this.data.narrows) store.selectKernel(null);
  }

  /** Goes to a span that may be out of view, or still within a block. */
  private async goTo(place: Place, zoom = false): Promise<void> {
    const { axis, scroller } = this;
    await this.loader.need(...place);
    const [mark, row] = [this.markAt(place), this.rows[place[0]]];
    if (!mark || !row) return;
    if (mark.end < axis.from || mark.start > axis.to) {
      if (zoom) this.zoomTo(mark);
      else this.show((mark.start + mark.end - axis.length) / 2, axis.length);
    }
    const lowest = row.top + row.height - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), row.top);
    this.choose(place);
  }

  private step(by: number): void {
    const mark = this.markAt(this.chosen);
    if (!mark || !this.chosen) this.pan(by / 4);
    else void this.goTo([this.chosen[0], mark.index + (by > 0 ? mark.count : -1)]);
  }

  private changeLane(by: number): void {
    const { from, to } = this.axis;
    const old = this.markAt(this.chosen);
    const time = old ? (old.start + old.end) / 2 : (from + to) / 2;
    for (let lane = this.chosen ? this.chosen[0] + by : 0; this.rows[lane]; lane += by) {
      const mark = this.near(lane, time, Infinity);
      if (mark) return void this.goTo([lane, mark.index]);
    }
  }

  private choose(place: Place | null): void {
    this.chosen = place;
    this.redraw();
    const mark = this.markAt(place);
    fill(this.detail);
    if (!place || !mark) return;
    const [name = "", ...rest] = this.axis.describe(mark, this.rows[place[0]]?.spans.lane.scale);
    const { partner } = mark;
    const isCall = this.data.colours[mark.kind?.colour ?? -1]?.label === "call";
    fill(
      this.detail,
      h("code", {}, name),
      h("span", {}, rest.join(" · ")),
      button("Zoom to it", () => this.zoomTo(mark)),
      partner &&
        button(`Go to its ${isCall ? "GPU work" : "call"}`, () => void this.goTo(partner, true)),
    );
    if (partner) void this.loader.need(...partner).then(() => this.redraw());
  }

  private showTooltip(): void {
    const { pointer } = this;
    const [lane, mark] = pointer ? this.hit(pointer) : [0, null];
    const lines = mark ? this.axis.describe(mark, this.rows[lane]?.spans.lane.scale) : [];
    this.tooltip.show(lines, pointer);
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  private draw(): void {
    const { axis, canvas, rows, loader } = this;
    const { kernel } = this.context.store.selection;
    const [width, { clientHeight: height, scrollTop }] = [this.plot.clientWidth, this.scroller];
    const pen = canvas.getContext("2d");
    if (!pen || width === 0) return;
    const ink = getComputedStyle(canvas).color;
    const scale = devicePixelRatio;
    const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    canvas.style.height = `${height}px`;
    pen.setTransform(scale, 0, 0, scale, 0, -scrollTop * scale);
    pen.clearRect(0, scrollTop, width, height);
    const painter = new Painter(pen, axis, width, ink);

    const ticks = axis.ticks(Math.max(width / TICK_PIXELS, 2)).map(([place, text]) => {
      const x = painter.x(place);
      painter.rule(x, scrollTop, 1, height);
      const label = h("span", {}, text);
      label.style.left = `${x}px`;
      return x + 6.5 * text.length < width && label;
    });
    const visible = rows.flatMap((row, lane) =>
      row.top + row.height > scrollTop && row.top < scrollTop + height ? [{ row, lane }] : [],
    );
    for (const { row } of visible) {
      if (row.spans.lane.title) painter.rule(0, row.top, width, 1);
      painter.row(row, this.data.colours, kernel);
    }
    const ends = [this.chosen, this.markAt(this.chosen)?.partner ?? null].flatMap((place) => {
      const [row, mark] = [rows[place?.[0] ?? -1], this.markAt(place)];
      return row && mark ? [[row, mark] as [Row, Mark]] : [];
    });
    for (const end of ends) painter.outline(...end);
    painter.link(ends);

    const lanes = visible.map(({ lane }) => lane);
    if (this.seen) loader.want(lanes, axis.from, axis.to, !axis.isWhole || kernel !== null);
    this.showTooltip();
    fill(this.ticks, ...ticks);
    const status = axis.isWhole ? HINT : axis.describeView();
    if (this.status.textContent !== status) this.status.textContent = this.status.title = status;
    this.note.textContent = LOADER_NOTES[loader.state];
    this.element.ariaBusy = String(!this.seen || loader.state === "loading");
  }
}
