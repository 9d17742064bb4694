import { Widget } from "@lumino/widgets";
import { button, type Child, fill, h, paragraphs, prose } from "../result/dom";
import { type Controller, NEEDS_SUBSHELLS, titleOf } from "./controller";
import type { Device, Run, State } from "./link";

const BLOCK_TITLES: Partial<Record<string, string>> = {
  "21": "Stalls and source lines",
  "2": "Speed of light",
  "4": "Roofline",
  "7": "Wavefronts",
  "10": "Instruction mix",
  "11": "Pipelines",
  "12": "LDS",
  "16": "L1 cache",
  "17": "L2 cache",
};

export class Sidebar extends Widget {
  private readonly parts = new Map<string, { shown: string; element: HTMLElement }>();

  constructor(private readonly controller: Controller) {
    super();
    this.id = "rocnb-sidebar";
    this.title.caption = "GPU profiler";
    this.addClass("rocnb");
    this.addClass("rocnb-sidebar");
    controller.changed.connect(() => this.update());
    // By the second click of a double click, another run or action may be under the pointer.
    const once = (event: MouseEvent) => {
      if (event.detail > 1 && (event.target as Element).closest("button")) event.stopPropagation();
    };
    this.node.addEventListener("click", once, { capture: true });
  }

  protected override onAfterShow(): void {
    this.controller.setVisible(true);
  }

  protected override onAfterHide(): void {
    this.controller.setVisible(false);
  }

  protected override onUpdateRequest(): void {
    const { link, notebook, message } = this.controller;
    const [state, device] = [link?.state, link?.device];
    const notice = link?.problem ? { text: link.problem, failed: true } : message;
    const title = notebook?.title.label;
    this.part("notebook", [title], () => [h("h2", {}, "GPU profiler"), note(title ?? "")]);
    this.part("device", [title, Boolean(link), state && true, state === null, device], () => {
      if (!notebook) return [note("Open a notebook to profile it.")];
      if (!link) return [note("This notebook has no kernel.")];
      if (state === undefined) return [note("Waiting for the kernel…")];
      if (state) return this.device(device);
      const why = "rocnb is not loaded in this kernel. Load it before the first GPU call.";
      return [note(why), primary("Load rocnb", () => void this.controller.load())];
    });
    this.part("options", [state?.blocks], () => (state ? this.options(state) : []));
    const subshells = link?.subshells ?? false;
    this.part("actions", [state?.recording, state?.running, subshells], () =>
      state ? this.actions(state, subshells) : [],
    );
    const sent = [...(link?.sent.values() ?? [])];
    this.part("queue", [sent], () => queue(sent));
    const dismissible = message && notice === message && !message.waiting;
    this.part("notice", [notice], () => [
      ...(notice ? paragraphs([notice.text], notice.failed ? "rocnb-warning" : "rocnb-note") : []),
      dismissible && button("Dismiss", () => this.controller.dismiss()),
    ]).role = "status";
    this.part("runs", [state?.runs], () => (state ? this.runs(state) : []));
  }

  /** Redraws a part only when what it shows has changed, and keeps the keyboard's place in it. */
  private part(name: string, shows: unknown[], draw: () => Child[]): HTMLElement {
    const part = this.parts.get(name) ?? {
      shown: "",
      element: this.node.appendChild(h("section", `rocnb-part rocnb-part-${name}`)),
    };
    const shown = JSON.stringify(shows);
    if (shown !== part.shown) {
      const buttons = () => [...part.element.querySelectorAll("button")];
      const focused = buttons().findIndex((one) => one === document.activeElement);
      fill(part.element, ...draw());
      buttons()[focused]?.focus();
    }
    this.parts.set(name, { ...part, shown });
    return part.element;
  }

  private device(device: Device | undefined): Child[] {
    if (!device) return [h("h3", {}, "Device"), note("Checking…")];
    const check = ({ name, status, detail, remedy }: Device["checks"][number]) =>
      h(
        "div",
        status === "ok" ? "rocnb-note" : "rocnb-warning",
        h(
          "p",
          {},
          h("b", {}, status === "ok" ? name : `${name} (${status})`),
          ": ",
          ...prose(detail),
        ),
        remedy && h("p", {}, ...prose(remedy)),
      );
    const passed = device.checks.filter(({ status }) => status === "ok");
    const summary = `${passed.length} of ${device.checks.length} checks pass`;
    return [
      h("h3", {}, "Device"),
      h("p", "rocnb-device", device.device),
      ...device.checks.filter(({ status }) => status !== "ok").map(check),
      h(
        "details",
        {},
        h("summary", "rocnb-note", summary),
        ...passed.map(check),
        button("Check again", () => void this.controller.checkDevice()),
      ),
    ];
  }

