/** Draws a result. The notebook's output, the widget, the file viewer and the report all do so. */
import pageStyle from "../../../rocnb/views/static/page.css";
import resultStyle from "../../style/result.css";
import { chart } from "./chart";
import type { Context } from "./context";
import { addStyle, fill, h, messageOf, paragraphs } from "./dom";
import { kernels } from "./kernels";
import type { Packed, Result, SectionData } from "./payload";
import { unpack } from "./unpack";
import { source } from "./source";
import { type Selection, Store } from "./store";
import { TableView } from "./table";
import { timeline } from "./timeline";

export interface Host extends Pick<Context, "loadEngine" | "disposed"> {
  onSelect?: (selection: Selection) => void;
}

export function addResultStyle(): void {
  addStyle("rocnb-result-style", pageStyle + resultStyle);
}

export async function mount(target: HTMLElement, packed: Packed, host: Host): Promise<void> {
  addResultStyle();
  const root = h("div", "rocnb rocnb-live");
  // Keeps JupyterLab's shortcuts, such as the arrows that change cell, off our keys.
  root.dataset.lmSuppressShortcuts = "true";
  try {
    fill(root, ...draw(await unpack(packed), host));
  } catch (error) {
    fill(root, h("div", "rocnb-head", h("p", "rocnb-warning", messageOf(error))));
  }
  if (!host.disposed.aborted) fill(target, root);
}

function draw(result: Result, host: Host): HTMLElement[] {
  const store = new Store();
  const context = { ...host, store, fullNames: new Map(result.names) };
  store.watch(["kernel", "line", "offset", "window"], () => host.onSelect?.(store.selection));
  const head = h(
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
  const sections = result.sections.map((section) =>
    h(
      "details",
      { className: `rocnb-section rocnb-section-${section.name}`, open: !section.collapsed },
      h("summary", {}, section.title),
      ...paragraphs(section.warnings, "rocnb-warning"),
      ...body(section, result, context),
      ...paragraphs(section.notes, "rocnb-note"),
    ),
  );
  return result.headline.length > 0 ? [head, ...sections] : sections;
}

function body(section: SectionData, result: Result, context: Context): HTMLElement[] {
  const { live, tables } = section;
  const plainTables = () => tables.map((grid) => new TableView(grid, context).element);
  switch (live?.kind) {
    case "kernels":
      return tables.flatMap((grid) => kernels(grid, live.windows, context));
    case "source":
      return [source(live.listings, live.absent, context), ...plainTables()];
    case "timeline": {
      const table = result.sections.map(({ live }) => live).find((l) => l?.kind === "kernels");
      return timeline(live, table?.windows?.step ?? 1, context);
    }
    default:
      return [
        ...(section.chart ? [chart(section.chart, context, { label: section.title })] : []),
        ...plainTables(),
      ];
  }
}
