// scripts/payload.py writes this from rocnb/views/model/messages.py. Do not edit.

export const MIME_TYPE = "application/vnd.rocnb.result+json";
export const VERSION = 2;
export const PIECE_SPANS = 16384;
export const NAMED_KERNELS = 30;
export const TIME_UNITS = [
  [1000000000, "s"],
  [1000000, "ms"],
  [1000, "µs"],
  [1, "ns"],
] as const;

export type Spec = Record<string, unknown>;

/** Pieces come with it, or from the kernel that answers at its `address`, or not at all. */
export interface Packed {
  version: number;
  deflated: string;
  address?: string;
  pieces?: Record<string, string>;
}

export interface Place {
  file: string;
  line: number;
}

export interface Heading {
  key: string;
  label: string;
  style: string;
  help: string;
  narrowed?: "time" | "launches" | "share" | "mean" | "blank";
}

export interface Cell {
  text: string;
  value?: number;
  bar?: number;
  detail?: string;
}

export interface Row {
  cells: Cell[];
  kernel: string | null;
  place?: Place | null;
  jump?: string;
  offset?: number;
}

/** `rows` has the table's row for each group of launches. It knows only the `listed` first. */
export interface Linked {
  selects: "kernel" | "operator" | "module";
  rows: number[];
  parents: number[];
  listed: number;
}

export interface Grid {
  caption: string;
  columns: Heading[];
  rows: Row[];
  total: number;
  shown: number;
  followsKernel: boolean;
  linked?: Linked;
}

/** Each `start` counts from the one before. */
export interface LaunchList {
  start: number[];
  group: number[];
  time: number[];
}

/** The `first` and `last` start in each step, and then the sums for each step and group. */
export interface BreakdownData {
  first: number[];
  last: number[];
  step: number[];
  group: number[];
  calls: number[];
  total: number[];
  stored: LaunchList | null;
}

/** Each token is its kind and its text. */
export interface SourceLine {
  file: string;
  line: number;
  label: string;
  tokens: [string, string][];
  count: number;
  caused: number;
  skipped: number;
}

/** Each cause is the index of an instruction, and the samples charged to it. */
export interface Instruction {
  offset: number | null;
  text: string;
  line: number | null;
  count: number;
  reason: string | null;
  causes: [number, number][];
  skipped: number;
}

/** From the instruction at `first` to that at `last`. */
export interface Loop {
  first: number;
  last: number;
  depth: number;
  count: number;
  text: string;
}

/** Each text comes with the index of its instruction or line. */
export interface Annotated {
  label: string;
  help: string;
  column: boolean;
  instructions: [number, string][];
  lines: [number, string][];
}

/** Each row is its text, and the index of its source line. */
export interface OtherForm {
  title: string;
  rows: [string, number | null][];
}

/** One that is `partial` has a piece that holds all of it. */
export interface Listing {
  kernel: string;
  samples: number;
  unit: string;
  lines: SourceLine[];
  instructions: Instruction[];
  loops: Loop[];
  annotations: Annotated[];
  others: OtherForm[];
  partial: boolean;
  notes: string[];
}

export interface SourceData {
  kind: "source";
  listings: Listing[];
  absent: string;
}

export interface Kind {
  name: string;
  colour: number;
  detail?: string;
  kernel?: string;
  offset?: number;
}

/**
 * Parallel arrays. Each `start` and `link` counts from the one before.
 *
 * A block of `count` spans has its largest one's kind or value, and `holds` their kernels as bits.
 * A span's partner, its call or its work, is at place `link` of lane `linkLane`.
 */
export interface Spans {
  start: number[];
  length: number[];
  kind: number[];
  kinds: Kind[];
  value?: number[];
  count?: number[];
  busy?: number[];
  holds?: number[];
  linkLane?: number[];
  link?: number[];
}

export interface Scale {
  full: number;
  unit: string;
}

/** Only a track's first lane has a title, and only a lane of readings a scale. */
export interface Lane {
  title: string;
  summary: Spans;
  kernels: string[];
  scale?: Scale;
}

export interface Colour {
  label: string;
  fill: string;
  ink: string;
}

export interface LanesData {
  kind: "lanes";
  unit: "ns" | "cycles" | "share";
  length: number;
  lanes: Lane[];
  colours: Colour[];
  legend: boolean;
  narrows: boolean;
  notes: string[];
}

export interface SectionData {
  name: string;
  title: string;
  notes: string[];
  warnings: string[];
  collapsed: boolean;
  chart: Spec | null;
  tables: Grid[];
  live: SourceData | LanesData | null;
}

/** Each of `names` is a kernel's label and its full name. There are `kernels` in all. */
export interface Result {
  headline: string[];
  facts: string[];
  warnings: string[];
  notes: string[];
  simulated: boolean;
  names: [string, string][];
  kernels: number;
  breakdown: BreakdownData | null;
  sections: SectionData[];
}
