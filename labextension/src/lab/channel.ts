/**
 * Messages to the comms that rocnb keeps open in a kernel. They have fixed ids and are never
 * announced, so any number of windows can find them, at any time, without running code.
 */
import { type Kernel, KernelMessage } from "@jupyterlab/services";

type Connection = Kernel.IKernelConnection;
type Data = KernelMessage.ICommMsgMsg["content"]["data"];

function envelope(kernel: Connection, subshellId: string | null) {
  const { clientId: session, username } = kernel;
  return { channel: "shell" as const, session, username, subshellId };
}

/** An `urgent` question overtakes cells, on the control channel, and leaves their output alone. */
export async function question<Reply>(
  kernel: Connection,
  msgType: string,
  content: object,
  urgent = true,
): Promise<Reply> {
  // JupyterLab's types allow each kind of message on one channel only.
  const request = KernelMessage.createMessage({
    ...envelope(kernel, null),
    channel: urgent ? "control" : "shell",
    msgType,
    content,
  } as KernelMessage.IOptions<KernelMessage.ICommInfoRequestMsg>) as KernelMessage.IMessage;
  const future = urgent
    ? kernel.sendControlMessage(request as KernelMessage.IControlMessage, true)
    : kernel.sendShellMessage(request as KernelMessage.IShellMessage, true);
  return (await future.done).content as Reply;
}

/** The ids of the comms that have this target. */
export async function comms(kernel: Connection, target: string, urgent = false): Promise<string[]> {
  const content = { target_name: target };
  const reply = await question<{ comms?: object }>(kernel, "comm_info_request", content, urgent);
  return Object.keys(reply.comms ?? {});
}

export async function isOpen(
  kernel: Connection,
  channel: string,
  urgent = false,
): Promise<boolean> {
  return (await comms(kernel, channel, urgent)).includes(channel);
}

/** Resolves to the answer, if the kernel gave one. */
export async function send(
  kernel: Connection,
  channel: string,
  data: object,
  subshell: string | null = null,
): Promise<unknown> {
  const future = kernel.sendShellMessage(
    KernelMessage.createMessage<KernelMessage.ICommMsgMsg<"shell">>({
      ...envelope(kernel, subshell),
      msgType: "comm_msg",
      content: { comm_id: channel, data: data as Data },
    }),
  );
  const answer = new Promise((resolve) => {
    future.onIOPub = (message) => {
      if (KernelMessage.isCommMsgMsg(message)) resolve(message.content.data);
    };
  });
  try {
    // While a cell awaits, ipykernel 7.4 answers and never reports that it is done.
    return await Promise.race([answer, future.done.then(() => undefined)]);
  } finally {
    future.dispose();
  }
}
