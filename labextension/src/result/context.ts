import type * as engine from "./engine";
import type { Store } from "./store";

export type Engine = typeof engine;

/** What each view of a result is given. */
export interface Context {
  store: Store;
  fullNames: Map<string, string>;
  /** Null in a notebook that is not trusted: a chart's specification is close to being code. */
  loadEngine: (() => Promise<Engine>) | null;
  disposed: AbortSignal;
}
