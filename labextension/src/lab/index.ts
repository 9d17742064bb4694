import { ILayoutRestorer, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, WidgetTracker } from "@jupyterlab/apputils";
import type { IDocumentWidget } from "@jupyterlab/docregistry";
import { INotebookTracker, NotebookActions } from "@jupyterlab/notebook";
import type { ICodeCellModel } from "@jupyterlab/cells";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { LabIcon } from "@jupyterlab/ui-components";
import iconSource from "../../style/icon.svg";
import labStyle from "../../style/lab.css";
import { addResultStyle } from "../result";
import { addStyle } from "../result/dom";
import { Controller } from "./controller";
import { outputFactory } from "./output";
import { removeEmptiedLines } from "./progress";
import { Sidebar } from "./sidebar";
import { addViewer, VIEWER } from "./viewer";

const plugin: JupyterFrontEndPlugin<void> = {
  id: "rocnb:plugin",
  description: "rocnb's results, sidebar and file viewer",
  autoStart: true,
  requires: [IRenderMimeRegistry, INotebookTracker],
  optional: [ICommandPalette, ILayoutRestorer],
  activate(
    app,
    renderers: IRenderMimeRegistry,
    notebooks: INotebookTracker,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) {
    addResultStyle();
    addStyle("rocnb-lab-style", labStyle);
    const icon = new LabIcon({ name: "rocnb:icon", svgstr: iconSource });
    renderers.addFactory(outputFactory(notebooks, renderers));
    NotebookActions.executed.connect((_, { cell: { model } }) => {
      if (model.type === "code") removeEmptiedLines(model as ICodeCellModel);
    });

    const viewers = new WidgetTracker<IDocumentWidget>({ namespace: "rocnb-viewer" });
    addViewer(app, icon).widgetCreated.connect((_, widget) => void viewers.add(widget));
    void restorer?.restore(viewers, {
      command: "docmanager:open",
      args: ({ context }) => ({ path: context.path, factory: VIEWER }),
      name: ({ context }) => context.path,
    });

    const controller = new Controller(app, notebooks, icon, restorer);
    const sidebar = new Sidebar(controller);
    sidebar.title.icon = icon;
    app.shell.add(sidebar, "left", { rank: 450 });
    restorer?.add(sidebar, sidebar.id);

    const reveal = () => app.shell.activateById(sidebar.id);
    const commands = [
      ["show-sidebar", "Show the GPU Profiler", reveal],
      ["profile-cell", "Profile the Selected Cell", () => controller.profileCell()],
      ["start", "Record the Running Cell", () => controller.start()],
      ["stop", "Stop Recording", () => controller.stop()],
    ] as const;
    for (const [name, label, act] of commands) {
      const command = `rocnb:${name}`;
      const execute = async () => {
        await act();
        if (controller.message?.failed) reveal();
      };
      app.commands.addCommand(command, { label, execute });
      palette?.addItem({ command, category: "GPU Profiler" });
    }
    app.contextMenu.addItem({
      command: "rocnb:profile-cell",
      selector: ".jp-Notebook .jp-CodeCell",
    });
  },
};

export default plugin;
