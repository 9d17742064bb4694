import type { View } from "vega";
import type { Context } from "./context";
import { fill, h, messageOf, Tooltip } from "./dom";
import type { Spec } from "./payload";

// Above this many marks, SVG is slow to redraw.
const MOST_SVG_MARKS = 1500;
const NARROW_PIXELS = 600;

// In a chart's data, a name such as `constructor` has a space after it. charts.py says why.
const asData = (name: string) => (name in Object.prototype ? `${name} ` : name);
const fromData = (name: string) => (asData(name.trimEnd()) === name ? name.trimEnd() : name);

/** An Altair chart that fills its width, and follows and sets the selected kernel. */
export function chart(spec: Spec, context: Context, label: string): HTMLElement {
  const { store, loadEngine, disposed } = context;
  if (!loadEngine) return h("p", "rocnb-note", "Trust this notebook to see its charts.");
  const plot = h("div", { className: "rocnb-plot", role: "img", ariaLabel: label });
  // A diagram that cannot be squeezed any further scrolls.
  const { leastWidth = 0 } = (spec.usermeta ?? {}) as { leastWidth?: number };
  plot.style.minWidth = `${leastWidth}px`;
  const tooltip = new Tooltip();
  const element = h("div", "rocnb-chart", h("div", "rocnb-scroll", plot), tooltip.element);
  const parameters = (spec.params ?? []) as { name: string }[];
  // A chart that is displayed by itself has nothing to select in.
  const linked = !context.titles.has("chart");
  const has = (wanted: string) => parameters.some(({ name }) => name === wanted);

  async function create(load: NonNullable<typeof loadEngine>): Promise<View> {
    const marks = Object.values((spec.datasets ?? {}) as Record<string, unknown[]>).flat().length;
    const view = (await load()).createView(spec, plot, marks > MOST_SVG_MARKS ? "canvas" : "svg");
    view.tooltip((_, event, __, value: object | string | null | undefined) => {
      const fields = Object.entries(value ?? {}).map(([name, text]) => `${name}: ${String(text)}`);
      tooltip.show(typeof value === "string" ? [value] : fields, event);
    });
    view.addEventListener("click", (_, item) => {
      const kernel = (item?.datum as { kernel?: unknown } | undefined)?.kernel;
      if (typeof kernel === "string" && linked) store.toggleKernel(fromData(kernel));
    });
    if (has("selected_kernel")) {
      const follow = () => view.signal("selected_kernel", asData(store.selection.kernel ?? ""));
      follow();
      store.watch(["kernel"], () => void follow().runAsync());
    }
    disposed.addEventListener("abort", () => view.finalize());
    return view;
  }

  // An output has no width until it is attached and its section is open.
  let created: Promise<View> | undefined;
  let drawnWidth = 0;
  const observer = new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width === 0 || width === drawnWidth) return;
    drawnWidth = width;
    (created ??= create(loadEngine))
      .then((view) => {
        if (has("title_pixels")) view.signal("title_pixels", width < NARROW_PIXELS ? 70 : 220);
        if (spec.width === "container") view.width(Math.max(width, leastWidth));
        return view.resize().runAsync();
      })
      .catch((error: unknown) => {
        fill(element, h("p", "rocnb-warning", `This chart cannot be drawn: ${messageOf(error)}`));
      });
  });
  observer.observe(element);
  disposed.addEventListener("abort", () => observer.disconnect());
  return element;
}
