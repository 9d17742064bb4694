import assert from "node:assert/strict";
import { test } from "node:test";
import type { Grid, Linked, SectionData } from "../src/result/payload";
import type { Pieces } from "../src/result/pieces";
import { Store } from "../src/result/store";
import { Narrowing } from "../src/result/tables/narrowing";

function table(names: string[], linked: Omit<Linked, "listed">): Grid {
  const columns = ([undefined, "time", "launches", "blank"] as const).map((narrowed) => ({
    key: "",
    label: "",
    style: "",
    help: "",
    narrowed,
  }));
  const rows = names.map((text) => ({ kernel: text, cells: columns.map(() => ({ text })) }));
  const grid = { caption: "", columns, rows, total: 9, shown: 9, followsKernel: false };
  return { ...grid, linked: { ...linked, listed: 9 } };
}

// Three groups: gemm in mlp, gemm in attention, and add in mlp. They start at 0, 10, ... 50.
const kernels = table(["gemm", "add"], { selects: "kernel", rows: [0, 0, 1], parents: [] });
const modules = table(["model", "mlp", "attention"], {
  selects: "module",
  rows: [1, 2, 1],
  parents: [-1, 0, 0],
});
const launches = (first: number) => ({ start: [first, 10, 10], group: [0, 1, 2], time: [5, 7, 1] });

function setUp(answers: boolean) {
  const store = new Store();
  const get = (name: string) =>
    Promise.resolve(answers ? launches(30 * Number(name.at(-1))) : null);
  const breakdown = {
    first: [0, 30],
    last: [20, 50],
    step: [0, 0, 0, 1, 1, 1],
    group: [0, 1, 2, 0, 1, 2],
    calls: [1, 1, 1, 1, 1, 1],
    total: [5, 7, 1, 5, 7, 1],
    stored: null,
  };
  const sections = [{ tables: [kernels, modules] } as SectionData];
  const narrowing = new Narrowing({ sections, breakdown }, store, { get } as Pick<Pieces, "get">);
  const shown = (grid: Grid) =>
    narrowing.narrow(grid)?.rows.map(({ cells }) =>
      cells
        .map(({ text }) => text)
        .join(" ")
        .trim(),
    );
  return { store, narrowing, shown };
}

void test("a selection narrows the other tables, and a tree's rows include their children", () => {
  const { store, shown } = setUp(true);
  store.update({ module: 1 });
  assert.deepEqual(shown(kernels), ["gemm 10 ns 2", "add 2 ns 2"]);
  assert.equal(shown(modules), undefined);
  store.update({ module: 0, kernel: "gemm" });
  assert.deepEqual(shown(kernels), ["gemm 24 ns 4", "add 2 ns 2"]);
  assert.deepEqual(shown(modules), ["model 24 ns 4", "mlp 10 ns 2", "attention 14 ns 2"]);
});

void test("a window is exact with its launches, and says how it was widened without", async () => {
  for (const answers of [true, false]) {
    const { store, narrowing, shown } = setUp(answers);
    store.update({ window: [0, 35] });
    shown(kernels);
    await new Promise((resolve) => setTimeout(resolve));
    assert.equal(shown(kernels)?.[0], answers ? "gemm 17 ns 3" : "gemm 24 ns 4");
    assert.ok(narrowing.narrow(kernels)?.caption.endsWith(answers ? "to 35 ns" : "to 51 ns"));
  }
});
