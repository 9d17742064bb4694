import assert from "node:assert/strict";
import { test } from "node:test";
import { count, duration, number, percent, span } from "../src/result/formats";
import formatted from "./formatted.json";

void test("figures are worded as Python words them", () => {
  const formats = { count, duration, number, percent };
  for (const [name, amount, text] of formatted as [keyof typeof formats, number, string][]) {
    assert.equal(formats[name](amount), text, `${name}(${amount})`);
  }
});

void test("the edges of a window are told apart however late it lies", () => {
  assert.equal(span([12_000_000_100, 12_000_000_900]), "12.000000100 s to 12.000000900 s");
  assert.equal(span([0, 2_500_000]), "0.00 ms to 2.50 ms");
});
