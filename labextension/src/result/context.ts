import type * as engine from "./engine";
import type { Names, Pieces } from "./pieces";
import type { Selection, Store } from "./store";
import type { Narrowing } from "./tables/narrowing";

export type Engine = typeof engine;

/** The way to the Python object behind a result, for as long as that lives. */
export interface KernelLink {
  /** Resolves to null where nothing answers. */
  piece(name: string): Promise<string | null>;
  select(selection: Selection): void;
  /** Reports the selection that Python has now, and each later one. */
  follow(apply: (selection: Partial<Selection>) => void, disposed: AbortSignal): void;
}

/** What each view of a result is given. */
export interface Context {
  store: Store;
  names: Names;
  pieces: Pieces;
  narrowing: Narrowing;
  /** The title of each section, by name. */
  titles: Map<string, string>;
  /** Opens a section, and brings it into view. */
  reveal: (section: string) => void;
  /** Null in a notebook that is not trusted: a chart's specification is close to being code. */
  loadEngine: (() => Promise<Engine>) | null;
  disposed: AbortSignal;
}
