import type { Context } from "./context";
import { button, type Child, fill, h, navigable, paragraphs } from "./dom";
import { count, percent } from "./formats";
import { instructionRows, lineRows, offsetText } from "./listing";
import type { Instruction, Listing } from "./payload";
import type { Store } from "./store";

/** The selected kernel's source beside its instructions. */
export function source(listings: Listing[], absent: string, { store }: Context): HTMLElement {
  const element = h("div");
  let panes: Panes | undefined;
  function follow(): void {
    const kernel = store.selection.kernel ?? listings[0]?.kernel;
    const listing = listings.find((candidate) => candidate.kernel === kernel);
    if (!listing) {
      panes = undefined;
      fill(element, ...paragraphs([`\`${kernel ?? ""}\` ${absent}`], "rocnb-note"));
    } else if (listing !== panes?.listing) {
      panes = new Panes(listing, store);
      fill(element, panes.element);
    }
    panes?.followSelection();
  }
  store.watch(["kernel", "line"], follow);
  follow();
  return element;
}

class Panes {
  readonly element: HTMLElement;
  private readonly lines: HTMLElement[];
  private readonly instructions: HTMLElement[];
  private readonly detail = h("div", { className: "rocnb-detail", role: "status" });
  private chosen: Instruction | null = null;
  private reveal = (): void => undefined;

  constructor(
    readonly listing: Listing,
    private readonly store: Store,
  ) {
    this.lines = lineRows(listing);
    this.instructions = instructionRows(listing);
    const source = listing.lines.flatMap((line, index) => {
      const row = this.lines[index];
      if (row) row.onclick = () => this.choose(index, null);
      const opensFile = line.file !== listing.lines[index - 1]?.file;
      return [opensFile ? divider(line.label) : gap(line.skipped, "line"), row];
    });
    const assembly = listing.instructions.flatMap((instruction, index) => {
      const row = this.instructions[index];
      if (row) row.onclick = () => this.choose(instruction.line, instruction);
      return [gap(instruction.skipped, "instruction"), row];
    });
    const samples = heading("Samples", "Where the kernel's waves were when they were sampled");
    const caused = heading("Caused", "Samples spent waiting for this line's memory operations");
    const blamed = listing.lines.some((line) => line.caused > 0);
    this.element = h(
      "div",
      {},
      h("p", "rocnb-caption", h("code", {}, listing.kernel)),
      h(
        "div",
        "rocnb-panes",
        source.length > 0 && pane("Source", [samples.cloneNode(true), blamed && caused], source),
        pane("Instructions", [samples], assembly),
      ),
      this.detail,
      ...paragraphs(listing.notes, "rocnb-note"),
    );
    // Rows have no position until the output is attached and its section is open.
    const observer = new ResizeObserver(() => {
      if (this.element.clientWidth === 0) return;
      observer.disconnect();
      this.reveal();
    });
    observer.observe(this.element);
  }

  followSelection(): void {
    const { line: place } = this.store.selection;
    const { lines, instructions } = this.listing;
    const line = lines.findIndex((own) => own.file === place?.file && own.line === place.line);
    if (this.chosen && (this.chosen.line ?? -1) !== line) this.chosen = null;
    const { chosen } = this;
    const own = instructions.filter((instruction) => instruction.line === line);
    const causes = new Set(chosen?.causes.map(([index]) => instructions[index]));
    const causeLines = new Set([...causes].map((cause) => cause?.line));

    this.lines.forEach((row, index) => {
      row.ariaSelected = String(index === line);
      row.classList.toggle("rocnb-cause", causeLines.has(index));
    });
    this.instructions.forEach((row, index) => {
      const instruction = instructions[index];
      row.ariaSelected = String(instruction === chosen);
      row.classList.toggle("rocnb-related", instruction?.line === line);
      row.classList.toggle("rocnb-cause", causes.has(instruction));
    });
    fill(this.detail, ...(chosen ? this.explain(chosen) : this.summarise(line, own)));

    const hottest = largest(line < 0 ? instructions : own, (one) => one.count);
    const instruction = chosen ?? hottest;
    this.reveal = () => {
      scrollTo(this.lines, line < 0 ? (instruction?.line ?? 0) : line);
      if (instruction) scrollTo(this.instructions, instructions.indexOf(instruction));
    };
    this.reveal();
  }

