import type { Context } from "../context";
import { button, fill, h, prose } from "../dom";
import { count } from "../formats";
import { navigable } from "../keys";
import type { Cell, Grid } from "../payload";
import { breakable, columnClasses, keepFitted } from "./fit";
import type { Listed } from "./narrowing";

const LONG_ROWS = 10;
const MOST_DRAWN_ROWS = 1000;

type Look = Pick<HTMLElement, "className" | "hidden">;

/** A table that sorts, searches, and follows and sets the selection. */
export class TableView {
  readonly element: HTMLElement;
  private readonly head = h("tr");
  private readonly body = h("tbody");
  private readonly table = h("table", "rocnb-table", h("thead", {}, this.head), this.body);
  private readonly caption = h("p", "rocnb-caption");
  // Below the rows, where it takes no new room, so that nothing moves as the table narrows.
  private readonly narrowedTo = h("span", { className: "rocnb-narrowed", role: "status" });
  private readonly fullName = h("p", "rocnb-full-name");
  private readonly status = h("span", { className: "rocnb-note", role: "status" });
  private readonly more = button("", () => {
    this.expanded = !this.expanded;
    void this.drawWhole();
  });
  private readonly clear = button("Show all launches", () => {
    const { store } = this.context;
    const own = this.grid.linked?.selects ?? "kernel";
    store.update({ window: null, ...(own === "kernel" ? {} : { kernel: null, line: null }) });
    store.update({ operator: null, module: null, [own]: store.selection[own] });
  });
  private readonly search = h("input", {
    className: "rocnb-input",
    type: "search",
    placeholder: "Search",
    ariaLabel: "Search the table",
    oninput: () => void this.drawWhole(),
  });
  private readonly fit: () => void;
  private drawn: Listed[] = [];
  private order: { column: number; sign: number } | null = null;
  private expanded = false;
  private wantsWhole = false;
  private whole: Promise<Grid | null> | undefined;

  /** It is table `number` of the `section`, which names the piece that has all its rows. */
  constructor(
    private grid: Grid,
    private readonly section: string,
    private readonly number: number,
    private readonly context: Context,
  ) {
    const { table } = this;
    if (grid.rows.some((row) => this.isSelectable(row))) table.role = "grid";
    const headings = grid.columns.map(({ label, help }, column) => {
      const sort = button(label, () => this.sortBy(column), help);
      sort.className = "rocnb-sort";
      return h("th", { scope: "col" }, sort);
    });
    fill(this.head, ...headings);
    const scroller = h("div", "rocnb-scroll", table);
    this.fit = keepFitted(scroller, context.disposed);
    this.element = h(
      "div",
      grid.linked ? "rocnb-grid rocnb-linked" : "rocnb-grid",
      this.caption,
      scroller,
      h("div", "rocnb-toolbar", this.search, this.status, this.more, this.narrowedTo, this.clear),
      section === "kernels" && this.fullName,
    );
    this.body.addEventListener("focusin", ({ target }) => {
      for (const row of this.stops()) row.tabIndex = row === target ? 0 : -1;
    });
    navigable(this.body, (from, step) => {
      const rows = this.stops();
      const at = rows.findIndex((row) => row === from);
      rows[Math.max(0, Math.min(rows.length - 1, at + step))]?.focus();
    });
    context.store.watch(["kernel", "line"], () => this.follow());
    if (grid.linked) context.narrowing.watch(() => this.draw());
    this.follow();
  }

  private stops(): HTMLElement[] {
    return [...this.body.querySelectorAll<HTMLElement>(":scope > [tabindex]")];
  }

  private follow(): void {
    const { kernel } = this.context.store.selection;
    const followed = this.grid.followsKernel && kernel;
    if (followed && !this.grid.rows.some((row) => row.kernel === kernel)) void this.drawWhole();
    else this.draw();
    if (this.section === "kernels") void this.showFullName(kernel);
  }

