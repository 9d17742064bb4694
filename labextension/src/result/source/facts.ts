/** What the source view works out from a listing. */
import { percent, plural } from "../formats";
import type { Instruction, Listing, Loop } from "../payload";
import type { Entry } from "./list";

export function offsetText({ offset }: Instruction): string {
  return offset === null ? "" : `0x${offset.toString(16)}`;
}

export function share({ samples }: Listing, count: number): string {
  return percent((100 * count) / samples);
}

/** Indices of the rows with any heat, the hottest first. A cause comes before its wait. */
export function ranked(rows: { count: number; caused?: number }[]): number[] {
  const heats = rows.map(({ count, caused = 0 }, index) => ({
    index,
    caused,
    heat: Math.max(count, caused),
  }));
  return heats
    .filter(({ heat }) => heat > 0)
    .sort((a, b) => b.heat - a.heat || b.caused - a.caused)
    .map(({ index }) => index);
}

export function loopText(listing: Listing, loop: Loop): string {
  const heat = listing.samples ? `, ${share(listing, loop.count)} of ${listing.unit}s` : "";
  return `Loop ${listing.loops.indexOf(loop) + 1}${heat}, ${loop.text}`;
}

export function loopsAround({ loops }: Listing, index: number): Loop[] {
  return loops.filter(({ first, last }) => first <= index && index <= last);
}

function gap(skipped: number, noun: string): Entry[] {
  return skipped > 0 ? [{ text: `⋯ ${plural(skipped, noun)}` }] : [];
}

export function hasText({ lines }: Listing): boolean {
  return lines.some(({ tokens }) => tokens.length > 0);
}

export function lineEntries(listing: Listing): Entry[] {
  const { lines } = listing;
  const marksGaps = hasText(listing);
  return lines.flatMap(({ file, label, skipped }, index) => [
    ...(file === lines[index - 1]?.file ? gap(marksGaps ? skipped : 0, "line") : [{ text: label }]),
    index,
  ]);
}

export function instructionEntries(listing: Listing): Entry[] {
  const heads = new Map<number, Entry[]>();
  for (const loop of listing.loops) {
    const head = { text: `↻ ${loopText(listing, loop)}`, className: "rocnb-loop-head" };
    heads.set(loop.first, [...(heads.get(loop.first) ?? []), head]);
  }
  return listing.instructions.flatMap(({ skipped }, index) => [
    ...gap(skipped, "instruction"),
    ...(heads.get(index) ?? []),
    index,
  ]);
}

/** Indices of the texts that hold `wanted`, in any case. */
export function matches(texts: string[], wanted: string): number[] {
  const lower = wanted.trim().toLowerCase();
  return lower ? texts.flatMap((text, at) => (text.toLowerCase().includes(lower) ? [at] : [])) : [];
}
