/** Vega, with no way to the network and no generated code. Loaded when a chart is first drawn. */
import { type Loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import type { Spec } from "./payload";

const refuse = () => Promise.reject(new Error("A result's charts load nothing."));
const loader: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

export function createView(spec: Spec, container: HTMLElement, renderer: "svg" | "canvas"): View {
  const compiled = compile(spec as unknown as TopLevelSpec).spec;
  return new View(parse(compiled, undefined, { ast: true }), {
    container,
    renderer,
    loader,
    expr: expressionInterpreter,
    hover: true,
  });
}
