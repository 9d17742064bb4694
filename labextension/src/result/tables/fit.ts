/** How a table uses its width. */
import { type Child, h } from "../dom";
import type { Heading } from "../payload";

// Each step adds its class to those before it, and saves more room. result.css says how.
const STEPS = ["rocnb-tight", "rocnb-stacked", "rocnb-barless"];
const [SHORT_TEXT, LONG_TEXT] = [12, 24];
const LONG_NAME = /^[a-z].{16}/i;

/**
 * The classes of each column's cells. Spare room goes to the long texts, or to the widest. In a
 * stacked table, names and prose have a line of their own.
 */
export function columnClasses(columns: Pick<Heading, "style">[], texts: string[][]): string[] {
  const longest = texts.map((own) => own.reduce((most, { length }) => Math.max(most, length), 0));
  const widths = columns.map(({ style }, at) => {
    const length = longest[at] ?? 0;
    return style === "number" || length === 0 ? 0 : style === "text" ? length : Infinity;
  });
  const widest = widths.indexOf(Math.max(...widths));
  return columns.map(({ style }, at) => {
    if (style === "number") return "rocnb-number";
    if (style !== "text") return `rocnb-${style} rocnb-own-line`;
    if ((longest[at] ?? 0) > LONG_TEXT) return "rocnb-text rocnb-long rocnb-own-line";
    const shrinks = at !== widest && (widths[widest] ?? 0) > SHORT_TEXT;
    const isName = texts[at]?.some((text) => LONG_NAME.test(text));
    return `rocnb-text${shrinks ? " rocnb-short" : ""}${isName ? " rocnb-own-line" : ""}`;
  });
}

/** A long name may wrap between its parts. */
export function breakable(text: string): Child[] {
  if (!text.split(" ").some(({ length }) => length > LONG_TEXT)) return [text];
  const [first, ...rest] = text.split(/(?<=[^_][_<.]|::)(?=[a-z])/i);
  return [first, ...rest.flatMap((part) => [h("wbr"), part])];
}

/** Tightens the table in `scroller` until it fits. Call what it returns when the rows change. */
export function keepFitted(scroller: HTMLElement, disposed: AbortSignal): () => void {
  function tighten(): void {
    for (const step of STEPS) {
      if (scroller.scrollWidth <= scroller.clientWidth) return;
      scroller.classList.add(step);
    }
  }
  // It loosens only for a new width, so that a click does not rearrange the table.
  let fitted = 0;
  const observer = new ResizeObserver(() => {
    const width = scroller.offsetWidth;
    if (width === 0 || width === fitted) return;
    fitted = width;
    requestAnimationFrame(() => {
      scroller.classList.remove(...STEPS);
      tighten();
    });
  });
  observer.observe(scroller);
  disposed.addEventListener("abort", () => observer.disconnect());
  return tighten;
}
