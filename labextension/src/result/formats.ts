/** For the few figures that are worked out here, in the manner of rocnb/views/model/formats.py. */

const UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
] as const;

export function count(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function percent(value: number): string {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

export function duration(nanoseconds: number, digits = 3): string {
  const found = UNITS.find(([scale]) => nanoseconds >= scale * 0.9995);
  if (!found) return `${count(nanoseconds)} ns`;
  const value = nanoseconds / found[0];
  return `${value < 10 ** digits - 0.5 ? value.toPrecision(digits) : count(value)} ${found[1]}`;
}

/** Both edges, with enough digits to tell them apart. */
export function span([start, end]: [number, number]): string {
  const digits = Math.min(12, 2 + Math.max(1, Math.ceil(Math.log10(end / (end - start)))));
  return `${duration(start, digits)} to ${duration(end, digits)}`;
}