  private async showFullName(label: string | null): Promise<void> {
    const { names, store } = this.context;
    this.fullName.textContent = "";
    if (label && names.full(label) === undefined) await names.loadAll();
    if (!label || label !== store.selection.kernel) return;
    const full = names.full(label) ?? "Its full name is not stored here. `.kernels` has it.";
    const listed = this.grid.rows.some((row) => row.kernel === label);
    this.fullName.textContent = full === label || !listed ? "" : full;
  }

  /** Draws the rows that are here at once, and all of them when they arrive. */
  private async drawWhole(): Promise<void> {
    const { pieces, names } = this.context;
    this.wantsWhole = true;
    this.draw();
    if (this.search.value && this.grid.rows.some((row) => row.kernel)) await names.loadAll();
    if (this.grid.rows.length < this.grid.total) {
      const name = `${this.section}/table/${this.number}`;
      this.grid = (await (this.whole ??= pieces.get<Grid>(name))) ?? this.grid;
    }
    this.draw();
  }

  private sortBy(column: number): void {
    const first = this.grid.columns[column]?.style === "number" ? -1 : 1;
    this.order = { column, sign: this.order?.column === column ? -this.order.sign : first };
    void this.drawWhole();
  }

  private followed(): string | null {
    if (!this.grid.followsKernel) return null;
    return this.context.store.selection.kernel ?? this.grid.rows[0]?.kernel ?? null;
  }

  private matching(rows: Listed[]): Listed[] {
    const wanted = this.search.value.toLowerCase();
    const found = rows.filter(({ kernel, cells }) =>
      [
        this.context.names.full(kernel),
        ...cells.flatMap(({ text, detail }) => [text, detail]),
      ].some((text) => text?.toLowerCase().includes(wanted)),
    );
    if (!this.order) return found;
    const { column, sign } = this.order;
    return found.sort((a, b) => compare(a.cells[column], b.cells[column], sign));
  }

  private draw(): void {
    const { grid, order, element } = this;
    const narrowed = grid.linked ? this.context.narrowing.narrow(grid) : null;
    const followed = this.followed();
    const own = (narrowed?.rows ?? grid.rows.map((row, index) => ({ ...row, index }))).filter(
      ({ kernel }) => !followed || kernel === followed,
    );
    const matching = this.matching(own);
    const selected = matching.findIndex((row) => this.isSelected(row));
    const most = this.expanded ? MOST_DRAWN_ROWS : grid.shown;
    const rows = matching.filter((_, at) => at < most || at === selected);

    const focused = this.drawn[[...this.body.rows].findIndex((row) => row.matches(":focus"))];
    // A column that has nothing to say gives up its room, as does one that repeats the caption.
    const texts = grid.columns.map(({ style }, at) =>
      followed && style === "kernel" ? [] : own.map(({ cells }) => cells[at]?.text ?? ""),
    );
    const looks = columnClasses(grid.columns, texts).map((className, at): Look => ({
      className,
      hidden:
        (narrowed !== null && grid.columns[at]?.narrowed === "blank") ||
        (own.length > 0 && !texts[at]?.some(Boolean)),
    }));
    const beside = looks.filter(
      ({ className, hidden }) => !hidden && !className.includes("own-line"),
    );
    this.table.style.setProperty("--columns", String(Math.max(beside.length, 1)));
    const elements = rows.map((row) => this.row(row, looks));
    fill(this.body, ...elements);
    this.drawn = rows;
    const [stop] = this.stops();
    if (stop) stop.tabIndex = 0;
    elements[rows.findIndex((row) => row.index === focused?.index)]?.focus({ preventScroll: true });

    [...this.head.cells].forEach((heading, column) => {
      const direction = order?.sign === 1 ? "ascending" : "descending";
      Object.assign(heading, looks[column]);
      heading.ariaSort = order?.column === column ? direction : null;
    });
    fill(this.narrowedTo, ...prose(narrowed?.caption ?? ""));
    fill(this.caption, grid.caption, followed && " ", followed && h("code", {}, followed));
    const unsent = narrowed ? 0 : grid.total - grid.rows.length;
    // They are not missing until they have been asked for.
    const absent = this.wantsWhole || followed ? unsent : 0;
    const all = matching.length + unsent - absent;
    this.status.textContent = [
      matching.length === 0 && "No rows.",
      rows.length < all && `${count(rows.length)} of ${count(all)} rows.`,
      absent > 0 && `${count(absent)} more are left out here; the profile's tables have them.`,
    ]
      .filter(Boolean)
      .join(" ");
    element.classList.toggle("rocnb-expanded", this.expanded);
    this.search.hidden =
      !this.search.value &&
      own.length + (followed ? 0 : unsent) <= LONG_ROWS &&
      !this.hasLongNames(own);
    this.more.hidden = all <= grid.shown;
    this.more.textContent = this.expanded ? "Show fewer" : "Show all";
    this.clear.hidden = this.narrowedTo.hidden = !narrowed;
    this.fit();
  }

