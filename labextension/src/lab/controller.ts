/** What the sidebar and the commands do, always to the active notebook. */
import type { ILayoutRestorer, JupyterFrontEnd } from "@jupyterlab/application";
import { Dialog, showDialog } from "@jupyterlab/apputils";
import { type INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import type { Kernel } from "@jupyterlab/services";
import type { LabIcon } from "@jupyterlab/ui-components";
import { Signal } from "@lumino/signaling";
import { messageOf } from "../result/dom";
import { askWhereToExport } from "./export";
import { Link, type Options, type Run } from "./link";
import { Tabs } from "./tabs";

/** With no subshell, the kernel would hear of a recording only once the cell had ended. */
export const NEEDS_SUBSHELLS =
  "Recording a running cell needs JupyterLab 4.4 and ipykernel 7, or later.";

export class Controller {
  readonly changed = new Signal<this, void>(this);
  readonly options: Options = { block: [], regions: "", sample: false };
  /** The outcome of the last action, or what it is `waiting` for. */
  message: { text: string; failed: boolean; waiting?: boolean } | null = null;
  private readonly links = new WeakMap<Kernel.IKernelConnection, Link>();
  private readonly tabs: Tabs;
  private visible = false;

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly notebooks: INotebookTracker,
    icon: LabIcon,
    restorer: ILayoutRestorer | null,
  ) {
    this.tabs = new Tabs(app, notebooks, icon, (kernel) => this.linkTo(kernel), restorer);
    notebooks.currentChanged.connect(() => {
      this.message = null;
      this.follow();
    });
    notebooks.activeCellChanged.connect(() => this.dismiss());
    notebooks.widgetAdded.connect((_, { sessionContext }) => {
      sessionContext.kernelChanged.connect(() => {
        this.dismiss();
        this.follow();
      });
    });
  }

  get notebook(): NotebookPanel | null {
    return this.notebooks.currentWidget;
  }

  get link(): Link | undefined {
    const kernel = this.notebook?.sessionContext.session?.kernel;
    return kernel ? this.linkTo(kernel) : undefined;
  }

  dismiss(): void {
    if (!this.message || this.message.waiting) return;
    this.message = null;
    this.changed.emit();
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.follow();
  }

  load(): Promise<void> {
    return this.attempt((link) => link.load());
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
      const own = /^%%?rocprof\b/m.test(code);
      const run = () => NotebookActions.runCells(content, [cell], sessionContext);
      const say = (text: string) => (this.message = { text, failed: false });
      if (!(await link.profile(cell.model.id, own ? null : this.options, run))) {
        say("The profile was cancelled, with the other queued cells.");
      } else if (own) say("This cell has its own `rocprof` options.");
    });
  }

  start(): Promise<void> {
    return this.attempt(async (link) => {
      if (!(await link.canInterject())) throw new Error(NEEDS_SUBSHELLS);
      await link.ask("start", { options: this.options });
    }, "Starting…");
  }

  stop(): Promise<void> {
    return this.attempt(async (link, notebook) => {
      await this.openTab(link, notebook, { number: await link.ask("stop"), name: null });
    }, "Waiting for the GPU… An interrupt ends the wait, and keeps what was recorded.");
  }

  show(run: Run): Promise<void> {
    return this.attempt((link, notebook) => this.openTab(link, notebook, run));
  }

  togglePin({ number, pinned }: Run): Promise<void> {
    return this.attempt((link) => link.ask("pin", { number: pinned ? null : number }));
  }

  remove({ number }: Run): Promise<void> {
    return this.attempt((link) => link.ask("remove", { number }));
  }

  compare(run: Run): Promise<void> {
    return this.attempt((link, notebook) => {
      const baseline = link.state?.runs.find(({ pinned }) => pinned);
      if (!baseline) throw new Error("No run is pinned. Pin one as the baseline first.");
      return this.openTab(link, notebook, run, baseline);
    });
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
      this.app.shell.activateById(panel.id);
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
    const waiting = progress ? { text: progress, failed: false, waiting: true } : null;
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

  private linkTo(kernel: Kernel.IKernelConnection): Link {
    const known = this.links.get(kernel);
    if (known) return known;
    const link: Link = new Link(kernel, () => this.visible && this.link === link);
    link.changed.connect(() => this.changed.emit());
    link.movedOn.connect(() => {
      if (this.link === link) this.dismiss();
    });
    this.links.set(kernel, link);
    return link;
  }

  private async openTab(link: Link, notebook: NotebookPanel, run: Named, baseline?: Run) {
    const { series } = link.state ?? (await link.ask("state"));
    const title = baseline ? `${titleOf(run)} against ${titleOf(baseline)}` : titleOf(run);
    this.tabs.open({
      label: `${title} · ${notebook.title.label}`,
      kernel: link.kernel.id,
      series,
      number: run.number,
      against: baseline?.number ?? null,
    });
  }
}

type Named = Pick<Run, "name" | "number">;

export function titleOf({ name, number }: Named): string {
  return name ?? `Run ${number}`;
}
