import type { Context } from "./context";
import { h } from "./dom";
import { count, duration, percent, span } from "./formats";
import type { Cell, Grid, Windows } from "./payload";
import { TableView } from "./table";

/** The kernel table, narrowed to the timeline's window, with the selected kernel's full name. */
export function kernels(grid: Grid, windows: Windows | null, context: Context): HTMLElement[] {
  const { store, fullNames } = context;
  const table = new TableView(grid, context, grid.rows.length > 1);
  const fullName = h("p", "rocnb-full-name");
  store.watch(["window"], () => {
    const { window } = store.selection;
    table.show(window && windows ? narrowed(grid, windows, window) : grid);
  });
  store.watch(["kernel"], () => {
    const label = store.selection.kernel ?? "";
    fullName.textContent = fullNames.get(label) === label ? "" : (fullNames.get(label) ?? "");
  });
  return [table.element, fullName];
}

function narrowed(grid: Grid, windows: Windows, window: [number, number]): Grid {
  const sums = new Map<number, { calls: number; total: number }>();
  windows.start.forEach((start, index) => {
    if (start < window[0] || start >= window[1]) return;
    const row = windows.row[index] ?? 0;
    const sum = sums.get(row) ?? { calls: 0, total: 0 };
    sum.calls += windows.calls[index] ?? 0;
    sum.total += windows.total[index] ?? 0;
    sums.set(row, sum);
  });
  const ranked = [...sums].sort(([, a], [, b]) => b.total - a.total);
  const whole = ranked.reduce((sum, [, { total }]) => sum + total, 0) || 1;
  const largest = ranked[0]?.[1].total || 1;
  const rows = ranked.flatMap(([index, { calls, total }]) => {
    const row = grid.rows[index];
    if (!row) return [];
    const changed: Partial<Record<string, Cell>> = {
      percent: { text: percent((100 * total) / whole), value: total, bar: total / largest },
      total_ns: { text: duration(total), value: total },
      calls: { text: count(calls), value: calls },
      mean_ns: { text: duration(total / calls), value: total / calls },
      max_ns: { text: "N/A" },
    };
    const cells = row.cells.map((cell, at) => changed[grid.columns[at]?.key ?? ""] ?? cell);
    return [{ ...row, cells }];
  });
  const unlisted = sums.get(grid.rows.length);
  const rest = unlisted ? `, and ${count(unlisted.calls)} of kernels that are not listed` : "";
  const caption = `Launches that began from ${span(window)}${rest}`;
  return { ...grid, rows, total: rows.length, caption };
}