  private choose(line: number | null, instruction: Instruction | null): void {
    const place = this.listing.lines[line ?? -1];
    this.chosen = instruction;
    this.store.update({
      kernel: this.listing.kernel,
      line: place ? { file: place.file, line: place.line } : null,
      offset: instruction?.offset ?? null,
    });
    this.followSelection();
  }

  private summarise(line: number, own: Instruction[]): Child[] {
    const selected = this.listing.lines[line];
    if (!selected) {
      const hint = "Select a line to see its instructions, or a wait to see the loads behind it.";
      return paragraphs([hint], "rocnb-note");
    }
    const waits = own.filter(({ causes }) => causes.length > 0).sort((a, b) => b.count - a.count);
    const caused = selected.caused > 0 ? ` Waits for it take ${this.share(selected.caused)}.` : "";
    const listed = `${count(own.length)} instruction${own.length === 1 ? "" : "s"} listed`;
    const sampled = this.listing.samples ? `, ${this.share(selected.count)} of samples` : "";
    return [
      h("p", {}, `${selected.label}, line ${selected.line}: ${listed}${sampled}.${caused}`),
      ...this.links(waits.map((wait) => [wait, wait.count])),
    ];
  }

  private explain(chosen: Instruction): Child[] {
    const { instructions, samples } = this.listing;
    const index = instructions.indexOf(chosen);
    const loads = chosen.causes.map(([cause, share]) => [instructions[cause], share] as Link);
    const waits = instructions.flatMap((wait) =>
      wait.causes.filter(([cause]) => cause === index).map(([, share]) => [wait, share] as Link),
    );
    const reason = chosen.reason ? `, stalled mostly on ${chosen.reason}` : "";
    const sentence = [
      samples > 0 && ` has ${this.share(chosen.count)} of samples${reason}.`,
      loads.length === 1 && " It waits for:",
      loads.length > 1 && " It waits for these, in estimated shares:",
      waits.length > 0 && " It is waited for at:",
    ];
    return [
      h("p", {}, h("code", {}, chosen.text), ...sentence),
      ...this.links([...loads, ...waits]),
    ];
  }

  private links(links: Link[]): HTMLElement[] {
    return links
      .sort(([, a], [, b]) => b - a)
      .slice(0, 8)
      .map(([target, samples]) => {
        const line = this.listing.lines[target.line ?? -1];
        const where = line ? `line ${line.line}` : offsetText(target);
        const link = button(`${this.share(samples)} · ${where} · ${target.text}`, () => {
          this.choose(target.line, target);
          this.instructions[this.listing.instructions.indexOf(target)]?.focus();
        });
        link.classList.add("rocnb-link");
        return link;
      });
  }

  private share(samples: number): string {
    return percent((100 * samples) / this.listing.samples);
  }
}

type Link = [target: Instruction, samples: number];

function largest<T>(items: T[], size: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>((a, b) => (a && size(a) >= size(b) ? a : b), undefined);
}

function heading(text: string, title: string): HTMLElement {
  return h("span", { className: "rocnb-heat", title }, text);
}

function divider(text: string): HTMLElement {
  return h("div", { className: "rocnb-divider", role: "presentation" }, text);
}

function gap(skipped: number, noun: string): Child {
  return skipped > 0 && divider(`⋯ ${count(skipped)} ${noun}${skipped === 1 ? "" : "s"}`);
}

function pane(title: string, headings: Child[], rows: Child[]): HTMLElement {
  const list = h("div", { className: "rocnb-rows", role: "listbox", ariaLabel: title }, ...rows);
  navigable(list);
  const head = h("div", "rocnb-pane-head", ...headings, h("span", "rocnb-pane-title", title));
  return h("div", "rocnb-pane", head, h("div", "rocnb-pane-body", list));
}

/** Scrolls the pane alone: scrollIntoView would move the notebook as well. */
function scrollTo(rows: HTMLElement[], index: number): void {
  const row = rows[index];
  const body = row?.closest(".rocnb-pane-body");
  if (!row || !body) return;
  for (const other of rows) other.tabIndex = other === row ? 0 : -1;
  const top = row.offsetTop - body.scrollTop;
  if (top < 0 || top + row.offsetHeight > body.clientHeight) {
    body.scrollTop = row.offsetTop - 0.6 * body.clientHeight;
  }
}
