import type { View } from "vega";
import { chart, type Datum } from "./chart";
import type { Context } from "./context";
import { button, h, paragraphs } from "./dom";
import { count, duration, span } from "./formats";
import type { TimelineData } from "./payload";

const SHORTEST_WINDOW_NS = 50;
const SHORTEST_DRAG_PIXELS = 4;

/** The timeline. Its window is shared in whole `step`s, for which kernel totals are exact. */
export function timeline(data: TimelineData, step: number, context: Context): HTMLElement[] {
  let view: View | undefined;
  let [from, to] = [0, data.length];
  const plot = chart(data.chart, context, {
    label: "Timeline",
    describe,
    prepare: (created) => {
      view = created.signal("time_window", [from, to]);
    },
  });
  if (!context.loadEngine) return [plot];

  const hint = "Drag to zoom in and narrow the kernel table. Shift-drag pans, Ctrl-scroll zooms.";
  const status = h("span", { className: "rocnb-note", role: "status" }, hint);

  function show(start: number, length: number): void {
    length = Math.min(Math.max(length, SHORTEST_WINDOW_NS), data.length);
    from = Math.min(Math.max(start, 0), data.length - length);
    to = from + length;
    void view?.signal("time_window", [from, to]).runAsync();
    const whole = length === data.length;
    status.textContent = whole ? hint : `${span([from, to])}, ${duration(length)} long`;
    context.store.update({
      window: whole ? null : [Math.floor(from / step) * step, Math.ceil(to / step) * step],
    });
  }
  function zoom(factor: number, around = (from + to) / 2): void {
    show(around - (around - from) * factor, (to - from) * factor);
  }
  const pan = (share: number) => show(from + share * (to - from), to - from);
  const reset = () => show(0, data.length);
  function timeAt({ clientX }: MouseEvent): number {
    const left = plot.getBoundingClientRect().left + (view?.origin()[0] ?? 0);
    return from + Math.min(Math.max((clientX - left) / (view?.width() ?? 1), 0), 1) * (to - from);
  }

  const brush = h("div", { className: "rocnb-brush", hidden: true });
  plot.append(brush);
  plot.classList.add("rocnb-timeline");
  plot.ondblclick = reset;
  plot.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const [grabbed, windowStart] = [timeAt(down), from];
    const dragged = (event: MouseEvent) =>
      Math.abs(event.clientX - down.clientX) >= SHORTEST_DRAG_PIXELS;
    plot.onpointermove = (move) => {
      if (!dragged(move) || !move.buttons) return;
      // Captured only now, so that a plain click still reaches the mark under it.
      plot.setPointerCapture(down.pointerId);
      if (down.shiftKey) {
        const share = (down.clientX - move.clientX) / (view?.width() ?? 1);
        show(windowStart + share * (to - from), to - from);
        return;
      }
      const left = Math.min(down.clientX, move.clientX) - plot.getBoundingClientRect().left;
      brush.hidden = false;
      brush.style.left = `${left}px`;
      brush.style.width = `${Math.abs(move.clientX - down.clientX)}px`;
    };
    plot.onpointerup = plot.onpointercancel = (up) => {
      plot.onpointermove = plot.onpointerup = plot.onpointercancel = null;
      const length = Math.abs(timeAt(up) - grabbed);
      if (!brush.hidden && dragged(up) && length > 0) show(Math.min(grabbed, timeAt(up)), length);
      brush.hidden = true;
    };
  };
  plot.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(
      Math.exp(Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 100, 0.3)),
      timeAt(event),
    );
  };

  const controls = (
    [
      ["+", "Zoom in", () => zoom(0.5)],
      ["−", "Zoom out", () => zoom(2)],
      ["←", "Earlier", () => pan(-0.25)],
      ["→", "Later", () => pan(0.25)],
      ["Reset", "Show the whole run", reset],
    ] as const
  ).map(([label, name, act]) => Object.assign(button(label, act, name), { ariaLabel: name }));
  const toolbar = h("div", "rocnb-toolbar", ...controls, status);
  return [plot, toolbar, ...paragraphs(data.notes, "rocnb-note")];
}

function describe(datum: Datum): string[] | null {
  if (!("busy" in datum)) return null;
  const mark = datum as Record<"start" | "end" | "busy" | "count", number> & { name: string };
  if (mark.count === 1) return [mark.name, `${duration(mark.busy)}, at ${duration(mark.start, 5)}`];
  return [
    `${count(mark.count)} events, ${duration(mark.busy)} in all`,
    `Longest: ${mark.name}`,
    span([mark.start, mark.end]),
  ];
}
