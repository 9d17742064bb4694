/** What rocnb/views/payload.py sends. Kernels go by their short, distinct labels. */

export const MIME_TYPE = "application/vnd.rocnb.result+json";
const VERSION = 1;

export interface Packed {
  version: number;
  deflated: string;
  address?: string;
}

export interface Place {
  file: string;
  line: number;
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
  columns: { key: string; label: string; style: string; help: string }[];
  rows: Row[];
  total: number;
  shown: number;
  followsKernel: boolean;
}

export type Spec = Record<string, unknown>;

/** Parallel arrays: what began in each `step` of time, for each row of the kernel table. */
export interface Windows {
  step: number;
  start: number[];
  row: number[];
  calls: number[];
  total: number[];
}

export interface SourceLine extends Place {
  label: string;
  tokens: [kind: string, text: string][];
  count: number;
  caused: number;
  skipped: number;
}

export interface Instruction {
  offset: number | null;
  text: string;
  line: number | null;
  count: number;
  reason: string | null;
  causes: [instruction: number, count: number][];
  skipped: number;
}

export interface Listing {
  kernel: string;
  samples: number;
  lines: SourceLine[];
  instructions: Instruction[];
  notes: string[];
}

export interface TimelineData {
  kind: "timeline";
  chart: Spec;
  length: number;
  notes: string[];
}

export type Live =
  | { kind: "kernels"; windows: Windows | null }
  | { kind: "source"; listings: Listing[]; absent: string }
  | TimelineData;

export interface Section {
  name: string;
  title: string;
  notes: string[];
  warnings: string[];
  collapsed: boolean;
  chart: Spec | null;
  tables: Grid[];
  live: Live | null;
}

export interface Result {
  headline: string[];
  facts: string[];
  warnings: string[];
  notes: string[];
  simulated: boolean;
  names: [label: string, full: string][];
  sections: Section[];
}

export async function unpack(packed: Packed): Promise<Result> {
  if (packed.version !== VERSION) {
    throw new Error(
      `This result has format ${packed.version}, and this extension reads format ${VERSION}. ` +
        "Install the same version of rocnb for JupyterLab and for the kernel.",
    );
  }
  const bytes = Uint8Array.from(atob(packed.deflated), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).json()) as Result;
}
