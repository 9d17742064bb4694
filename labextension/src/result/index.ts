/** Draws a result. The notebook's output, the widget, the file viewer and the report all do so. */
import pageStyle from "../../../rocnb/views/static/page.css";
import lanesStyle from "../../style/lanes.css";
import resultStyle from "../../style/result.css";
import sourceStyle from "../../style/source.css";
import { chart } from "./chart";
import type { Context, KernelLink } from "./context";
import { addStyle, fill, h, keepInPlace, messageOf, paragraphs, whenSeen } from "./dom";
import { shareKeys } from "./keys";
import { LanesView } from "./lanes";
import type { Packed, Result, SectionData } from "./payload";
import { Names, Pieces, unpack } from "./pieces";
import { source } from "./source";
import { EVERY_KEY, NOTHING, Store } from "./store";
import { Narrowing } from "./tables/narrowing";
import { TableView } from "./tables/table";

export interface Host extends Pick<Context, "loadEngine" | "disposed"> {
  link?: KernelLink;
}

export function addResultStyle(around?: Element): void {
  addStyle("rocnb-result-style", pageStyle + resultStyle + lanesStyle + sourceStyle, around);
}

export async function mount(target: HTMLElement, packed: Packed, host: Host): Promise<void> {
  addResultStyle(target);
  const root = h("div", "rocnb rocnb-live");
  shareKeys(root, host.disposed);
  try {
    draw(root, await unpack(packed), new Pieces(packed, host.link), host);
  } catch (error) {
    fill(root, h("div", "rocnb-head", h("p", "rocnb-warning", messageOf(error))));
  }
  if (!host.disposed.aborted) fill(target, root);
}

function draw(root: HTMLElement, result: Result, pieces: Pieces, host: Host): void {
  const store = new Store((redraw) => keepInPlace(root, redraw));
  const context: Context = {
    ...host,
    store,
    pieces,
    names: new Names(result, pieces),
    narrowing: new Narrowing(result, store, pieces),
    titles: new Map(result.sections.map(({ name, title }) => [name, title])),
    reveal: (name) => sections.get(name)?.reveal(),
  };
  const sections = new Map(result.sections.map((one) => [one.name, section(one, context)]));
  const elements = [...sections.values()].map(({ element }) => element);
  fill(root, result.headline.length > 0 && head(result), ...elements);
  if (host.link && result.headline.length > 0) connect(root, store, host.link, host.disposed);
}

/** Keeps the views and Python's `selection` the same. */
function connect(root: HTMLElement, store: Store, link: KernelLink, disposed: AbortSignal): void {
  let following = false;
  store.watch(EVERY_KEY, () => {
    if (!following) link.select(store.selection);
  });
  // An output knows its notebook only once it is attached.
  whenSeen(root, disposed, () =>
    link.follow((selection) => {
      following = true;
      store.update({ ...NOTHING, ...selection });
      following = false;
    }, disposed),
  );
}

function head(result: Result): HTMLElement {
  return h(
    "div",
    "rocnb-head",
    ...paragraphs(result.headline, "rocnb-verdict"),
    h(
      "p",
      "rocnb-facts",
      result.simulated && h("b", "rocnb-simulated", "SIMULATED"),
      ` ${result.facts.join(" · ")}`,
    ),
    ...paragraphs(result.warnings, "rocnb-warning"),
    ...paragraphs(result.notes, "rocnb-note"),
  );
}

/** A folded section is built when it is first opened. */
function section(data: SectionData, context: Context) {
  const summary = h("summary", {}, data.title);
  const className = `rocnb-section rocnb-section-${data.name}`;
  const element = h("details", { className, open: !data.collapsed }, summary);
  function build(): void {
    if (!element.open || element.children.length > 1) return;
    element.append(
      ...paragraphs(data.warnings, "rocnb-warning"),
      ...view(data, context),
      ...data.tables.map((grid, at) => new TableView(grid, data.name, at, context).element),
      ...paragraphs(data.notes, "rocnb-note"),
    );
  }
  function reveal(): void {
    element.open = true;
    build();
    element.scrollIntoView({ block: "nearest" });
    summary.focus({ preventScroll: true });
    element.animate({ backgroundColor: ["rgb(43 143 208 / 0.2)", "transparent"] }, 900);
  }
  element.ontoggle = build;
  build();
  return { element, reveal };
}

function view({ name, title, live, chart: spec }: SectionData, context: Context): HTMLElement[] {
  if (live?.kind === "source") return [source(name, live, context)];
  if (live?.kind === "lanes") return [new LanesView(name, title, live, context).element];
  return spec ? [chart(spec, context, title)] : [];
}
