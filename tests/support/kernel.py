"""A real IPython kernel, driven as a front end drives it."""

import contextlib
import re
import sys
from dataclasses import dataclass, field

from jupyter_client import KernelManager


@dataclass
class Reply:
    status: str = ""
    stdout: str = ""
    stderr: str = ""
    value: str | None = None
    displays: list = field(default_factory=list)
    progress: list = field(default_factory=list)
    errors: list = field(default_factory=list)

    @property
    def text(self):
        return "\n".join(display["text/plain"] for display in self.displays)


class Kernel:
    def __init__(self, manager):
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, code, check=True, interrupt_on=None):
        """`interrupt_on` is text whose appearance in the output presses the stop button."""
        reply = Reply()

        def collect(message):
            nonlocal interrupt_on
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                setattr(reply, content["name"], getattr(reply, content["name"]) + content["text"])
            elif kind == "execute_result":
                reply.value = content["data"]["text/plain"]
            elif kind.endswith("display_data") and content.get("transient"):
                reply.progress.append(content["data"].get("text/plain", ""))
            elif kind == "display_data":
                reply.displays.append(content["data"])
            elif kind == "error":
                reply.errors.append(re.sub(r"\x1b\[[\d;]*m", "", "\n".join(content["traceback"])))
            if interrupt_on and interrupt_on in reply.stdout + reply.text + "".join(reply.progress):
                interrupt_on = None
                self.manager.interrupt_kernel()

        answer = self.client.execute_interactive(
            code, output_hook=collect, timeout=120, stop_on_error=False
        )
        reply.status = answer["content"]["status"]
        assert not check or reply.status == "ok", "\n".join([*reply.errors, reply.stderr])
        return reply

    def evaluate(self, expression):
        return eval(self.run(f"print(repr({expression}))").stdout)


@contextlib.contextmanager
def start_kernel(environment, folder, command=None):
    manager = KernelManager(transport="ipc", ip=str(folder / "k"))
    manager.kernel_spec.argv = command or [
        *(sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}")
    ]
    manager.start_kernel(env=environment | {"IPYTHONDIR": str(folder / "ipython")}, cwd=folder)
    try:
        kernel = Kernel(manager)
        yield kernel
        kernel.client.stop_channels()
    finally:
        manager.shutdown_kernel(now=True)
