"""What a user waits for in a notebook: from the end of a cell's code to its result.

    python benchmarks/cells.py [--before PYTHON]

PYTHON is the interpreter of an earlier rocnb, to compare with. The two take turns, in fresh kernels
on the simulated device, which are asked as JupyterLab asks them.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from harness import Row, report
from jupyter_client.manager import KernelManager

KERNELS, LATER_CELLS = 5, 3
_SET_UP = """
import time, rocnb
module = rocnb.hip.compile('''extern "C" __global__ void chase(int* p) {
  p[threadIdx.x] = p[p[threadIdx.x] & 63];
}''')
memory = rocnb.hip.empty(256, "int32")
"""
_TIMED = """
began = time.monotonic()
{}
rocnb.hip.synchronize()
print(began, time.monotonic())
"""
SMALL = "%%rocprof --block 21" + _TIMED.format("module.chase[100_000, 64](memory)")
MANY = "%%rocprof" + _TIMED.format("for _ in range(100_000): module.chase[1, 64](memory)")


@contextlib.contextmanager
def notebook(python: str) -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as folder:
        manager: Any = KernelManager(transport="ipc", ip=f"{folder}/kernel")
        manager.kernel_spec.argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        manager.start_kernel(env=os.environ | {"ROCNB_DEVICE": "sim"}, cwd=folder)
        client = manager.client()
        client.start_channels()
        client.wait_for_ready(120)
        try:
            for code in ("%load_ext rocnb", _SET_UP):
                assert client.execute_interactive(code, timeout=120)["content"]["status"] == "ok"
            yield client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def waits(client: Any, code: str) -> list[float]:
    """Seconds until the code starts, and from its end to the findings, tables and pictures."""
    request = client.session.msg(
        "execute_request", {"code": code, "silent": False}, metadata={"deletedCells": []}
    )
    asked, printed, shown = time.monotonic(), "", {}
    client.shell_channel.send(request)
    while "pictures" not in shown:
        content = client.get_iopub_msg(timeout=120)["content"]
        assert "traceback" not in content, content
        printed += content.get("text", "")
        forms = content.get("data", {})
        html = forms.get("text/html", "")
        has = {"findings": len(forms) > 1, "tables": "<table" in html, "pictures": "<img" in html}
        shown = {part: time.monotonic() for part in has if has[part]} | shown
    began, ended = map(float, printed.split())
    return [began - asked, *(shown[part] - ended for part in has)]


def figures(python: str) -> Iterator[tuple[str, float]]:
    with notebook(python) as client:
        before, findings, tables, pictures = waits(client, SMALL)
        yield "The first small sampled cell, until its code starts", before
        yield "The first small sampled cell, to its findings", findings
        yield "The first small sampled cell, to its tables", tables
        yield "The first small sampled cell, to its static pictures", pictures
        for _ in range(LATER_CELLS):
            before, findings, tables, _ = waits(client, SMALL)
            yield "A later one, until its code starts", before
            yield "A later one, to its findings", findings
            yield "A later one, to its tables", tables
        _, findings, tables, _ = waits(client, MANY)
        yield "A cell of 100,000 launches, to its findings", findings
        yield "A cell of 100,000 launches, to its tables", tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--before", metavar="PYTHON", help="an earlier rocnb's interpreter")
    earlier = parser.parse_args().before
    ours, theirs = defaultdict(list), defaultdict(list)
    for _ in range(KERNELS):
        for python, found in ((sys.executable, ours), (earlier, theirs)):
            for what, seconds in figures(python) if python else ():
                found[what].append(seconds)
    medians = {what: statistics.median(own) for what, own in theirs.items()}
    report(
        *(
            Row(what, statistics.median(own), medians.get(what), "0.1.0", "s")
            for what, own in ours.items()
        )
    )


if __name__ == "__main__":
    main()
