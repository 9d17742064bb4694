/** Sums the linked tables again, over the launches that the rest of the selection leaves. */
import { count, duration, percent, span } from "../formats";
import {
  type BreakdownData,
  type Cell,
  type Grid,
  type LaunchList,
  type Linked,
  type Result,
  type Row,
} from "../payload";
import { accumulate, type Pieces } from "../pieces";
import type { Store, Window } from "../store";

/** A row, with its place in the table as it was sent. */
export type Listed = Row & { index: number };

interface Sum {
  calls: number;
  total: number;
}

interface Narrowed {
  rows: Listed[];
  caption: string;
}

export class Narrowing {
  private readonly grids: Grid[];
  private readonly breakdown: BreakdownData | null;
  /** By step. Null while one is asked for, or if it cannot be had. */
  private readonly launches = new Map<number, LaunchList | null>();
  private readonly watchers: (() => void)[] = [];

  constructor(
    { sections, breakdown }: Pick<Result, "sections" | "breakdown">,
    private readonly store: Store,
    private readonly pieces: Pick<Pieces, "get">,
  ) {
    this.grids = sections.flatMap(({ tables }) => tables.filter(({ linked }) => linked));
    this.breakdown = breakdown;
    if (breakdown?.stored) this.launches.set(0, breakdown.stored);
  }

  watch(react: () => void): void {
    this.watchers.push(react);
    this.store.watch(["window", "operator", "module"], react);
  }

  /** Null where nothing narrows this table. */
  narrow(grid: Grid): Narrowed | null {
    const { linked } = grid;
    const filters = this.grids.flatMap((other) =>
      other.linked?.selects === linked?.selects ? [] : this.filter(other),
    );
    const wanted = this.store.selection.window;
    if (!linked || !this.breakdown || (!wanted && filters.length === 0)) return null;
    const { groups, window } = this.sums(this.breakdown, wanted ?? [-Infinity, Infinity]);
    const [sums, whole] = [new Map<number, Sum>(), { calls: 0, total: 0 }];
    let unlisted = 0;
    for (const [group, { calls, total }] of groups) {
      if (!filters.every(({ holds }) => holds(group))) continue;
      whole.total += total;
      const rows = rowsOf(linked, group);
      if (!rows.some((row) => row < grid.rows.length)) unlisted += calls;
      for (const row of rows) add(sums, row, calls, total);
    }
    const of = filters.map(({ name }) => `\`${name}\``).join(" and ");
    const caption = [
      "Only launches",
      of && ` of ${of}`,
      wanted && ` that began from ${span(window)}`,
      unlisted > 0 && `, of which ${count(unlisted)} have no row here`,
    ];
    return { rows: summed(grid, sums, whole.total), caption: caption.filter(Boolean).join("") };
  }

  private filter({ linked, rows }: Grid): { name: string; holds: (group: number) => boolean }[] {
    if (!linked) return [];
    const chosen = this.store.selection[linked.selects];
    const index = typeof chosen === "string" ? rows.findIndex((r) => r.kernel === chosen) : chosen;
    if (index === null || index < 0 || index >= linked.listed) return [];
    const name = rows[index]?.cells[0]?.text.trim() ?? `the selected ${linked.selects}`;
    return [{ name, holds: (group) => rowsOf(linked, group).includes(index) }];
  }

  /** A step that the window cuts counts whole until its launches arrive, and widens the window. */
  private sums(data: BreakdownData, [from, to]: Window) {
    const groups = new Map<number, Sum>();
    const window: Window = [from, to];
    const whole = data.first.map((first, step) => {
      const last = data.last[step] ?? first;
      if (last < from || first >= to) return false;
      if (first >= from && last < to) return true;
      const launches = this.launchesOf(step);
      if (!launches) {
        window[0] = Math.min(window[0], first);
        window[1] = Math.max(window[1], last + 1);
        return true;
      }
      accumulate(launches.start).forEach((start, at) => {
        if (start < from || start >= to) return;
        add(groups, launches.group[at] ?? 0, 1, launches.time[at] ?? 0);
      });
      return false;
    });
    data.step.forEach((step, at) => {
      if (whole[step]) add(groups, data.group[at] ?? 0, data.calls[at] ?? 0, data.total[at] ?? 0);
    });
    return { groups, window };
  }

  private launchesOf(step: number): LaunchList | null {
    if (!this.launches.has(step)) {
      this.launches.set(step, null);
      void this.pieces.get<LaunchList>(`launches/${step}`).then((launches) => {
        this.launches.set(step, launches);
        if (launches) for (const react of this.watchers) react();
      });
    }
    return this.launches.get(step) ?? null;
  }
}

function add(sums: Map<number, Sum>, key: number, calls: number, total: number): void {
  const sum = sums.get(key) ?? { calls: 0, total: 0 };
  sum.calls += calls;
  sum.total += total;
  sums.set(key, sum);
}

/** A group's own row, and in a tree the rows above it. */
function rowsOf({ rows, parents }: Linked, group: number): number[] {
  const found = [];
  for (let row = rows[group] ?? -1; row >= 0; row = parents[row] ?? -1) found.push(row);
  return found;
}

function summed(grid: Grid, sums: Map<number, Sum>, whole: number): Listed[] {
  const isTree = Boolean(grid.linked?.parents.length);
  const ranked = [...sums].sort(([i, a], [j, b]) => (isTree ? i - j : b.total - a.total));
  const largest = Math.max(1, ...ranked.map(([, { total }]) => total));
  return ranked.flatMap(([index, { calls, total }]) => {
    const row = grid.rows[index];
    if (!row) return [];
    const changed = {
      share: { text: percent((100 * total) / (whole || 1)), value: total },
      time: { text: duration(total), value: total },
      launches: { text: count(calls), value: calls },
      mean: { text: duration(total / calls), value: total / calls },
      blank: { text: "" },
    };
    const cells = row.cells.map((cell, at): Cell => {
      const kind = grid.columns[at]?.narrowed;
      if (!kind) return cell;
      const barred = cell.bar !== undefined && (kind === "share" || kind === "time");
      return barred ? { ...changed[kind], bar: total / largest } : changed[kind];
    });
    return [{ ...row, cells, index }];
  });
}
