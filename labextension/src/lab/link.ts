/** The sidebar's conversation with one kernel. rocnb/notebook/sidebar.py is the other side. */
import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import { messageOf } from "../result/dom";
import type { Packed } from "../result/payload";
import { isOpen, send } from "./channel";
import { hasSubshells, sharedSubshell } from "./subshell";

const CHANNEL = "rocnb.sidebar";
const VERSION = 2;
const LOAD = "import rocnb\n%load_ext rocnb";

export interface Run {
  number: number;
  name: string | null;
  executionCount: number | null;
  cellId: string | null;
  pinned: boolean;
  simulated: boolean;
  time: string;
  topKernel: string | null;
}

export interface State {
  /** Numbers start again with each kernel, so a run is known by this and its number. */
  series: string;
  /** Changes when the device or its set-up does. */
  armed: number;
  runs: Run[];
  limit: number;
  blocks: [number: string, alias: string][];
  recording: boolean;
  running: boolean;
}

export interface Device {
  device: string;
  checks: { name: string; status: string; detail: string; remedy: string | null }[];
}

export interface Options {
  block: string[];
  regions: string;
  sample: boolean;
}

interface Actions {
  state: () => State;
  device: () => Device;
  cancel_next: (_: { cell_id: string }) => null;
  start: (_: { options: Options }) => null;
  stop: () => number;
  show: (_: { number: number }) => Packed;
  piece: (_: { number: number; name: string }) => string | null;
  pin: (_: { number: number | null }) => null;
  remove: (_: { number: number }) => null;
  compare: (_: { number: number; against: number }) => Packed;
  export: (_: {
    number: number;
    path: string;
    format: string;
    replace: boolean;
  }) => string[] | null;
}

interface Answer {
  version: number;
  result?: unknown;
  error?: string;
  /** Whether the state is another now. */
  changed?: boolean;
}

export class Link {
  readonly changed = new Signal<this, void>(this);
  /** The user has run a cell or restarted the kernel, so what was said before is old. */
  readonly movedOn = new Signal<this, void>(this);
  /** Undefined until the kernel has answered, and null while rocnb is not loaded in it. */
  state: State | null | undefined;
  device: Device | undefined;
  problem = "";
  subshells = false;
  /** The cells that the sidebar has sent to be profiled, by id. */
  readonly sent = new Map<string, "queued" | "running">();
  private support: Promise<boolean> | undefined;
  private subshell: Promise<string> | undefined;
  /** Of the kernel's process, which its every message names. */
  private session: string | undefined;
  private life = new AbortController();

