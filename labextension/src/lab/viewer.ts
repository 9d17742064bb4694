/** Opens a .rocnb file from the file browser. A kernel of its own reads it, and then ends. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import {
  ABCWidgetFactory,
  type DocumentRegistry,
  DocumentWidget,
  TextModelFactory,
} from "@jupyterlab/docregistry";
import { KernelMessage, type ServiceManager } from "@jupyterlab/services";
import type { LabIcon } from "@jupyterlab/ui-components";
import { messageOf } from "../result/dom";
import { MIME_TYPE, type Packed } from "../result/payload";
import { ResultWidget } from "./output";

const NAME = "rocnb";
export const VIEWER = "rocnb profile";

/** The browser never downloads the file, and so must never save over it. */
class UnreadFile extends TextModelFactory {
  override get name(): string {
    return NAME;
  }

  override get fileFormat(): null {
    return null;
  }

  override createNew(
    ...options: Parameters<TextModelFactory["createNew"]>
  ): DocumentRegistry.ICodeModel {
    const model = super.createNew(...options);
    model.readOnly = true;
    return model;
  }
}

class ViewerFactory extends ABCWidgetFactory<DocumentWidget<ResultWidget>> {
  constructor(private readonly services: ServiceManager.IManager) {
    super({ name: VIEWER, modelName: NAME, fileTypes: [NAME], defaultFor: [NAME], readOnly: true });
  }

  protected createNewWidget(context: DocumentRegistry.Context): DocumentWidget<ResultWidget> {
    const content = new ResultWidget();
    content.addClass("rocnb-tab");
    let readings = 0;
    const show = async () => {
      const reading = ++readings;
      const isWanted = () => reading === readings && !content.isDisposed;
      if (!isWanted()) return;
      content.say("Starting a kernel and reading the profile…", "rocnb-note");
      try {
        const packed = await read(this.services, context.localPath);
        if (isWanted()) await content.draw(packed);
      } catch (error) {
        if (isWanted()) content.say(messageOf(error), "rocnb-warning");
      }
    };
    // JupyterLab saves and copies any file that is writable on disk, whatever its model says.
    const revert = context.revert.bind(context);
    Object.assign(context, {
      save: () => Promise.resolve(),
      createCheckpoint: () => Promise.resolve({ id: "", last_modified: "" }),
      revert: () => revert().then(() => void show()),
    });
    void show();
    return new DocumentWidget({ content, context });
  }
}

async function read(services: ServiceManager.IManager, path: string): Promise<Packed> {
  // A session's kernel starts in the folder of its path.
  const name = path.slice(path.lastIndexOf("/") + 1);
  const session = await services.sessions.startNew({
    path: `${path}-${Math.random().toString(36).slice(2)}`,
    type: NAME,
    name,
  });
  try {
    // A JSON string is a Python string too.
    const result = `rocnb.open(${JSON.stringify(`./${name}`)}).view.whole`;
    const code = `import rocnb\ndisplay({"${MIME_TYPE}": ${result}}, raw=True)`;
    const future = session.kernel?.requestExecute({ code });
    if (!future) throw new Error("No kernel started. Open the file with `rocnb.open` instead.");
    let packed: Packed | undefined;
    future.onIOPub = (message) => {
      if (!KernelMessage.isDisplayDataMsg(message)) return;
      packed ??= message.content.data[MIME_TYPE] as unknown as Packed | undefined;
    };
    const { content } = await future.done;
    if (packed) return packed;
    const cause = content.status === "error" ? content.evalue : "It gave no result.";
    throw new Error(`The default kernel could not show ${name}. ${cause}`);
  } finally {
    await session.shutdown();
  }
}

export function addViewer(app: JupyterFrontEnd, icon: LabIcon): ViewerFactory {
  const factory = new ViewerFactory(app.serviceManager);
  app.docRegistry.addFileType({
    name: NAME,
    displayName: VIEWER,
    extensions: [".rocnb"],
    mimeTypes: ["application/zip"],
    fileFormat: "base64",
    icon,
  });
  app.docRegistry.addModelFactory(new UnreadFile());
  app.docRegistry.addWidgetFactory(factory);
  factory.widgetCreated.connect((_, widget) => {
    widget.title.icon = icon;
  });
  return factory;
}
