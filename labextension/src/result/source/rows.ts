/** The rows and headings of the source pane and the instruction pane. */
import { type Child, h } from "../dom";
import { count } from "../formats";
import type { Instruction, Listing } from "../payload";
import { loopsAround, offsetText, share } from "./facts";

const OPERAND = /(\b(?:[vsa]|U?R)\d+\b|\b[vsa]\[\d+:\d+\])|(\b0x[\da-f]+\b|\b\d+(?:\.\d+)?\b)/;
// Of the hottest instruction. A reason on every row would hide the few that matter.
const LABELLED_SHARE = 0.1;
const MOST_LOOP_BARS = 4;
// As in source.css.
const PIXELS = { character: 7.3, chipCharacter: 6.1, chip: 20, heat: 58, extra: 42, rail: 26 };
const MARGIN_PIXELS = 46; // around the gutter, and for a scroll bar

export interface Rows {
  headings: Child[];
  render(index: number): HTMLElement;
  /** Each row as text, for search. */
  texts: string[];
  /** The room that a row needs. */
  pixels(index: number): number;
}

export function lineRows(listing: Listing): Rows {
  const { lines, unit } = listing;
  const hottest = lines.reduce((most, line) => Math.max(most, line.count, line.caused), 1);
  const blamed = lines.some((line) => line.caused > 0);
  const digits = lines.reduce((most, { line }) => Math.max(most, String(line).length), 1);
  const extras = annotations(listing, "lines");
  const sampled = listing.samples > 0;
  const texts = lines.map(({ tokens }) => tokens.map(([, text]) => text).join(""));
  const before = PIXELS.heat * (Number(sampled) + Number(blamed));
  return {
    headings: [
      sampled && countHeading(listing),
      blamed && heading("Caused", `The ${unit}s spent waiting for this line's memory operations`),
      ...extras.headings,
    ],
    texts: texts.map((text, at) => text + extras.text(at)),
    pixels: (at) => before + textPixels(digits + (texts[at]?.length ?? 0)) + extras.pixels(at),
    render(index) {
      const { line = 0, tokens = [], count: own = 0, caused = 0 } = lines[index] ?? {};
      return option(
        sampled && heat(listing, own, hottest),
        blamed && heat(listing, caused, hottest),
        ...extras.columns(index),
        h("span", "rocnb-gutter", String(line).padStart(digits)),
        h("span", {}, ...tokens.map(([kind, text]) => token(kind, text))),
        ...extras.chips(index),
      );
    },
  };
}

export function instructionRows(listing: Listing): Rows {
  const { instructions, loops } = listing;
  const hottest = instructions.reduce((most, one) => Math.max(most, one.count), 1);
  const digits = instructions.reduce((most, one) => Math.max(most, offsetText(one).length), 0);
  const bars = Math.min(MOST_LOOP_BARS, Math.max(0, ...loops.map(({ depth }) => depth + 1)));
  const extras = annotations(listing, "instructions");
  const sampled = listing.samples > 0;
  const before = PIXELS.rail + PIXELS.heat * Number(sampled) + 6 * bars;
  const label = (one?: Instruction) =>
    one && one.count >= LABELLED_SHARE * hottest ? one.reason : null;
  return {
    headings: [h("span", "rocnb-rail"), sampled && countHeading(listing), ...extras.headings],
    pixels: (at) =>
      before +
      textPixels(digits + (instructions[at]?.text.length ?? 0)) +
      chipPixels(label(instructions[at])) +
      extras.pixels(at),
    texts: instructions.map(
      (one, at) => `${offsetText(one)} ${one.text} ${one.reason ?? ""}${extras.text(at)}`,
    ),
    render(index) {
      const instruction = instructions[index];
      if (!instruction) return option();
      const { text, count: own } = instruction;
      const reason = label(instruction);
      const [mnemonic = "", operands = ""] = text.split(/( .*)/);
      const kinds = ["", "register", "number"];
      const depths = new Set(loopsAround(listing, index).map(({ depth }) => depth));
      return option(
        h("span", "rocnb-rail"),
        sampled && heat(listing, own, hottest),
        ...extras.columns(index),
        h("span", "rocnb-gutter", offsetText(instruction).padStart(digits)),
        ...Array.from({ length: bars }, (_, depth) =>
          h("span", depths.has(depth) ? "rocnb-loop rocnb-in-loop" : "rocnb-loop"),
        ),
        h(
          "span",
          {},
          token("keyword", mnemonic),
          ...operands.split(OPERAND).map((part, at) => token(kinds[at % 3] ?? "", part)),
        ),
        reason && h("span", "rocnb-reason", reason),
        ...extras.chips(index),
      );
    },
  };
}

/** Another form of the kernel, such as an IR, which is plain text. */
export function textRows(texts: string[]): Rows {
  const digits = String(texts.length).length;
  const number = (index: number) => h("span", "rocnb-gutter", String(index + 1).padStart(digits));
  return {
    headings: [],
    texts,
    pixels: (index) => textPixels(digits + (texts[index]?.length ?? 0)),
    render: (index) => option(number(index), texts[index]),
  };
}

function textPixels(characters: number): number {
  return MARGIN_PIXELS + PIXELS.character * characters;
}

function chipPixels(text: string | null | undefined): number {
  return text ? PIXELS.chip + PIXELS.chipCharacter * text.length : 0;
}

function annotations(listing: Listing, of: "lines" | "instructions") {
  const all = listing.annotations
    .filter((one) => one[of].length > 0)
    .map((one) => ({ ...one, texts: new Map(one[of]) }));
  const [columns, chips] = [all.filter((one) => one.column), all.filter((one) => !one.column)];
  return {
    headings: columns.map(({ label, help }) => heading(label, `${label}: ${help}`, "rocnb-extra")),
    text: (index: number) => chips.map(({ texts }) => ` ${texts.get(index) ?? ""}`).join(""),
    pixels: (index: number) =>
      chips.reduce(
        (sum, { texts }) => sum + chipPixels(texts.get(index)),
        PIXELS.extra * columns.length,
      ),
    columns: (index: number) =>
      columns.map(({ texts }) => h("span", "rocnb-heat rocnb-extra", texts.get(index))),
    chips: (index: number) =>
      chips.map(({ texts, label, help }): Child => {
        const title = help ? `${label}: ${help}` : label;
        return (
          texts.has(index) && h("span", { className: "rocnb-reason", title }, texts.get(index))
        );
      }),
  };
}

function countHeading({ unit }: Listing): HTMLElement {
  const title = `${unit.charAt(0).toUpperCase()}${unit.slice(1)}s`;
  return heading(title, `Where the kernel's waves were, as a share of its ${unit}s`);
}

function heading(text: string, title: string, more = ""): HTMLElement {
  return h("span", { className: `rocnb-heat ${more}`, title }, text);
}

function option(...children: Child[]): HTMLElement {
  return h("div", { className: "rocnb-row", role: "option", tabIndex: -1 }, ...children);
}

function token(kind: string, text: string): Child {
  return kind && text ? h("span", `rocnb-token-${kind}`, text) : text;
}

function heat(listing: Listing, value: number, hottest: number): HTMLElement {
  const cell = h("span", "rocnb-heat");
  if (value > 0) {
    cell.textContent = share(listing, value);
    cell.title = `${count(value)} of ${count(listing.samples)} ${listing.unit}s`;
    cell.style.setProperty("--heat", String(value / hottest));
  }
  return cell;
}
