import type { Place } from "./payload";

/** `window` counts nanoseconds from the start of the run, and excludes its end. */
export interface Selection {
  kernel: string | null;
  line: Place | null;
  offset: number | null;
  window: [number, number] | null;
}

/** The selection that all views of one result share. */
export class Store {
  selection: Selection = { kernel: null, line: null, offset: null, window: null };
  private readonly watchers: { keys: (keyof Selection)[]; react: () => void }[] = [];

  watch(keys: (keyof Selection)[], react: () => void): void {
    this.watchers.push({ keys, react });
  }

  update(change: Partial<Selection>): void {
    const before = this.selection;
    this.selection = { ...before, ...change };
    for (const { keys, react } of this.watchers) {
      if (keys.some((key) => before[key] !== this.selection[key])) react();
    }
  }

  /** A second click on the selected kernel lets go of it. */
  toggleKernel(kernel: string): void {
    this.update({
      kernel: kernel === this.selection.kernel ? null : kernel,
      line: null,
      offset: null,
    });
  }
}
