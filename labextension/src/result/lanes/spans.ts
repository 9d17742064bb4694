/** A lane's spans: its summary, with each piece in place of its blocks once that has arrived. */
import { type Kind, type Lane, NAMED_KERNELS, PIECE_SPANS, type Spans } from "../payload";
import { accumulate } from "../pieces";

/** The first index from `low` at which rising `values` reach `wanted`. */
function search(values: Float64Array, wanted: number, low: number, high: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] ?? 0) < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One span, or neighbours that are drawn as one. `index` is the first one's place in its lane. */
export interface Mark {
  index: number;
  start: number;
  end: number;
  count: number;
  busy: number;
  kind: Kind | undefined;
  value: number | undefined;
  /** Whether it holds the selected kernel, or may. */
  lit: boolean;
  partner: [lane: number, index: number] | null;
}

/** Marks in order, with the running sums that give any stretch of them at once. */
class Run {
  readonly start: Float64Array;
  readonly end: Float64Array;
  private readonly busy: Float64Array;
  private readonly counts: Float64Array | null;
  private readonly links: Float64Array;
  private readonly kind: Int32Array;
  private readonly lanes: Int16Array;
  private readonly rest: Pick<Spans, "kinds" | "value" | "holds">;
  private lit: { kernel: string; sums: Float64Array } | undefined;

  constructor(
    spans: Spans,
    private readonly base: number,
    private readonly kernels: string[],
  ) {
    this.start = accumulate(spans.start);
    this.end = this.start.map((start, at) => start + (spans.length[at] ?? 0));
    this.busy = accumulate(spans.busy ?? spans.length);
    this.counts = spans.count ? accumulate(spans.count) : null;
    this.links = accumulate(spans.link ?? []);
    this.kind = Int32Array.from(spans.kind);
    this.lanes = Int16Array.from(spans.linkLane ?? []);
    this.rest = { kinds: spans.kinds, value: spans.value, holds: spans.holds };
  }

  /** How many spans of the lane come before a mark. */
  indexOf(at: number): number {
    return this.base + (this.counts ? (this.counts[at - 1] ?? 0) : at);
  }

  /** The mark that holds the lane's span at `index`. */
  find(index: number): number {
    return this.counts ? search(this.counts, index + 1, 0, this.counts.length) : index - this.base;
  }

  mark(first: number, end: number, kernel: string | null): Mark {
    const within = (sums: Float64Array) => (sums[end - 1] ?? 0) - (sums[first - 1] ?? 0);
    const index = this.indexOf(first);
    const count = this.indexOf(end) - index;
    const lane = count === 1 ? (this.lanes[first] ?? -1) : -1;
    const [start, last] = [this.start[first] ?? 0, this.end[end - 1] ?? 0];
    // What ran in the middle stands for the rest, which favours the long ones.
    const middle = search(this.end, (start + last) / 2, first, end - 1);
    const kind = this.rest.kinds[this.kind[middle] ?? 0];
    return {
      index,
      start,
      end: last,
      count,
      busy: within(this.busy),
      kind,
      value: this.rest.value?.slice(first, end).reduce((a, b) => Math.max(a, b)),
      lit: !kernel || kind?.kernel === undefined || within(this.litSums(kernel)) > 0,
      partner: lane < 0 ? null : [lane, this.links[first] ?? 0],
    };
  }

  private litSums(kernel: string): Float64Array {
    if (this.lit?.kernel !== kernel) {
      const { holds, kinds } = this.rest;
      const place = this.kernels.indexOf(kernel);
      const bit = 1 << (place < 0 ? NAMED_KERNELS : place);
      const lit = this.kind.map((kind, at) => {
        const single = this.indexOf(at + 1) - this.indexOf(at) === 1;
        return Number(single ? kinds[kind]?.kernel === kernel : ((holds?.[at] ?? 0) & bit) > 0);
      });
      this.lit = { kernel, sums: accumulate(lit) };
    }
    return this.lit.sums;
  }
}

interface Part {
  first: number;
  end: number;
  piece: Run | null;
}

export class LaneSpans {
  readonly count: number;
  private readonly summary: Run;
  /** The summary's blocks that each piece stands in for. */
  private readonly parts: Part[] = [];

  constructor(readonly lane: Lane) {
    this.summary = new Run(lane.summary, 0, lane.kernels);
    const blocks = this.summary.start.length;
    this.count = this.summary.indexOf(blocks);
    for (let index = 0; index < this.count; index += PIECE_SPANS) {
      const end = Math.min(this.summary.find(index + PIECE_SPANS), blocks);
      this.parts.push({ first: this.summary.find(index), end, piece: null });
    }
  }

  setPiece(number: number, spans: Spans | null): void {
    const part = this.parts[number];
    if (part) part.piece = spans && new Run(spans, number * PIECE_SPANS, []);
  }

  /** The pieces in view that have merged blocks, each with its distance from the middle. */
  mergedPieces(from: number, to: number): { number: number; distance: number; here: boolean }[] {
    const { summary } = this;
    return this.parts.flatMap(({ first, end, piece }, number) => {
      const [start, last] = [summary.start[first] ?? 0, summary.end[end - 1] ?? 0];
      const merged = summary.indexOf(end) - summary.indexOf(first) > end - first;
      if (!merged || last < from || start > to) return [];
      const middle = (from + to) / 2;
      return [{ number, distance: Math.max(start - middle, middle - last, 0), here: !!piece }];
    });
  }

  /** The span at `index`, or the block that holds it while its piece is not here. */
  at(index: number): Mark | null {
    if (index < 0 || index >= this.count) return null;
    const run = this.parts[Math.floor(index / PIECE_SPANS)]?.piece ?? this.summary;
    return run.mark(run.find(index), run.find(index) + 1, null);
  }

  /** The marks in view. Spans that begin in one pixel are one, so there are about `pixels`. */
  marks(from: number, to: number, pixels: number, kernel: string | null = null): Mark[] {
    const pixel = (to - from) / pixels;
    const marks: Mark[] = [];
    for (const { first, end, piece } of this.parts) {
      const run = piece ?? this.summary;
      const [low, high] = piece ? [0, piece.start.length] : [first, end];
      for (let at = search(run.end, from, low, high); at < high;) {
        const start = run.start[at] ?? 0;
        if (start > to) break;
        const edge = from + (Math.floor((start - from) / pixel) + 1) * pixel;
        const next = search(run.end, edge + pixel, at + 1, search(run.start, edge, at + 1, high));
        marks.push(run.mark(at, next, kernel));
        at = next;
      }
    }
    return marks;
  }

  /** The mark at a time, or else the nearest within `reach`. */
  near(time: number, reach: number, from: number, to: number, pixels: number): Mark | null {
    let [best, least]: [Mark | null, number] = [null, reach];
    for (const mark of this.marks(from, to, pixels)) {
      const distance = Math.max(mark.start - time, time - mark.end, 0);
      if (distance <= least) [best, least] = [mark, distance];
    }
    return best;
  }
}
