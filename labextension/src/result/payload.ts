// scripts/payload.py writes this from rocnb/views/model/messages.py. Do not edit.

export const MIME_TYPE = "application/vnd.rocnb.result+json";
export const VERSION = 1;

export type Spec = Record<string, unknown>;

export interface Packed {
  version: number;
  deflated: string;
  address?: string;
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
}

export interface Grid {
  caption: string;
  columns: Heading[];
  rows: Row[];
  total: number;
  shown: number;
  followsKernel: boolean;
}

/** Parallel arrays: what began in each `step` of time, for each row of the kernel table. */
export interface Windows {
  step: number;
  start: number[];
  row: number[];
  calls: number[];
  total: number[];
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

export interface Listing {
  kernel: string;
  samples: number;
  unit: string;
  lines: SourceLine[];
  instructions: Instruction[];
  notes: string[];
}

export interface KernelData {
  kind: "kernels";
  windows: Windows | null;
}

export interface SourceData {
  kind: "source";
  listings: Listing[];
  absent: string;
}

export interface TimelineData {
  kind: "timeline";
  chart: Spec;
  length: number;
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
  live: KernelData | SourceData | TimelineData | null;
}

/** Each of `names` is a kernel's label and its full name. */
export interface Result {
  headline: string[];
  facts: string[];
  warnings: string[];
  notes: string[];
  simulated: boolean;
  names: [string, string][];
  sections: SectionData[];
}
