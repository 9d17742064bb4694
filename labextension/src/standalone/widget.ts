/** Each widget carries only this loader. One shared widget holds the bundle. */
import type { Packed } from "../result/payload";
import type * as standalone from "./index";

interface Model {
  get(name: "_result"): Packed;
  get(name: "_front_end" | "source"): string;
  set(name: string, value: unknown): void;
  save_changes(): void;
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

export default {
  async render({ model, el }: { model: Model; el: HTMLElement }): Promise<() => void> {
    const id = model.get("_front_end").replace("IPY_MODEL_", "");
    const holder = await model.widget_manager.get_model(id);
    const { mount } = await (holder.bundle ??= load(holder.get("source")));
    el.style.width = "100%";
    return mount(el, model.get("_result"), (selection) => {
      model.set("_selected", selection);
      model.save_changes();
    });
  },
};
