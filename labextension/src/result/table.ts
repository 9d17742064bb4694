import type { Context } from "./context";
import { button, fill, h, navigable, prose } from "./dom";
import { count } from "./formats";
import type { Cell, Grid, Row } from "./payload";

/** A table that sorts, searches, and follows and sets the selected kernel. */
export class TableView {
  readonly element: HTMLElement;
  private readonly head = h("tr");
  private readonly body = h("tbody");
  private readonly caption = h("p", "rocnb-caption");
  private readonly status = h("span", { className: "rocnb-note", role: "status" });
  private readonly more = button("", () => {
    this.expanded = !this.expanded;
    this.draw();
  });
  private readonly search = h("input", {
    className: "rocnb-input",
    type: "search",
    placeholder: "Search",
    ariaLabel: "Search the table",
    oninput: () => this.draw(),
  });
  private drawn: Row[] = [];
  private order: { column: number; sign: number } | null = null;
  private expanded = false;

  constructor(
    private grid: Grid,
    private readonly context: Context,
    searchable = grid.rows.length > grid.shown && !grid.followsKernel,
  ) {
    const table = h("table", "rocnb-table", h("thead", {}, this.head), this.body);
    const beside = grid.columns.filter(({ style }) => style !== "prose");
    table.style.setProperty("--columns", String(Math.max(beside.length, 1)));
    if (grid.rows.some((row) => row.kernel)) table.role = "grid";
    this.element = h(
      "div",
      "rocnb-grid",
      this.caption,
      h("div", "rocnb-scroll", table),
      h("div", "rocnb-toolbar", searchable && this.search, this.status, this.more),
    );
    navigable(this.body);
    context.store.watch(["kernel", "line"], () => this.draw());
    this.show(grid);
  }

  show(grid: Grid): void {
    this.grid = grid;
    const headings = grid.columns.map(({ label, style, help }, column) => {
      const sort = button(label, () => this.sortBy(column), help);
      sort.className = "rocnb-sort";
      return h("th", { className: `rocnb-${style}`, scope: "col" }, sort);
    });
    fill(this.head, ...headings);
    this.draw();
  }

  private sortBy(column: number): void {
    const first = this.grid.columns[column]?.style === "number" ? -1 : 1;
    this.order = { column, sign: this.order?.column === column ? -this.order.sign : first };
    this.draw();
  }

  private followed(): string | null {
    if (!this.grid.followsKernel) return null;
    return this.context.store.selection.kernel ?? this.grid.rows[0]?.kernel ?? null;
  }

  private matching(): Row[] {
    const followed = this.followed();
    const wanted = this.search.value.toLowerCase();
    const rows = this.grid.rows.filter(({ kernel, cells }) => {
      const texts = [this.context.fullNames.get(kernel ?? ""), ...cells.map(({ text }) => text)];
      return (
        (!followed || kernel === followed) &&
        texts.some((text) => text?.toLowerCase().includes(wanted))
      );
    });
    if (!this.order) return rows;
    const { column, sign } = this.order;
    return rows.sort((a, b) => compare(a.cells[column], b.cells[column], sign));
  }

  private draw(): void {
    const { grid, order } = this;
    const selected = this.context.store.selection.kernel;
    const matching = this.matching();
    const first = matching.findIndex((row) => selected && row.kernel === selected);
    const rows = matching.filter((_, at) => this.expanded || at < grid.shown || at === first);

    const focused = this.drawn[[...this.body.rows].findIndex((row) => row.matches(":focus"))];
    const elements = rows.map((row) => this.row(row));
    fill(this.body, ...elements);
    this.drawn = rows;
    const stop = elements.find((element) => element.hasAttribute("tabindex"));
    if (stop) stop.tabIndex = 0;
    if (focused) elements[rows.indexOf(focused)]?.focus({ preventScroll: true });

    [...this.head.cells].forEach((heading, column) => {
      const direction = order?.sign === 1 ? "ascending" : "descending";
      heading.ariaSort = order?.column === column ? direction : null;
    });
    const followed = this.followed();
    fill(this.caption, grid.caption, followed && " ", followed && h("code", {}, followed));
    const absent = grid.total - grid.rows.length;
    this.status.textContent = [
      matching.length === 0 && "No rows.",
      rows.length < matching.length && `${count(rows.length)} of ${count(matching.length)} rows.`,
      absent > 0 && `${count(absent)} more are left out here; the profile's tables have them.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.element.classList.toggle("rocnb-expanded", this.expanded);
    this.more.hidden = matching.length <= grid.shown;
    this.more.textContent = this.expanded ? "Show fewer" : "Show all";
  }

  private row({ cells, kernel, place }: Row): HTMLElement {
    const { store, fullNames } = this.context;
    const element = h("tr");
    this.grid.columns.forEach(({ style }, column) => {
      const { text, bar, detail } = cells[column] ?? { text: "" };
      const cell = h("td", `rocnb-${style}`, ...(style === "prose" ? prose(text) : [text]));
      if (style === "kernel") cell.title = fullNames.get(text) ?? text;
      if (bar !== undefined) {
        const filled = h("span");
        filled.style.width = `${100 * bar}%`;
        cell.append(h("span", "rocnb-bar", filled));
      }
      if (detail) cell.append(h("div", "rocnb-note", ...prose(detail)));
      element.append(cell);
    });
    if (kernel && !this.grid.followsKernel) {
      const { kernel: selected, line } = store.selection;
      const here = !place || (line?.file === place.file && line.line === place.line);
      element.tabIndex = -1;
      element.ariaSelected = String(kernel === selected && here);
      element.onclick = () => {
        if (place) store.update({ kernel, line: place, offset: null });
        else store.toggleKernel(kernel);
      };
    }
    return element;
  }
}

/** Missing numbers go last in either direction. */
function compare(a: Cell | undefined, b: Cell | undefined, sign: number): number {
  if (a?.value !== undefined && b?.value !== undefined) return sign * (a.value - b.value);
  if (a?.value !== b?.value) return a?.value === undefined ? 1 : -1;
  return sign * (a?.text ?? "").localeCompare(b?.text ?? "", "en", { numeric: true });
}
