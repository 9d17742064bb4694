/** The result outside JupyterLab. Python puts vega.js before this script. */
import { type Host, mount as mountResult } from "../result";
import type { Engine } from "../result/context";
import type { Packed } from "../result/payload";

declare const rocnbEngine: Engine;

/** Draws the result in place of the target's content, and returns a function that releases it. */
export function mount(target: HTMLElement, packed: Packed, link?: Host["link"]): () => void {
  const life = new AbortController();
  const loadEngine = () => Promise.resolve(rocnbEngine);
  void mountResult(target, packed, { loadEngine, link, disposed: life.signal });
  return () => life.abort();
}
