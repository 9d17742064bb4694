/** A kernel can empty its line of progress, but only the front end can take the output away. */
import { MIME_TYPE } from "../result/payload";

interface Output {
  output_type: string;
  data?: unknown;
}

/**
 * The places of the emptied lines, the last first. JupyterLab finds a display that is updated by its
 * place, so a line stays if another's display is below it.
 */
export function emptiedLines(outputs: Output[]): number[] {
  const places = [];
  for (const [at, { output_type, data }] of [...outputs.entries()].reverse()) {
    const forms = Object.keys(data ?? {});
    if (output_type !== "display_data" || forms.includes(MIME_TYPE)) continue;
    if (forms.length > 0) break;
    places.push(at);
  }
  return places;
}
