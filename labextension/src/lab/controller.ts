/** What the sidebar and the commands do, always to the active notebook. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Dialog, MainAreaWidget, showDialog } from "@jupyterlab/apputils";
import { type INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import type { Kernel } from "@jupyterlab/services";
import type { LabIcon } from "@jupyterlab/ui-components";
import { Signal } from "@lumino/signaling";
import { messageOf } from "../result/dom";
import type { Packed } from "../result/payload";
import { askWhereToExport } from "./export";
import { Link, type Options, type Run } from "./link";
import { ResultWidget } from "./output";

/** With no subshell, the kernel would hear of a recording only once the cell had ended. */
export const NEEDS_SUBSHELLS =
  "Recording a running cell needs JupyterLab 4.4 and ipykernel 7, or later.";

export class Controller {
  readonly changed = new Signal<this, void>(this);
  readonly options: Options = { block: [], regions: "", sample: false };
  /** The outcome of the last action. */
  message: { text: string; failed: boolean } | null = null;
  private readonly links = new WeakMap<Kernel.IKernelConnection, Link>();
  private visible = false;

  constructor(
    private readonly shell: JupyterFrontEnd.IShell,
    private readonly notebooks: INotebookTracker,
    private readonly icon: LabIcon,
  ) {
    notebooks.currentChanged.connect(() => {
      this.message = null;
      this.follow();
    });
    notebooks.widgetAdded.connect((_, { sessionContext }) => {
      sessionContext.kernelChanged.connect(() => this.follow());
    });
  }

  get notebook(): NotebookPanel | null {
    return this.notebooks.currentWidget;
  }

  get link(): Link | undefined {
    const kernel = this.notebook?.sessionContext.session?.kernel;
    if (!kernel) return undefined;
    if (!this.links.has(kernel)) {
      const link: Link = new Link(kernel, () => this.visible && this.link === link);
      link.changed.connect(() => this.changed.emit());
      this.links.set(kernel, link);
    }
    return this.links.get(kernel);
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.follow();
  }

  load(): Promise<void> {
    return this.attempt(load);
  }

  checkDevice(): Promise<void> {
    return this.attempt(async (link) => {
      link.device = await link.ask("device");
    });
  }

  profileCell(): Promise<void> {
    return this.attempt(async (link, { content, sessionContext }) => {
      const cell = content.activeCell;
      const code = cell?.model.sharedModel.getSource().trim();
      if (cell?.model.type !== "code" || !code) throw new Error("Select a cell that has code.");
      const run = () => NotebookActions.runCells(content, [cell], sessionContext);
      if (/^%%?rocprof\b/m.test(code)) {
        this.message = { text: "This cell has its own `rocprof` options.", failed: false };
        await run();
        return;
      }
      await link.refresh();
      if (!link.state) await load(link);
      await link.ask("profile_next", { options: this.options, cell_id: cell.model.id });
      await run();
      await link.ask("cancel_next");
    });
  }

  start(): Promise<void> {
    return this.attempt(async (link) => {
      await link.kernel.info;
      if (!link.kernel.supportsSubshells) throw new Error(NEEDS_SUBSHELLS);
      await link.ask("start", { options: this.options });
    }, "Starting…");
  }

  stop(): Promise<void> {
    return this.attempt(async (link) => {
      const number = await link.ask("stop");
      this.openTab(`Run ${number}`, await link.ask("show", { number }));
    }, "Waiting for the GPU…");
  }

  show({ number, name }: Run): Promise<void> {
    return this.attempt(async (link) => {
      this.openTab(name ?? `Run ${number}`, await link.ask("show", { number }));
    }, "Opening…");
  }

  togglePin({ number, pinned }: Run): Promise<void> {
    return this.attempt((link) => link.ask("pin", { number: pinned ? null : number }));
  }

  remove({ number }: Run): Promise<void> {
    return this.attempt((link) => link.ask("remove", { number }));
  }

  compare({ number, name }: Run): Promise<void> {
    return this.attempt(async (link) => {
      const title = `${name ?? `Run ${number}`} against the baseline`;
      this.openTab(title, await link.ask("compare", { number }));
    }, "Comparing…");
  }

  async export({ number, name }: Run): Promise<void> {
    const where = await askWhereToExport(name ?? `run-${number}`);
    if (!where) return;
    await this.attempt(async (link) => {
      let written = await link.ask("export", { number, ...where, replace: false });
      if (written === null) {
        const { button } = await showDialog({
          title: `Replace ${where.path}?`,
          buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: "Replace" })],
        });
        if (button.accept) written = await link.ask("export", { number, ...where, replace: true });
      }
      if (written !== null) this.message = { text: written.join(" "), failed: false };
    }, "Exporting…");
  }

  jumpTo({ cellId }: Run): Promise<void> {
    return this.attempt(async (_, panel) => {
      const index = panel.content.widgets.findIndex((cell) => cell.model.id === cellId);
      if (index < 0) throw new Error("That cell is no longer in this notebook.");
      this.shell.activateById(panel.id);
      panel.content.activeCellIndex = index;
      await panel.content.scrollToItem(index, "start");
    });
  }

  private follow(): void {
    if (this.visible) void this.link?.refresh();
    this.changed.emit();
  }

  private async attempt(
    action: (link: Link, notebook: NotebookPanel) => Promise<unknown>,
    progress?: string,
  ): Promise<void> {
    const { link, notebook } = this;
    const waiting = progress ? { text: progress, failed: false } : null;
    this.message = waiting;
    this.changed.emit();
    try {
      if (!link || !notebook) throw new Error("Open a notebook and start its kernel.");
      await action(link, notebook);
      if (this.message === waiting) this.message = null;
    } catch (error) {
      this.message = { text: messageOf(error), failed: true };
    }
    this.changed.emit();
    await link?.refresh();
  }

  private openTab(label: string, packed: Packed): void {
    const content = new ResultWidget();
    content.addClass("rocnb-tab");
    void content.draw(packed);
    const tab = new MainAreaWidget({ content });
    Object.assign(tab.title, { label, icon: this.icon });
    this.shell.add(tab, "main");
  }
}

async function load({ kernel }: Link): Promise<void> {
  const request = { code: "%load_ext rocnb", store_history: false, stop_on_error: false };
  const { content } = await kernel.requestExecute(request).done;
  if (content.status === "error") {
    throw new Error(`rocnb did not load: ${content.evalue}. Is it installed for this kernel?`);
  }
}
