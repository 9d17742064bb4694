/** A kernel can empty its line of progress, but only the front end can take the output away. */
import type { ICodeCellModel } from "@jupyterlab/cells";
import { MIME_TYPE } from "../result/payload";

interface Output {
  output_type: string;
  data?: unknown;
  metadata?: unknown;
}

/** A result that the kernel will still update, with its static pictures. */
function isPending({ metadata }: Output): boolean {
  return Boolean(
    (metadata as Record<string, { pending?: boolean } | undefined> | undefined)?.[MIME_TYPE]
      ?.pending,
  );
}

/**
 * The places of the emptied lines, the last first. JupyterLab finds a display that is updated by its
 * place, so a line stays if a display that may be updated is below it.
 */
export function emptiedLines(outputs: Output[]): number[] {
  const places = [];
  for (const [at, output] of [...outputs.entries()].reverse()) {
    const forms = Object.keys(output.data ?? {});
    if (output.output_type !== "display_data") continue;
    if (forms.includes(MIME_TYPE) && !isPending(output)) continue;
    if (forms.length > 0) break;
    places.push(at);
  }
  return places;
}

/** For a cell that has ended. It comes back for the lines above a result that is still pending. */
export function removeEmptiedLines(model: ICodeCellModel): void {
  if (model.isDisposed) return;
  const cell = model.sharedModel;
  for (const at of emptiedLines(cell.getOutputs())) cell.updateOutputs(at, at + 1, []);
  if (!cell.getOutputs().some(isPending)) return;
  const again = () => {
    model.outputs.changed.disconnect(again);
    queueMicrotask(() => removeEmptiedLines(model));
  };
  model.outputs.changed.connect(again);
}
