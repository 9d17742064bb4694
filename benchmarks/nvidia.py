"""50,000 tiny PyTorch launches under rocnb, Proton and torch.profiler. Needs an NVIDIA GPU.

Each tool has a process of its own, since torch.profiler never lets go of CUPTI. They take turns
over many rounds, since a launch-bound loop's speed wanders by a fifth on a shared machine.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict

import numpy as np
from harness import Row, report

LAUNCHES, STRETCH = 50_000, 1000
ROUNDS = {"before": 9, "during": 45, "after": 9}


@contextlib.contextmanager
def under_rocnb(first):
    import rocnb

    with rocnb.profile() as p:
        yield
    assert p.kernels["calls"].tolist() == [LAUNCHES]


@contextlib.contextmanager
def under_proton(first, context="shadow"):
    import triton.profiler as proton

    with tempfile.TemporaryDirectory() as folder:
        proton.start(f"{folder}/profile", context=context)
        yield
        proton.finalize()


@contextlib.contextmanager
def under_torch(first):
    import torch

    with warnings.catch_warnings(action="ignore"), torch.profiler.profile() as p:
        yield
    if first:  # it takes long enough to be timed once
        p.key_averages().table()


TOOLS = {
    "rocnb": under_rocnb,
    "Proton": under_proton,
    "Proton with Python stacks": lambda first: under_proton(first, "python"),
    "torch.profiler": under_torch,
}


def serve(tool):
    """Times one loop for each line of input."""
    import torch

    x = torch.zeros(16, device="cuda")
    print(json.dumps(torch.cuda.get_device_name()), flush=True)
    for number, phase in enumerate(sys.stdin):
        first = number == ROUNDS["before"]
        with TOOLS[tool](first) if phase == "during\n" else contextlib.nullcontext():
            marks = [time.perf_counter()]
            for _ in range(LAUNCHES // STRETCH):
                for _ in range(STRETCH):
                    x.add_(1)
                marks.append(time.perf_counter())
            torch.cuda.synchronize()
            ended = time.perf_counter()
        timed = {"loop": ended - marks[0], "table": time.perf_counter() - ended}
        print(json.dumps(timed | {"stretches": np.diff(marks).tolist()}), flush=True)


def measure():
    """The GPU's name, and for each tool and phase, the times of each round."""
    times = defaultdict(list)
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        servers = {
            tool: stack.enter_context(subprocess.Popen([sys.executable, __file__, tool], **pipes))
            for tool in TOOLS
        }
        (gpu,) = {json.loads(server.stdout.readline()) for server in servers.values()}
        for phase, rounds in ROUNDS.items():
            for _ in range(rounds):
                for tool, server in servers.items():
                    print(phase, file=server.stdin, flush=True)
                    times[tool, phase].append(json.loads(server.stdout.readline()))
    return gpu, times


def main():
    from rocnb.devices.cuda import has_nvidia_gpu

    if not has_nvidia_gpu():
        sys.exit("This benchmark needs an NVIDIA GPU.")
    gpu, times = measure()
    for key, rounds in times.items():
        print(*key, *("{loop:.3f}+{table:.3f}".format(**one) for one in rounds), file=sys.stderr)

    def typical(tools, phase):
        return np.median([one["loop"] for tool in tools for one in times[tool, phase]])

    def undisturbed(tool, phase):
        """Finer than `typical`, but only for a loop with no profiler, which has no rare costs."""
        return np.quantile([one["stretches"] for one in times[tool, phase]], 0.05)

    slowdown = {tool: typical([tool], "during") / typical(TOOLS, "before") for tool in TOOLS}
    afterwards = {tool: undisturbed(tool, "after") / undisturbed(tool, "before") for tool in TOOLS}
    table = {tool: times[tool, "during"][0]["table"] for tool in TOOLS}

    def rows(what, figures, unit, peers):
        return [Row(what, figures["rocnb"], figures[peer], peer, unit) for peer in peers]

    _, *peers = TOOLS
    main_peers = ["Proton", "torch.profiler"]
    report(
        *rows(f"Slowdown of tiny launches, {gpu}", slowdown, "×", peers),
        *rows("From the last launch to the first table", table, "s", main_peers),
        *rows("Slowdown afterwards", afterwards, "×", main_peers),
    )


if __name__ == "__main__":
    serve(sys.argv[1]) if sys.argv[1:] else main()
