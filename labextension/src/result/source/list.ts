/** A list of any length that keeps only the rows near the view in the document. */
import { h } from "../dom";
import { navigable } from "../keys";

export const ROW_PIXELS = 18;
const SPARE_ROWS = 60;

/** The index of an item, or the text of a divider between items. */
export type Entry = number | { text: string; className?: string };

export interface Items {
  entries: Entry[];
  render(index: number): HTMLElement;
  /** Brings a row that is in the document up to date with the selection. */
  mark(index: number, row: HTMLElement): void;
  choose(index: number): void;
}

export class LongList {
  readonly element: HTMLElement;
  readonly overlay = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  private readonly list: HTMLElement;
  private readonly drawn = new Map<number, HTMLElement>();
  /** Each item's place among the entries. */
  private readonly places: number[] = [];
  private active = 0;
  private pending: number | null = null;
  private opened = false;

  constructor(
    title: string,
    private readonly items: Items,
  ) {
    items.entries.forEach((entry, place) => {
      if (typeof entry === "number") this.places[entry] = place;
    });
    this.list = h("div", { className: "rocnb-rows", role: "listbox", ariaLabel: title });
    this.list.style.height = `${items.entries.length * ROW_PIXELS}px`;
    this.overlay.classList.add("rocnb-arrows");
    this.element = h("div", "rocnb-pane-body", this.list, this.overlay);
    this.element.onscroll = () => this.draw();
    navigable(this.list, (_, step) => {
      this.show(Math.max(0, Math.min(this.places.length - 1, this.active + step)), true);
    });
    // Rows have no position until the output is attached and its section is open.
    new ResizeObserver(() => {
      if (this.pending === null) this.draw();
      else this.show(this.pending);
    }).observe(this.element);
  }

  middleOf(index: number): number {
    return ((this.places[index] ?? 0) + 0.5) * ROW_PIXELS;
  }

  /** Scrolls the list alone: scrollIntoView would move the notebook as well. */
  show(index: number, focus = false): void {
    const { element } = this;
    const height = element.clientHeight;
    element.scrollLeft = 0;
    this.active = index;
    this.pending = height === 0 ? index : null;
    const below = this.middleOf(index) - element.scrollTop;
    const [up, down] = [ROW_PIXELS / 2 - below, below + ROW_PIXELS / 2 - height];
    if (focus && Math.max(up, down) <= ROW_PIXELS * 2) {
      element.scrollTop += Math.max(down, 0) - Math.max(up, 0);
    } else if (up > 0 || down > 0 || !this.opened) {
      const top = this.middleOf(index) - 0.55 * height;
      element.scrollTop = Math.round(top / ROW_PIXELS) * ROW_PIXELS;
    }
    this.opened ||= height > 0;
    this.draw();
    if (focus) this.drawn.get(this.places[index] ?? 0)?.focus({ preventScroll: true });
  }

  refresh(): void {
    for (const [place, row] of this.drawn) {
      const entry = this.items.entries[place];
      if (typeof entry === "number") this.items.mark(entry, row);
    }
  }

  private draw(): void {
    const { scrollTop, clientHeight } = this.element;
    const { entries } = this.items;
    const first = Math.max(Math.floor(scrollTop / ROW_PIXELS) - SPARE_ROWS, 0);
    const end = Math.min(first + clientHeight / ROW_PIXELS + 2 * SPARE_ROWS, entries.length);
    for (const [place, row] of this.drawn) {
      if (place >= first && place < end) continue;
      row.remove();
      this.drawn.delete(place);
    }
    let previous: HTMLElement | undefined;
    for (let place = first; place < end; place++) {
      let row = this.drawn.get(place);
      if (!row) {
        this.drawn.set(place, (row = this.render(entries[place] ?? 0)));
        if (previous) previous.after(row);
        else this.list.prepend(row);
      }
      previous = row;
    }
    this.list.style.paddingTop = `${first * ROW_PIXELS}px`;
    this.setStop();
  }

  /** The list is one stop for Tab. */
  private setStop(): void {
    const rows = [...this.list.querySelectorAll<HTMLElement>("[role=option]")];
    const stop = this.drawn.get(this.places[this.active] ?? -1) ?? rows[rows.length >> 1];
    for (const row of rows) row.tabIndex = row === stop ? 0 : -1;
  }

  private render(entry: Entry): HTMLElement {
    if (typeof entry !== "number") {
      const className = `rocnb-divider ${entry.className ?? ""}`;
      return h("div", { className, role: "presentation", title: entry.text }, entry.text);
    }
    const row = this.items.render(entry);
    row.onclick = () => {
      this.opened = true; // the row stays under the pointer
      this.items.choose(entry);
    };
    row.onfocus = () => {
      this.active = entry;
      this.setStop();
    };
    this.items.mark(entry, row);
    return row;
  }
}