  /** The kernel is asked nothing unless `watched` says that the answer would be seen. */
  constructor(
    readonly kernel: Kernel.IKernelConnection,
    private readonly watched: () => boolean,
  ) {
    kernel.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.forget();
    });
    kernel.iopubMessage.connect((_, message) => this.hear(message));
    kernel.anyMessage.connect((_, { msg }) => {
      if (msg.header.msg_type === "execute_request") this.movedOn.emit();
    });
    kernel.disposed.connect(() => this.forget());
  }

  async refresh(): Promise<void> {
    const { signal } = this.life;
    try {
      const urgent = await this.canInterject();
      const loaded = await this.whileAlive(isOpen(this.kernel, CHANNEL, urgent));
      const state = loaded ? await this.ask("state") : null;
      if (signal.aborted) return;
      if (state?.armed !== this.state?.armed) this.device = undefined;
      this.state = state;
      this.problem = "";
      this.changed.emit();
      if (state) this.device ??= await this.ask("device");
    } catch (error) {
      // A restart cancels whatever was under way, and that is no fault.
      if (!signal.aborted) this.problem = messageOf(error);
    }
    this.changed.emit();
  }

  /** Whether the kernel answers while a cell runs. One with no subshells answers between cells. */
  async canInterject(): Promise<boolean> {
    return (this.subshells =
      typeof this.kernel.requestCreateSubshell === "function" && // from JupyterLab 4.4
      (await this.whileAlive((this.support ??= hasSubshells(this.kernel)))));
  }

  async ask<Action extends keyof Actions>(
    action: Action,
    ...[values]: Parameters<Actions[Action]>
  ): Promise<ReturnType<Actions[Action]>> {
    const request = { version: VERSION, action, values: values ?? {} };
    const subshell = (await this.canInterject())
      ? await this.whileAlive((this.subshell ??= sharedSubshell(this.kernel)))
      : null;
    const answer = (await this.whileAlive(send(this.kernel, CHANNEL, request, subshell))) as
      Answer | undefined;
    if (!answer) {
      this.subshell = undefined; // it may have been deleted
      throw new Error("The kernel gave no answer. Run `%load_ext rocnb` and try again.");
    }
    if (answer.error !== undefined) throw new Error(answer.error);
    return answer.result as ReturnType<Actions[Action]>;
  }

  async load(): Promise<void> {
    await this.execute(LOAD, false);
  }

  /**
   * Profiles the cell that `run` sends, unless it is on its way already. False if that was cancelled.
   *
   * The request is code, sent just before the cell. So the two keep their place among the queued
   * cells, and an interrupt or an error cancels both.
   */
  async profile(cell: string, options: Options | null, run: () => Promise<unknown>) {
    if (this.sent.has(cell)) return true;
    const request = {
      version: VERSION,
      action: "profile_next",
      values: { options, cell_id: cell },
    };
    // A JSON string is a Python string too.
    const text = JSON.stringify(JSON.stringify(request));
    const code = `${LOAD}\nrocnb.notebook.sidebar.obey(get_ipython(), ${text})`;
    const show = (stage?: "queued" | "running") => {
      if (stage) this.sent.set(cell, stage);
      else this.sent.delete(cell);
      this.changed.emit();
    };
    show("queued");
    try {
      const reached = this.execute(options ? code : LOAD, true);
      // The cell shows its own failure.
      const ran = this.whileAlive(run()).catch(() => null);
      if (!(await reached)) return false;
      show("running");
      await ran;
      // JupyterLab may not have sent the cell, as while another waits for input.
      if (options) this.ask("cancel_next", { cell_id: cell }).catch(() => null);
      return true;
    } finally {
      show();
    }
  }

  /** False if the kernel dropped it from its queue. */
  private async execute(code: string, stop_on_error: boolean): Promise<boolean> {
    const future = this.kernel.requestExecute({ code, store_history: false, stop_on_error });
    const { content } = await this.whileAlive(future.done);
    if (content.status === "error" && content.ename === "ModuleNotFoundError") {
      throw new Error(`rocnb did not load: ${content.evalue}. Is it installed for this kernel?`);
    }
    if (content.status === "error" && content.ename !== "KeyboardInterrupt") {
      throw new Error(content.evalue);
    }
    return content.status === "ok";
  }

  private hear(message: KernelMessage.IIOPubMessage): void {
    let stale = false;
    if (KernelMessage.isExecuteInputMsg(message) && this.state) {
      this.state.running = true;
      this.changed.emit();
    } else if (KernelMessage.isCommMsgMsg(message) && message.content.comm_id === CHANNEL) {
      const { changed = false } = message.content.data as Partial<Answer>;
      stale = changed && message.parent_header.session !== this.kernel.clientId;
    } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === "idle") {
      // A restart from another window is not announced to this one.
      const restarted = (this.session ?? message.header.session) !== message.header.session;
      if (restarted) this.forget();
      const first = this.session === undefined && this.state === undefined;
      this.session = message.header.session;
      const cause = message.parent_header.msg_type;
      const greeted = cause === "kernel_info_request" && this.state === undefined;
      stale = cause === "execute_request" || greeted || first;
    }
    if (stale && this.watched()) void this.refresh();
  }

  /** What a kernel was asked before it was restarted from elsewhere is never answered. */
  private whileAlive<Value>(answer: Promise<Value>): Promise<Value> {
    const { signal } = this.life;
    return new Promise((resolve, reject) => {
      const end = () => reject(new Error("The kernel has been restarted or shut down."));
      signal.addEventListener("abort", end);
      void answer.then(resolve, reject).finally(() => signal.removeEventListener("abort", end));
    });
  }

  private forget(): void {
    this.life.abort();
    this.life = new AbortController();
    this.state = this.device = this.support = this.subshell = this.session = undefined;
    this.problem = "";
    this.movedOn.emit();
    this.changed.emit();
  }
}
