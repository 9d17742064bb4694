/** The part of the axis that is in view, and the words for places on it. */
import { count, duration, instant, number, percent, plural, span } from "../formats";
import type { LanesData, Scale } from "../payload";
import type { Mark } from "./spans";

const SHORTEST = 20;

export class Axis {
  from = 0;
  to: number;

  constructor(private readonly data: Pick<LanesData, "unit" | "length">) {
    this.to = data.length;
  }

  get length(): number {
    return this.to - this.from;
  }

  get isWhole(): boolean {
    return this.length >= this.data.length;
  }

  show(start: number, length: number): void {
    length = Math.min(Math.max(length, SHORTEST), this.data.length);
    this.from = Math.min(Math.max(start, 0), this.data.length - length);
    this.to = this.from + length;
  }

  /** The time `around` stays where it is on the screen, also at the limit. */
  zoom(factor: number, around = (this.from + this.to) / 2): void {
    const length = Math.max(this.length * factor, SHORTEST);
    this.show(around - ((around - this.from) * length) / this.length, length);
  }

  /** About `most` round places in view, each with its label. */
  ticks(most: number): [place: number, label: string][] {
    const { unit, length } = this.data;
    const scale = unit === "share" ? length / 100 : 1;
    const least = Math.max(this.length / most, 1) / scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    const ticks: [number, string][] = [];
    for (let n = Math.ceil(this.from / scale / step); n * step * scale <= this.to; n++) {
      const labels = {
        ns: () => instant(n * step, step, this.to),
        cycles: () => count(n * step),
        share: () => `${Number((n * step).toPrecision(9))}%`,
      };
      ticks.push([n * step * scale, labels[unit]()]);
    }
    return ticks;
  }

  describeView(): string {
    const { from, to, length } = this;
    if (this.data.unit === "share") return this.amount(length);
    const edges = this.data.unit === "ns" ? span([from, to]) : `${count(from)} to ${count(to)}`;
    return `${edges}, ${this.amount(length)} long`;
  }

  describe({ kind, count: spans, start, end, busy, value }: Mark, scale?: Scale): string[] {
    const { unit } = this.data;
    const name = kind?.name ?? "";
    const at = unit === "ns" ? instant(start, 1) : `cycle ${count(start)}`;
    const where = unit === "share" ? "" : `, at ${at}`;
    if (scale) {
      const reading = `${number(value ?? 0)} ${scale.unit}`.trim();
      return [name, (spans > 1 ? `Up to ${reading} in ${count(spans)} readings` : reading) + where];
    }
    if (spans > 1) {
      const all = `${plural(spans, unit === "share" ? "function" : "event")}, ${this.amount(busy)}`;
      return [all + where, `Such as ${name}`];
    }
    const exact = unit === "ns" && end - start >= 1000 ? ` (${count(end - start)} ns)` : "";
    return [name, this.amount(end - start) + exact + where, kind?.detail ?? ""].filter(Boolean);
  }

  private amount(length: number): string {
    const { unit, length: whole } = this.data;
    if (unit === "cycles") return plural(Math.round(length), "cycle");
    return duration(length) + (unit === "share" ? `, ${percent((100 * length) / whole)}` : "");
  }
}
