/** The words below the panes, and the arrows in them. */
import { button, type Child, h, paragraphs } from "../dom";
import { plural } from "../formats";
import type { Listing } from "../payload";
import { loopsAround, loopText, offsetText, share } from "./facts";
import type { LongList } from "./list";

/** An instruction's index, and the samples that tie it to the chosen one. */
export type Tie = [index: number, samples: number];
type Go = (index: number) => void;

const MOST_LINKS = 8;
const RAIL_PIXELS = 26;

/** The waits that wait for an instruction. */
export function waitsFor({ instructions }: Listing, index: number): Tie[] {
  return instructions.flatMap(({ causes }, wait) =>
    causes.filter(([cause]) => cause === index).map(([, samples]): Tie => [wait, samples]),
  );
}

export function aboutLine(listing: Listing, index: number, go: Go): Child[] {
  const line = listing.lines[index];
  if (!line) {
    const choices = [
      listing.lines.length > 0 && "a line to see its instructions",
      listing.instructions.some(({ causes }) => causes.length > 0) &&
        "a wait to see the loads behind it",
    ].filter(Boolean);
    return paragraphs(choices.length > 0 ? [`Select ${choices.join(", or ")}.`] : [], "rocnb-note");
  }
  const own = listing.instructions.flatMap((one, at) =>
    one.line === index ? [{ at, ...one }] : [],
  );
  const waits = own.filter(({ causes }) => causes.length > 0);
  const sentence = [
    `${line.label}, line ${line.line}: ${plural(own.length, "instruction")} listed`,
    listing.samples > 0 && `, ${share(listing, line.count)} of ${listing.unit}s`,
    ".",
    line.caused > 0 && ` Waits for it take ${share(listing, line.caused)}.`,
  ];
  const ties = waits.map(({ at, count }): Tie => [at, count]);
  return [h("p", {}, ...sentence), ...links(listing, ties, go)];
}

export function aboutInstruction(listing: Listing, index: number, go: Go): Child[] {
  const chosen = listing.instructions[index];
  if (!chosen) return [];
  const [loads, waits] = [chosen.causes, waitsFor(listing, index)];
  const reason = chosen.reason ? `, stalled mostly on ${chosen.reason}` : "";
  const sentence = [
    listing.samples > 0 && ` has ${share(listing, chosen.count)} of ${listing.unit}s${reason}.`,
    loads.length === 1 && " It waits for:",
    loads.length > 1 && " It waits for these, in estimated shares:",
    waits.length > 0 && " It is waited for at:",
  ];
  const loop = loopsAround(listing, index).at(-1);
  return [
    h("p", {}, h("code", {}, chosen.text), ...sentence),
    ...links(listing, [...loads, ...waits], go),
    loop && h("p", "rocnb-note", `In ${loopText(listing, loop)}.`),
  ];
}

export function link(text: string, act: () => void): HTMLElement {
  const made = button(text, act, text);
  made.classList.add("rocnb-link");
  return made;
}

function links(listing: Listing, ties: Tie[], go: Go): Child[] {
  const shown = ties.toSorted(([, a], [, b]) => b - a).slice(0, MOST_LINKS);
  return [
    ...shown.map(([index, samples]) => {
      const target = listing.instructions[index];
      const line = listing.lines[target?.line ?? -1];
      const where = [line && `line ${line.line}`, target && offsetText(target)];
      const parts = [share(listing, samples), ...where, target?.text];
      return link(parts.filter(Boolean).join(" · "), () => go(index));
    }),
    ties.length > shown.length && h("span", "rocnb-note", `and ${ties.length - shown.length} more`),
  ];
}

/** Each arrow goes from a wait to a cause. The longer it is, the further out it runs. */
export function drawArrows(list: LongList, arrows: [wait: number, cause: number][]): void {
  const reach = ([wait, cause]: [number, number]) => Math.abs(wait - cause);
  const paths = arrows
    .toSorted((a, b) => reach(a) - reach(b))
    .map(([wait, cause], rank) => {
      const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
      const [x, end] = [Math.max(RAIL_PIXELS - 11 - 4 * rank, 3), RAIL_PIXELS - 2];
      const route = `M${end} ${list.middleOf(wait)}H${x}V${list.middleOf(cause)}H${end}`;
      path.setAttribute("d", `${route}m-5-4l5 4l-5 4`);
      return path;
    });
  list.overlay.replaceChildren(...paths);
}
