import assert from "node:assert/strict";
import { test } from "node:test";
import { columnClasses } from "../src/result/tables/fit";

void test("a table's spare room goes to its names, which have their own line when stacked", () => {
  const columns = ["text", "text", "number", "text"].map((style) => ({ style }));
  assert.deepEqual(columnClasses(columns, [["2.1.9"], ["Wavefront Occupancy"], ["3"], ["%"]]), [
    "rocnb-text rocnb-short",
    "rocnb-text rocnb-own-line",
    "rocnb-number",
    "rocnb-text rocnb-short",
  ]);
});
