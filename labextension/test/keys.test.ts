import assert from "node:assert/strict";
import { test } from "node:test";
import { isOurs } from "../src/result/keys";

function press(keys: string) {
  const held = keys.split("+");
  const [shiftKey, ctrlKey, metaKey, altKey] = ["Shift", "Ctrl", "Meta", "Alt"].map((name) =>
    held.includes(name),
  ) as [boolean, boolean, boolean, boolean];
  return { key: held.at(-1) ?? "", shiftKey, ctrlKey, metaKey, altKey };
}

void test("JupyterLab keeps its shortcuts, also while the user types a search", () => {
  for (const keys of ["Ctrl+s", "Meta+s", "Shift+Enter", "Ctrl+Enter", "Alt+Enter", "Escape"]) {
    assert.deepEqual([isOurs(press(keys), false), isOurs(press(keys), true)], [false, false], keys);
  }
});

void test("arrows and Enter stay in the result, and letters only while typing", () => {
  for (const keys of ["ArrowDown", "Enter", " ", "Home"]) assert.ok(isOurs(press(keys), false));
  assert.deepEqual([isOurs(press("b"), false), isOurs(press("b"), true)], [false, true]);
});
