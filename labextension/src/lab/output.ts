import type { INotebookTracker } from "@jupyterlab/notebook";
import type { IRenderMime } from "@jupyterlab/rendermime";
import type { Kernel } from "@jupyterlab/services";
import { Widget } from "@lumino/widgets";
import { type Host, mount } from "../result";
import { MIME_TYPE, type Packed } from "../result/payload";
import { isOpen, send } from "./channel";

const SELECTION_CHANNEL = "rocnb.selection";

/** A result as a Lumino widget. */
export class ResultWidget extends Widget {
  private life = new AbortController();

  draw(packed: Packed, trusted = true, onSelect?: Host["onSelect"]): Promise<void> {
    this.life.abort();
    this.life = new AbortController();
    const loadEngine = trusted ? () => import("../result/engine") : null;
    return mount(this.node, packed, { loadEngine, onSelect, disposed: this.life.signal });
  }

  override dispose(): void {
    this.life.abort();
    super.dispose();
  }
}

class Output extends ResultWidget implements IRenderMime.IRenderer {
  constructor(private readonly notebooks: INotebookTracker) {
    super();
    this.addClass("rocnb-output");
  }

  renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const packed = model.data[MIME_TYPE] as unknown as Packed;
    let unsent: object | null = null;
    return this.draw(packed, model.trusted, (selection) => {
      // While one message waits for a busy kernel, only the newest selection is kept.
      const waiting = unsent !== null;
      unsent = { address: packed.address, selection };
      if (waiting) return;
      const take = () => {
        const message = unsent;
        unsent = null;
        return message;
      };
      tell(this.kernel(), take).catch(take);
    });
  }

  /** A result in a console or a second window belongs to the notebook in use. */
  private kernel(): Kernel.IKernelConnection | null | undefined {
    const around = this.notebooks.find((panel) => panel.node.contains(this.node));
    return (around ?? this.notebooks.currentWidget)?.sessionContext.session?.kernel;
  }
}

async function tell(
  kernel: Kernel.IKernelConnection | null | undefined,
  take: () => object | null,
): Promise<void> {
  const listening = kernel && (await isOpen(kernel, SELECTION_CHANNEL));
  const message = take();
  if (listening && message) await send(kernel, SELECTION_CHANNEL, message);
}

export function outputFactory(notebooks: INotebookTracker): IRenderMime.IRendererFactory {
  return {
    safe: true,
    mimeTypes: [MIME_TYPE],
    // Ahead of widgets and HTML, since this form needs no kernel.
    defaultRank: -20,
    createRenderer: () => new Output(notebooks),
  };
}
