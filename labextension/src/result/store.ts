import type { Place } from "./payload";

/** Nanoseconds from the start of the run. It excludes its end. */
export type Window = [start: number, end: number];

/** `operator` and `module` are rows of those tables. */
export interface Selection {
  kernel: string | null;
  line: Place | null;
  offset: number | null;
  window: Window | null;
  operator: number | null;
  module: number | null;
}

export const NOTHING: Selection = {
  kernel: null,
  line: null,
  offset: null,
  window: null,
  operator: null,
  module: null,
};
export const EVERY_KEY = Object.keys(NOTHING) as (keyof Selection)[];

/** The selection that all views of one result share. */
export class Store {
  selection = NOTHING;
  private readonly watchers: { keys: (keyof Selection)[]; react: () => void }[] = [];

  /** `around` runs the views' reactions to one change. */
  constructor(private readonly around = (redraw: () => void) => redraw()) {}

  watch(keys: (keyof Selection)[], react: () => void): void {
    this.watchers.push({ keys, react });
  }

  update(change: Partial<Selection>): void {
    const before = this.selection;
    const after = (this.selection = { ...before, ...change });
    const changed = (key: keyof Selection) =>
      JSON.stringify(before[key]) !== JSON.stringify(after[key]);
    this.around(() => {
      for (const { keys, react } of this.watchers) if (keys.some(changed)) react();
    });
  }

  selectKernel(kernel: string | null): void {
    if (kernel !== this.selection.kernel) this.update({ kernel, line: null, offset: null });
  }

  /** A second click on the selected kernel lets go of it. */
  toggleKernel(kernel: string): void {
    this.selectKernel(kernel === this.selection.kernel ? null : kernel);
  }
}
