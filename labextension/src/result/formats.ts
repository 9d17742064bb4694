/** For figures that change as the user zooms. A test holds these to Python's formats.py. */
import { TIME_UNITS } from "./payload";

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function count(value: number): string {
  return WHOLE.format(value);
}

export function number(value: number): string {
  return Math.abs(value) >= 100 ? count(value) : String(Number(value.toPrecision(3)));
}

export function percent(value: number): string {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

function timeUnit(nanoseconds: number): readonly [number, string] {
  return TIME_UNITS.find(([scale]) => nanoseconds >= scale * 0.9995) ?? [1, "ns"];
}

export function duration(nanoseconds: number): string {
  const [scale, unit] = timeUnit(nanoseconds);
  const value = nanoseconds / scale;
  return `${scale > 1 && value < 99.95 ? value.toPrecision(3) : number(value)} ${unit}`;
}

/** A time in the unit that suits `largest`, with the digits that tell times `step` apart. */
export function instant(nanoseconds: number, step: number, largest = nanoseconds): string {
  const [scale, unit] = timeUnit(largest);
  const decimals = Math.max(0, Math.ceil(Math.log10(scale / Math.max(step, 1)) - 1e-9));
  return `${(nanoseconds / scale).toFixed(decimals)} ${unit}`;
}

export function span([start, end]: [number, number]): string {
  const step = (end - start) / 100;
  return `${instant(start, step, end)} to ${instant(end, step)}`;
}
