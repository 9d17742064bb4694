import assert from "node:assert/strict";
import { test } from "node:test";
import { Axis } from "../src/result/lanes/axis";
import { Loader } from "../src/result/lanes/loader";
import { LaneSpans } from "../src/result/lanes/spans";
import { PIECE_SPANS, type Spans } from "../src/result/payload";
import type { Pieces } from "../src/result/pieces";

// Spans of 6 ns, one every 10 ns, in three pieces. Only the one at RARE is of the kernel "rare".
const [RARE, PIECE_NS] = [PIECE_SPANS + 5, 10 * PIECE_SPANS];
const KINDS = ["common", "rare"].map((name) => ({ name, kernel: name, colour: 0 }));

function lane(): LaneSpans {
  const each = <T>(value: T) => [value, value, value];
  const summary: Spans = {
    start: [0, PIECE_NS, PIECE_NS],
    length: each(PIECE_NS - 4),
    kind: each(0),
    kinds: KINDS,
    count: each(PIECE_SPANS),
    busy: each(6 * PIECE_SPANS),
    holds: [1, 3, 1],
  };
  return new LaneSpans({ title: "", summary, kernels: ["common", "rare"] });
}

function piece(number: number): Spans {
  const indices = Array.from({ length: PIECE_SPANS }, (_, at) => number * PIECE_SPANS + at);
  return {
    start: indices.map((index, at) => (at ? 10 : 10 * index)),
    length: indices.map(() => 6),
    kind: indices.map((index) => Number(index === RARE)),
    kinds: KINDS,
  };
}

void test("marks are bounded by pixels, and hold every span once", () => {
  const spans = lane();
  spans.setPiece(1, piece(1));
  const marks = spans.marks(0, 3 * PIECE_NS, 300);
  assert.ok(marks.length > 90 && marks.length < 110, String(marks.length));
  const sum = (key: "count" | "busy") => marks.reduce((all, mark) => all + mark[key], 0);
  assert.deepEqual([sum("count"), sum("busy")], [3 * PIECE_SPANS, 18 * PIECE_SPANS]);
});

void test("the selected kernel is lit wherever it ran, in a block and in a pixel", () => {
  const spans = lane();
  const lit = () => spans.marks(0, 3 * PIECE_NS, 300, "rare").filter((mark) => mark.lit);
  assert.deepEqual(
    lit().map(({ index }) => index),
    [PIECE_SPANS],
  );
  spans.setPiece(1, piece(1));
  const [mark, ...others] = lit();
  assert.ok(mark && mark.index <= RARE && RARE < mark.index + mark.count && mark.count < 200);
  assert.equal(others.length, 0);
});

void test("a span is found at any point of it, and nothing in a gap", () => {
  const spans = lane();
  spans.setPiece(1, piece(1));
  const at = (time: number) =>
    spans.near(10 * RARE + time, 0.1, 10 * RARE - 50, 10 * RARE + 50, 900);
  assert.deepEqual([at(0)?.index, at(3)?.index, at(6)?.index, at(8)], [RARE, RARE, RARE, null]);
});

void test("pieces come nearest first, and a summary with no kernel says so", async () => {
  for (const answers of [true, false]) {
    const asked: string[] = [];
    const get = (name: string) => {
      asked.push(name);
      return Promise.resolve(answers ? piece(Number(name.at(-1))) : null);
    };
    const want = () => loader.want([0], 0.9 * PIECE_NS, 2.5 * PIECE_NS, true);
    const loader = new Loader("timeline", [lane()], { get } as Pick<Pieces, "get">, want);
    want();
    await new Promise((resolve) => setTimeout(resolve));
    const order = (answers ? [1, 2, 0] : [1]).map((number) => `timeline/0/${number}`);
    assert.deepEqual([asked, loader.state], [order, answers ? "whole" : "unanswered"]);
  }
});

void test("the time under the pointer stays there, down to the closest zoom", () => {
  const axis = new Axis({ unit: "ns", length: 1e10 });
  for (let turn = 0; turn < 60; turn++) axis.zoom(0.5, 3e9);
  assert.equal(axis.length.toFixed(3), "20.000");
  assert.equal(((3e9 - axis.from) / axis.length).toFixed(3), "0.300");
  const labels = axis.ticks(5).map(([, label]) => label);
  assert.ok(labels.includes("3.000000000 s") && new Set(labels).size === labels.length);
});