  /** Search is then the way to find a kernel by a part that its label leaves out. */
  private hasLongNames(rows: Listed[]): boolean {
    const shortened = ({ kernel }: Listed) => this.context.names.full(kernel) !== kernel;
    return this.section === "kernels" && rows.length > 1 && rows.some(shortened);
  }

  private isSelectable({ kernel, place, jump }: Omit<Listed, "index">): boolean {
    const { linked, followsKernel } = this.grid;
    return !followsKernel && Boolean(linked ?? kernel ?? place ?? jump);
  }

  private isSelected({ kernel, place, index }: Listed): boolean {
    const { selection } = this.context.store;
    const selects = this.grid.linked?.selects ?? "kernel";
    if (selects !== "kernel") return selection[selects] === index;
    if (this.grid.followsKernel || (kernel && kernel !== selection.kernel)) return false;
    if (!place) return kernel !== null;
    return selection.line?.file === place.file && selection.line.line === place.line;
  }

  private choose(row: Listed): void {
    const { store, reveal } = this.context;
    const { kernel, place = null, offset = null, jump, index } = row;
    const selects = this.grid.linked?.selects ?? "kernel";
    if (selects !== "kernel") store.update({ [selects]: this.isSelected(row) ? null : index });
    else if (jump ?? place) store.update({ kernel, line: place, offset });
    else if (kernel) store.toggleKernel(kernel);
    if (jump) reveal(jump);
  }

  private row(row: Listed, looks: Look[]): HTMLElement {
    const { names, titles } = this.context;
    const element = h("tr");
    this.grid.columns.forEach(({ style }, column) => {
      const { text, bar, detail } = row.cells[column] ?? { text: "" };
      const cell = h("td", looks[column], ...(style === "prose" ? prose(text) : breakable(text)));
      const full = style === "kernel" && names.full(text);
      if (full) cell.title = full;
      if (bar !== undefined) {
        const filled = h("span");
        filled.style.width = `${100 * bar}%`;
        cell.append(h("span", "rocnb-bar", filled));
      }
      if (detail) cell.append(h("div", "rocnb-note", ...prose(detail)));
      element.append(cell);
    });
    if (row.jump) {
      const link = h("div", "rocnb-jump", `See ${titles.get(row.jump) ?? row.jump} ↓`);
      (element.querySelector(".rocnb-prose") ?? element.lastElementChild)?.append(link);
    }
    if (this.isSelectable(row)) {
      element.tabIndex = -1;
      element.ariaSelected = String(this.isSelected(row));
      element.onclick = () => {
        // Dragging over the text to copy it is no click.
        const marked = getSelection();
        if (marked?.isCollapsed !== false || !element.contains(marked.anchorNode)) this.choose(row);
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
