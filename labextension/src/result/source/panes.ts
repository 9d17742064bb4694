/** One kernel's source beside its instructions, or beside another form of it. */
import { type Child, fill, h } from "../dom";
import type { Listing } from "../payload";
import type { Store } from "../store";
import { aboutInstruction, aboutLine, drawArrows, link, waitsFor } from "./detail";
import {
  hasText,
  instructionEntries,
  lineEntries,
  matches,
  offsetText,
  ranked,
  share,
} from "./facts";
import { type Entry, LongList } from "./list";
import { instructionRows, lineRows, type Rows, textRows } from "./rows";

const HOT_ROWS = 6;
const LEAST_PANE_PIXELS = 380;

interface Pane {
  element: HTMLElement;
  list: LongList;
  rows: Rows;
  found: Set<number>;
}

function makeRoom({ element, rows }: Pane, wanted: number[]): void {
  const pixels = wanted.reduce((most, at) => Math.max(most, rows.pixels(at)), LEAST_PANE_PIXELS);
  element.style.setProperty("--room", `${Math.ceil(pixels)}px`);
}

export class Panes {
  readonly element: HTMLElement;
  private readonly source: Pane;
  private readonly code: Pane;
  /** The source line of each row of `code`. */
  private readonly linesOf: (number | null)[];
  private readonly detail = h("div", { className: "rocnb-detail", role: "status" });
  private readonly hotLines: number[];
  private readonly hotInstructions: number[];
  private line = -1;
  /** The chosen row of `code`. It is kept here too, since some captures have no offsets. */
  private chosen = -1;
  private causes = new Set<number>();
  private causeLines = new Set<number | null | undefined>();
  private current: [Pane, number] | undefined;

  /** `form` is the index of one of the listing's `others`, or -1 for its instructions. */
  constructor(
    readonly listing: Listing,
    readonly form: number,
    private readonly store: Store,
  ) {
    const { lines, instructions } = listing;
    const other = listing.others[form];
    this.hotLines = ranked(lines);
    this.hotInstructions = ranked(instructions);
    this.linesOf = other
      ? other.rows.map(([, line]) => line)
      : instructions.map(({ line }) => line);
    this.source = this.pane("Source", lineRows(listing), lineEntries(listing), {
      choose: (index) => this.choose(index, -1),
      state: (index) => [index === this.line, false, this.causeLines.has(index)],
    });
    this.code = this.pane(
      other?.title ?? "Instructions",
      other ? textRows(other.rows.map(([text]) => text)) : instructionRows(listing),
      other ? [...other.rows.keys()] : instructionEntries(listing),
      {
        choose: (index) => this.choose(this.linesOf[index] ?? -1, index),
        state: (at) => [at === this.chosen, this.linesOf[at] === this.line, this.causes.has(at)],
      },
    );
    // Where the hot lines and whole operands do not fit side by side, the source stands above.
    makeRoom(this.source, this.hotLines.length > 0 ? this.hotLines.slice(0, 3) : [...lines.keys()]);
    makeRoom(this.code, [...this.linesOf.keys()]);
    const layout = hasText(listing) ? "rocnb-panes" : "rocnb-panes rocnb-textless";
    this.element = h(
      "div",
      {},
      this.hotList(),
      h("div", layout, lines.length > 0 && this.source.element, this.code.element),
      this.detail,
    );
  }

  followSelection(): void {
    const { listing, linesOf } = this;
    const { line: place, offset } = this.store.selection;
    const instructions = this.form < 0 ? listing.instructions : [];
    this.line = listing.lines.findIndex(
      (one) => one.file === place?.file && one.line === place.line,
    );
    if (offset !== null && instructions[this.chosen]?.offset !== offset) {
      this.chosen = instructions.findIndex((one) => one.offset === offset);
    }
    const stale = offset === null && (instructions[this.chosen]?.offset ?? null) !== null;
    if (stale || (offset === null && (linesOf[this.chosen] ?? -1) !== this.line)) this.chosen = -1;
    // A finding names the user's line, also for an instruction that was inlined there.
    if (this.chosen >= 0 && this.line < 0) this.line = linesOf[this.chosen] ?? -1;

    const { chosen, line } = this;
    const wait = instructions[chosen];
    this.causes = new Set(wait?.causes.map(([index]) => index));
    this.causeLines = new Set([...this.causes].map((index) => linesOf[index]));
    drawArrows(this.code.list, [
      ...[...this.causes].map((cause): [number, number] => [chosen, cause]),
      ...(wait ? waitsFor(listing, chosen) : []).map(([at]): [number, number] => [at, chosen]),
    ]);
    const go = (index: number) => this.goToInstruction(index);
    fill(
      this.detail,
      ...(wait ? aboutInstruction(listing, chosen, go) : aboutLine(listing, line, go)),
    );

    const shownLine = line < 0 && chosen < 0 ? (this.hotLines[0] ?? -1) : line;
    const hot = this.form < 0 ? this.hotInstructions : [];
    const own = hot.find((at) => linesOf[at] === shownLine) ?? linesOf.indexOf(shownLine);
    const opening = hot[0] ?? (this.form < 0 ? listing.loops[0]?.first : 0) ?? 0;
    const row = chosen >= 0 ? chosen : shownLine < 0 ? opening : own;
    if (shownLine >= 0) this.source.list.show(shownLine);
    if (row >= 0) this.code.list.show(row);
    this.refresh();
  }

