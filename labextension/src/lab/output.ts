import type { INotebookTracker } from "@jupyterlab/notebook";
import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { Widget } from "@lumino/widgets";
import { mount } from "../result";
import type { KernelLink } from "../result/context";
import { fill, h, paragraphs } from "../result/dom";
import { MIME_TYPE, type Packed, VERSION } from "../result/payload";
import type { Selection } from "../result/store";
import { isOpen, send } from "./channel";

const CHANNEL = "rocnb.selection";

type MaybeKernel = Kernel.IKernelConnection | null | undefined;

/** A result as a Lumino widget. */
export class ResultWidget extends Widget {
  private life = new AbortController();

  draw(packed: Packed, trusted = true, link?: KernelLink): Promise<void> {
    this.life.abort();
    this.life = new AbortController();
    const loadEngine = trusted ? () => import("../result/engine") : null;
    return mount(this.node, packed, { loadEngine, link, disposed: this.life.signal });
  }

  /** In place of a result. */
  say(text: string, className: string): void {
    this.life.abort();
    fill(this.node, h("div", "rocnb", h("div", "rocnb-head", ...paragraphs([text], className))));
  }

  override dispose(): void {
    this.life.abort();
    super.dispose();
  }
}

/** Reaches the result's page in a kernel. rocnb/views/render/channel.py answers. */
export function kernelLink(
  findKernel: () => MaybeKernel | Promise<MaybeKernel>,
  { address }: Packed,
): KernelLink {
  let unsent: Selection | null = null;
  // While the user's own selection is on its way, what the kernel reports is older.
  let sending = 0;

  async function ask<Answer>(request: () => object): Promise<Answer | null> {
    const kernel = await findKernel();
    if (!address || !kernel || !(await isOpen(kernel, CHANNEL))) return null;
    const reply = (await send(kernel, CHANNEL, { address, ...request() })) as
      { answer?: Answer } | undefined;
    return reply?.answer ?? null;
  }

  return {
    piece: (piece) => ask<string>(() => ({ piece })),
    select(selection) {
      // While one message waits for a busy kernel, only the newest selection is kept.
      const waiting = unsent !== null;
      unsent = selection;
      if (waiting) return;
      let taken = false;
      sending += 1;
      void ask(() => {
        const request = { selection: unsent };
        [unsent, taken] = [null, true];
        return request;
      })
        .catch(() => null)
        .finally(() => {
          if (!taken) unsent = null;
          sending -= 1;
        });
    },
    follow(apply, disposed) {
      const report = (selection: unknown) => {
        if (selection && sending === 0) apply(selection);
      };
      const hear = (_: unknown, message: KernelMessage.IIOPubMessage) => {
        if (!KernelMessage.isCommMsgMsg(message) || message.content.comm_id !== CHANNEL) return;
        if (message.content.data.address === address) report(message.content.data.selection);
      };
      void Promise.resolve(findKernel()).then((kernel) => {
        kernel?.iopubMessage.connect(hear);
        disposed.addEventListener("abort", () => kernel?.iopubMessage.disconnect(hear));
      });
      ask(() => ({})).then(report, () => null);
    },
  };
}

class Output extends ResultWidget implements IRenderMime.IRenderer {
  private drawn = "";

  constructor(
    private readonly notebooks: INotebookTracker,
    private readonly renderers: IRenderMimeRegistry,
  ) {
    super();
    this.addClass("rocnb-output");
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const packed = model.data[MIME_TYPE] as unknown as Packed;
    // An update that only adds the static form's pictures must not undo what the user has done.
    const [before, now] = [this.drawn, JSON.stringify([packed.address, model.trusted])];
    this.drawn = now;
    if (packed.address && now === before) return;
    if (packed.version !== VERSION && model.data["text/html"]) {
      // Another release's output, which has its static form too.
      const html = this.renderers.createRenderer("text/html");
      this.node.replaceChildren(html.node);
      return html.renderModel(model);
    }
    const link = kernelLink(() => this.kernel(), packed);
    return this.draw(packed, model.trusted, link);
  }

  /** A result in a console or a second window belongs to the notebook in use. */
  private async kernel(): Promise<MaybeKernel> {
    const around = this.notebooks.find((panel) => panel.node.contains(this.node));
    const context = (around ?? this.notebooks.currentWidget)?.sessionContext;
    await context?.ready;
    return context?.session?.kernel;
  }
}

export function outputFactory(
  notebooks: INotebookTracker,
  renderers: IRenderMimeRegistry,
): IRenderMime.IRendererFactory {
  return {
    safe: true,
    mimeTypes: [MIME_TYPE],
    // Ahead of widgets and HTML, since this form needs no kernel.
    defaultRank: -20,
    createRenderer: () => new Output(notebooks, renderers),
  };
}
