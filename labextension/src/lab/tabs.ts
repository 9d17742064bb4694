/** Runs and comparisons in tabs. Each has one, which a reload fills from the kernel again. */
import type { ILayoutRestorer, JupyterFrontEnd } from "@jupyterlab/application";
import { MainAreaWidget, WidgetTracker } from "@jupyterlab/apputils";
import type { INotebookTracker } from "@jupyterlab/notebook";
import type { Kernel } from "@jupyterlab/services";
import type { LabIcon } from "@jupyterlab/ui-components";
import { messageOf } from "../result/dom";
import type { Link } from "./link";
import { kernelLink, ResultWidget } from "./output";

const COMMAND = "rocnb:open-run";
const GONE = "The kernel that held this run has been restarted or shut down. Profile it again.";

export type Subject = {
  label: string;
  kernel: string;
  series: string;
  number: number;
  /** The baseline's number, for a comparison. */
  against: number | null;
};

class Tab extends MainAreaWidget<ResultWidget> {
  /** For when the notebook is closed and its kernel runs on. */
  connection: Kernel.IKernelConnection | undefined;

  constructor(readonly subject: Subject) {
    super({ content: new ResultWidget() });
    this.id = idOf(subject);
    this.title.label = this.title.caption = subject.label;
    this.content.addClass("rocnb-tab");
    this.disposed.connect(() => this.connection?.dispose());
  }
}

function idOf({ series, number, against }: Subject): string {
  return `rocnb-run-${series}-${number}-${against ?? ""}`;
}

export class Tabs {
  private readonly tracker = new WidgetTracker<Tab>({ namespace: "rocnb-runs" });

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly notebooks: INotebookTracker,
    private readonly icon: LabIcon,
    private readonly linkTo: (kernel: Kernel.IKernelConnection) => Link,
    restorer: ILayoutRestorer | null,
  ) {
    app.commands.addCommand(COMMAND, { execute: (subject) => this.open(subject as Subject) });
    void restorer?.restore(this.tracker, {
      command: COMMAND,
      args: ({ subject }) => subject,
      name: ({ id }) => id,
    });
  }

  open(subject: Subject): void {
    const id = idOf(subject);
    if (!this.tracker.find((tab) => tab.id === id)) {
      const tab = new Tab(subject);
      tab.title.icon = this.icon;
      tab.content.say("Asking the kernel…", "rocnb-note");
      this.app.shell.add(tab, "main");
      void this.tracker.add(tab);
      this.fill(tab).catch((error: unknown) => tab.content.say(messageOf(error), "rocnb-warning"));
    }
    this.app.shell.activateById(id);
  }

  private async fill(tab: Tab): Promise<void> {
    const { number, against, series } = tab.subject;
    await this.app.restored;
    const link = await this.link(tab);
    await link.refresh();
    if (link.state?.series !== series) throw new Error(link.problem || GONE);
    if (against !== null) return tab.content.draw(await link.ask("compare", { number, against }));
    const packed = await link.ask("show", { number });
    // Detail comes through the sidebar's subshell, since the recorded cell may still be running.
    const piece = async (name: string) => {
      const now = await this.link(tab);
      await now.refresh();
      return now.state?.series === series ? now.ask("piece", { number, name }) : null;
    };
    await tab.content.draw(packed, true, {
      ...kernelLink(() => this.kernel(tab), packed),
      piece: (name) => piece(name).catch(() => null),
    });
  }

  private async link(tab: Tab): Promise<Link> {
    const kernel = await this.kernel(tab);
    if (!kernel) throw new Error(GONE);
    return this.linkTo(kernel);
  }

  private async kernel(tab: Tab): Promise<Kernel.IKernelConnection | undefined> {
    const { kernels } = this.app.serviceManager;
    const id = tab.subject.kernel;
    const owner = this.notebooks.find((panel) => panel.sessionContext.session?.kernel?.id === id);
    if (owner) return owner.sessionContext.session?.kernel ?? undefined;
    const model = await kernels.findById(id);
    if (!model || tab.isDisposed) return undefined;
    return (tab.connection ??= kernels.connectTo({ model, handleComms: false }));
  }
}
