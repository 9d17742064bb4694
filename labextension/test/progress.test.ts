import assert from "node:assert/strict";
import { test } from "node:test";
import { emptiedLines } from "../src/lab/progress";
import { MIME_TYPE } from "../src/result/payload";

const display = (data: object) => ({ output_type: "display_data", data });
const [line, printed] = [display({}), { output_type: "stream" }];

void test("emptied lines of progress go, the last first", () => {
  assert.deepEqual(emptiedLines([line, printed, line, display({ [MIME_TYPE]: {} })]), [2, 0]);
});

void test("another's display keeps its place", () => {
  assert.deepEqual(emptiedLines([line, display({ "text/plain": "50%" }), line]), [2]);
});

void test("a result keeps its place until its pictures have come", () => {
  const pending = { ...display({ [MIME_TYPE]: {} }), metadata: { [MIME_TYPE]: { pending: true } } };
  assert.deepEqual(emptiedLines([line, pending, line]), [2]);
});