  private options({ blocks }: State): Child[] {
    const { options } = this.controller;
    const choice = ([number, alias]: State["blocks"][number]) => {
      const box = h("input", { type: "checkbox", checked: options.block.includes(number) });
      box.onchange = () => {
        options.block = options.block.filter((other) => other !== number);
        if (box.checked) options.block.push(number);
      };
      return h("label", {}, box, BLOCK_TITLES[number] ?? alias, h("span", "rocnb-note", number));
    };
    const regions = h("input", {
      className: "rocnb-input",
      value: options.regions,
      placeholder: "all, or name, name",
      oninput: () => (options.regions = regions.value),
    });
    const stacks = h("input", {
      type: "checkbox",
      checked: options.sample,
      onchange: () => (options.sample = stacks.checked),
    });
    const counters = blocks.filter(([number]) => number !== "21");
    return [
      h("h3", {}, "Collect"),
      ...blocks.filter((block) => !counters.includes(block)).map(choice),
      h("label", {}, stacks, "Host stacks"),
      h(
        "details",
        { open: counters.some(([number]) => options.block.includes(number)) },
        h("summary", {}, "Counter blocks"),
        ...counters.map(choice),
      ),
      h("label", {}, "Regions", regions),
    ];
  }

  private actions({ recording, running }: State, subshells: boolean): Child[] {
    const { controller } = this;
    const profile = primary("Profile selected cell", () => void controller.profileCell());
    profile.disabled = recording;
    const capture = recording
      ? button("Stop recording", () => void controller.stop())
      : button("Record running cell", () => void controller.start());
    capture.disabled = !recording && !(running && subshells);
    capture.classList.toggle("rocnb-recording", recording);
    return [profile, capture, !subshells && note(NEEDS_SUBSHELLS)];
  }

  private runs({ runs, limit }: State): Child[] {
    const baseline = runs.some(({ pinned }) => pinned);
    return [
      h("h3", {}, "Runs"),
      runs.length === 0 && note("None yet. Profile a cell here, or with `%%rocprof`."),
      h("ul", {}, ...runs.map((run) => this.run(run, baseline))),
      runs.length >= limit && note(`Only ${limit} runs stay in memory. Export those to keep.`),
    ];
  }

  private run(run: Run, baseline: boolean): HTMLElement {
    const { controller } = this;
    const compare = button("Compare", () => void controller.compare(run), "With the pinned run");
    compare.disabled = !baseline;
    const cell = `Cell [${run.executionCount ?? " "}]`;
    const open = button(titleOf(run), () => void controller.show(run), "Open");
    const jump = button(cell, () => void controller.jumpTo(run), "Go to the cell");
    const title = "The time without the profiler, as its result estimates it";
    const time = h("span", { className: "rocnb-run-time", title }, run.time);
    open.className = "rocnb-text-button rocnb-run-name";
    jump.className = "rocnb-text-button";
    return h(
      "li",
      "rocnb-run",
      h("div", "rocnb-run-head", open, run.cellId && jump, time),
      run.topKernel && h("p", "rocnb-run-kernel", run.topKernel),
      h(
        "p",
        {},
        run.simulated && h("b", "rocnb-simulated", "SIMULATED"),
        run.pinned && h("b", "rocnb-simulated rocnb-pinned", "BASELINE"),
      ),
      h(
        "div",
        "rocnb-toolbar",
        button(run.pinned ? "Unpin" : "Pin", () => void controller.togglePin(run), "As baseline"),
        !run.pinned && compare,
        button("Export", () => void controller.export(run)),
        button("Remove", () => void controller.remove(run)),
      ),
    );
  }
}

function queue(sent: string[]): Child[] {
  const queued = sent.filter((stage) => stage === "queued").length;
  const cells = queued === 1 ? "1 cell" : `${queued} cells`;
  return [
    sent.includes("running") && note("Profiling…"),
    queued > 0 && note(`${cells} queued for profiling. An interrupt cancels the queue.`),
  ];
}

function note(text: string): HTMLElement {
  return h("p", "rocnb-note", ...prose(text));
}

function primary(label: string, onclick: () => void): HTMLButtonElement {
  const element = button(label, onclick);
  element.classList.add("rocnb-primary");
  return element;
}