  /** Marks the rows that hold `wanted`, and goes `by` so many from the last one shown. */
  search(wanted: string, by: number): [place: number, of: number] {
    const all = [this.source, this.code].flatMap((pane) => {
      pane.found = new Set(matches(pane.rows.texts, wanted));
      return [...pane.found].map((index): [Pane, number] => [pane, index]);
    });
    const last = all.findIndex(
      ([pane, at]) => pane === this.current?.[0] && at === this.current[1],
    );
    const place = last < 0 ? 0 : (last + by + all.length) % all.length;
    this.current = all[place];
    this.current?.[0].list.show(this.current[1]);
    this.refresh();
    return [place + 1, all.length];
  }

  goToInstruction(index: number): void {
    const line = this.listing.instructions[index]?.line ?? -1;
    this.choose(line, this.form < 0 ? index : -1);
    if (this.form < 0) this.code.list.show(index, true);
  }

  private refresh(): void {
    this.source.list.refresh();
    this.code.list.refresh();
  }

  private choose(line: number, row: number): void {
    const place = this.listing.lines[line];
    this.chosen = row;
    this.store.update({
      kernel: this.listing.kernel,
      line: place ? { file: place.file, line: place.line } : null,
      offset: this.form < 0 ? (this.listing.instructions[row]?.offset ?? null) : null,
    });
    this.followSelection();
  }

  /** The hottest lines, or with no line tables the hottest instructions. */
  private hotList(): Child {
    const { listing } = this;
    const lines = this.hotLines.slice(0, HOT_ROWS).map((index) => {
      const { count = 0, caused = 0, line = 0, tokens = [], label } = listing.lines[index] ?? {};
      const text = tokens.map(([, part]) => part).join("");
      const parts = [share(listing, Math.max(count, caused)), `line ${line}`, text.trim() || label];
      return link(parts.filter(Boolean).join(" · "), () => this.choose(index, -1));
    });
    const instructions = this.hotInstructions.slice(0, HOT_ROWS).flatMap((index) => {
      const one = listing.instructions[index];
      const parts = one ? [share(listing, one.count), offsetText(one), one.text] : [];
      return link(parts.filter(Boolean).join(" · "), () => this.goToInstruction(index));
    });
    const [label, links] = lines.length ? ["Hot lines", lines] : ["Hot instructions", instructions];
    const items = links.map((one) => h("li", {}, one));
    return links.length > 0 && h("ol", { className: "rocnb-hot", ariaLabel: label }, ...items);
  }

  private pane(
    title: string,
    rows: Rows,
    entries: Entry[],
    own: {
      choose: (index: number) => void;
      state: (index: number) => [selected: boolean, related: boolean, cause: boolean];
    },
  ): Pane {
    const list = new LongList(title, {
      entries,
      render: (index) => rows.render(index),
      choose: own.choose,
      mark: (index, row) => {
        const [selected, related, cause] = own.state(index);
        row.ariaSelected = String(selected);
        row.ariaCurrent = String(pane === this.current?.[0] && index === this.current[1]);
        row.classList.toggle("rocnb-related", related);
        row.classList.toggle("rocnb-cause", cause);
        row.classList.toggle("rocnb-match", pane.found.has(index));
      },
    });
    const head = h(
      "div",
      "rocnb-pane-head",
      ...rows.headings,
      h("span", "rocnb-pane-title", title),
    );
    const element = h("div", "rocnb-pane", head, list.element);
    const pane: Pane = { element, list, rows, found: new Set() };
    return pane;
  }
}
