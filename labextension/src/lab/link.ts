/** The sidebar's conversation with one kernel. rocnb/notebook/sidebar.py is the other side. */
import { type Kernel, KernelMessage } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import { messageOf } from "../result/dom";
import type { Packed } from "../result/payload";
import { isOpen, send } from "./channel";

const CHANNEL = "rocnb.sidebar";
const VERSION = 1;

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
  profile_next: (_: { options: Options; cell_id: string }) => null;
  cancel_next: () => null;
  start: (_: { options: Options }) => null;
  stop: () => number;
  show: (_: { number: number }) => Packed;
  pin: (_: { number: number | null }) => null;
  remove: (_: { number: number }) => null;
  compare: (_: { number: number }) => Packed;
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
}

export class Link {
  readonly changed = new Signal<this, void>(this);
  /** Undefined until the kernel has answered, and null while rocnb is not loaded in it. */
  state: State | null | undefined;
  device: Device | undefined;
  problem = "";
  private subshell: Promise<string | null> | undefined;
  private generation = 0;

  /** The kernel is asked nothing unless `watched` says that the answer would be seen. */
  constructor(
    readonly kernel: Kernel.IKernelConnection,
    private readonly watched: () => boolean,
  ) {
    kernel.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.forget();
    });
    kernel.iopubMessage.connect((_, message) => {
      const cause = message.parent_header.msg_type;
      if (KernelMessage.isExecuteInputMsg(message) && this.state) {
        this.state.running = true;
        this.changed.emit();
      } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === "idle") {
        const restarted = cause === "kernel_info_request" && this.state === undefined;
        if ((cause === "execute_request" || restarted) && this.watched()) void this.refresh();
      }
    });
    kernel.disposed.connect(() => this.forget());
  }

  async refresh(): Promise<void> {
    const { generation } = this;
    try {
      await this.kernel.info;
      const loaded = await isOpen(this.kernel, CHANNEL, this.kernel.supportsSubshells);
      const state = loaded ? await this.ask("state") : null;
      if (generation !== this.generation) return;
      this.state = state;
      this.problem = "";
      this.changed.emit();
      if (state) this.device ??= await this.ask("device");
    } catch (error) {
      // A restart cancels whatever was under way, and that is no fault.
      if (generation === this.generation) this.problem = messageOf(error);
    }
    this.changed.emit();
  }

  async ask<Action extends keyof Actions>(
    action: Action,
    ...[values]: Parameters<Actions[Action]>
  ): Promise<ReturnType<Actions[Action]>> {
    const request = { version: VERSION, action, values: values ?? {} };
    // These two must keep their place among the queued cells.
    const queued = action === "profile_next" || action === "cancel_next";
    const subshell = queued ? null : await this.ownSubshell();
    const answer = (await send(this.kernel, CHANNEL, request, subshell)) as Answer | undefined;
    if (!answer) throw new Error("The kernel gave no answer. Run `%load_ext rocnb` and try again.");
    if (answer.error !== undefined) throw new Error(answer.error);
    return answer.result as ReturnType<Actions[Action]>;
  }

  /** A subshell answers while a cell runs. A kernel with none answers between cells. */
  private ownSubshell(): Promise<string | null> {
    return (this.subshell ??= (async () => {
      await this.kernel.info;
      if (!this.kernel.supportsSubshells) return null;
      return (await this.kernel.requestCreateSubshell({}).done).content.subshell_id;
    })());
  }

  private forget(): void {
    this.generation += 1;
    this.state = this.device = this.subshell = undefined;
    this.problem = "";
    this.changed.emit();
  }
}
