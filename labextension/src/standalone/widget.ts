/** Each widget carries only this loader. One shared widget holds the bundle. */
import type { KernelLink } from "../result/context";
import type { Packed } from "../result/payload";
import type { Selection } from "../result/store";
import type * as standalone from "./index";

interface Answer {
  piece: string;
  answer: string | null;
}

interface Model {
  get(name: "_result"): Packed;
  get(name: "_selected"): Partial<Selection>;
  get(name: "_front_end" | "source"): string;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(content: object): void;
  on(event: string, listener: (answer: Answer) => void): void;
  off(event: string, listener: (answer: Answer) => void): void;
  widget_manager: { get_model(id: string): Promise<Holder> };
}

interface Holder extends Model {
  bundle?: Promise<typeof standalone>;
}

async function load(source: string): Promise<typeof standalone> {
  const script = new Blob([source, ";export default rocnb"], { type: "text/javascript" });
  const url = URL.createObjectURL(script);
  const module = (await import(url)) as { default: typeof standalone };
  URL.revokeObjectURL(url);
  return module.default;
}

function widgetLink(model: Model): KernelLink {
  return {
    piece: (name) =>
      new Promise((resolve) => {
        const receive = ({ piece, answer }: Answer) => {
          if (piece !== name) return;
          model.off("msg:custom", receive);
          resolve(answer);
        };
        model.on("msg:custom", receive);
        model.send({ piece: name });
      }),
    select(selection) {
      model.set("_selected", selection);
      model.save_changes();
    },
    follow(apply, disposed) {
      const report = () => apply(model.get("_selected"));
      model.on("change:_selected", report);
      disposed.addEventListener("abort", () => model.off("change:_selected", report));
      report();
    },
  };
}

export default {
  async render({ model, el }: { model: Model; el: HTMLElement }): Promise<() => void> {
    // A class and not a style, which the widget's `layout` would overwrite or be overwritten by.
    el.classList.add("rocnb-widget");
    const id = model.get("_front_end").replace("IPY_MODEL_", "");
    const holder = await model.widget_manager.get_model(id);
    const { mount } = await (holder.bundle ??= load(holder.get("source")));
    return mount(el, model.get("_result"), widgetLink(model));
  },
};
