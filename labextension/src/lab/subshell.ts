/**
 * A subshell answers while a cell runs. JupyterLab's own calls for one wait for `kernel.info`, which
 * a page that was loaded in the middle of a cell gets only after it. These use the control channel.
 */
import type { Kernel } from "@jupyterlab/services";
import { comms, question } from "./channel";

/** The kernel keeps a comm of this target for each subshell that a sidebar has used. */
const USED = "rocnb.subshell";

interface Info {
  supported_features?: string[];
}

/** JupyterLab queues every message until then, except the request for a kernel's info. */
function connected(kernel: Kernel.IKernelConnection): Promise<void> {
  return new Promise((resolve) => {
    const check = () => {
      if (kernel.connectionStatus === "connected") resolve();
    };
    kernel.connectionStatusChanged.connect(check);
    check();
  });
}

export async function hasSubshells(kernel: Kernel.IKernelConnection): Promise<boolean> {
  // Not every kernel answers this on the control channel.
  const early = connected(kernel)
    .then(() => question<Info>(kernel, "kernel_info_request", {}))
    .catch(() => kernel.info);
  const info: Info = await Promise.race([kernel.info, early]);
  return info.supported_features?.includes("kernel subshells") ?? false;
}

/** All windows share one, since a page that is reloaded has no time to delete its own. */
export async function sharedSubshell(kernel: Kernel.IKernelConnection): Promise<string> {
  const [used, alive] = await Promise.all([
    comms(kernel, USED, true),
    question<{ subshell_id: string[] }>(kernel, "list_subshell_request", {}),
  ]);
  return (
    used.find((id) => alive.subshell_id.includes(id)) ??
    (await question<{ subshell_id: string }>(kernel, "create_subshell_request", {})).subshell_id
  );
}
