"""An eager Llama and ResNet-50's training: their slowdown, and the wait for a result. Needs a GPU.

Each tool has a process of its own, and they take turns. `--beside FOLDER` adds the rocnb that is
installed in that folder. The models have random weights. The bare tool has CUPTI time each kernel,
and throws the records away.
"""

import argparse
import contextlib
import ctypes
import functools
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import HEADER, Row

ROUNDS = 15
BARE = "a bare CUPTI tool"


def llama(layers=16):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        vocab_size=32000,
    )
    with torch.device("cuda"):
        return LlamaForCausalLM(config).bfloat16().eval(), torch.randint(32000, (1, 128))


def generating():
    model, prompt = llama()
    return lambda: model.generate(prompt, min_new_tokens=16, max_new_tokens=16, pad_token_id=0)


def training(steps=5):
    import torch
    import torchvision

    with torch.device("cuda"):
        model = torchvision.models.resnet50()
        images, labels = torch.randn(32, 3, 224, 224), torch.randint(1000, (32,))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def run():
        for _ in range(steps):
            optimizer.zero_grad()
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()

    return run


WORKLOADS = {"eager Llama": generating, "ResNet-50 training": training}


@contextlib.contextmanager
def under_rocnb(sampled):
    import rocnb

    with rocnb.profile(block=21 if sampled else None) as p:
        yield
    p._repr_mimebundle_(pictures=False)  # as under a cell in JupyterLab


@contextlib.contextmanager
def under_proton(sampled):
    import triton.profiler as proton

    with tempfile.TemporaryDirectory() as folder:
        proton.start(f"{folder}/profile", **({"mode": "pcsampling"} if sampled else {}))
        yield
        proton.finalize()


@functools.cache
def bare_cupti():
    """Also returns what must outlive the calls."""
    from rocnb.devices.cuda import CudaDevice

    cupti, buffers = ctypes.CDLL(CudaDevice().load()[0]), {}
    pointer, size = ctypes.c_void_p, ctypes.c_size_t

    @ctypes.CFUNCTYPE(None, *map(ctypes.POINTER, (pointer, size, size)))
    def give(address, length, most_records):
        buffer = ctypes.create_string_buffer(4 << 20)
        buffers[ctypes.addressof(buffer)] = buffer
        address[0], length[0], most_records[0] = ctypes.addressof(buffer), len(buffer), 0

    @ctypes.CFUNCTYPE(None, pointer, ctypes.c_uint32, pointer, size, size)
    def take(context, stream, address, length, filled):
        buffers.pop(address, None)

    assert cupti.cuptiActivityRegisterCallbacks(give, take) == 0
    return cupti, give, take


@contextlib.contextmanager
def under_bare_tool(sampled):
    cupti, concurrent_kernel, forced = bare_cupti()[0], 10, 1
    assert cupti.cuptiActivityEnable(concurrent_kernel) == 0
    yield
    cupti.cuptiActivityFlushAll(forced)
    cupti.cuptiActivityDisable(concurrent_kernel)


TOOLS = {
    "rocnb": under_rocnb,
    "that rocnb": under_rocnb,
    "Proton": under_proton,
    BARE: under_bare_tool,
}


def serve(tool):
    """For each line of input, times one run and the wait that follows it."""
    import torch

    runs = {name: make() for name, make in WORKLOADS.items()}
    for run in [*runs.values()] * 2:
        run()
    print(json.dumps(torch.cuda.get_device_name()), flush=True)
    for name, mode in map(json.loads, sys.stdin):
        torch.cuda.synchronize()
        with contextlib.nullcontext() if mode == "alone" else TOOLS[tool](mode == "sampled"):
            start = time.perf_counter()
            runs[name]()
            torch.cuda.synchronize()
            end = time.perf_counter()
        print(json.dumps([end - start, time.perf_counter() - end]), flush=True)


def rows(tools):
    """`tools` gives each one's environment."""
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, __file__, "--serve"]
        servers = {
            tool: stack.enter_context(
                subprocess.Popen([*command, tool], env=os.environ | own, **pipes)
            )
            for tool, own in tools.items()
        }
        (gpu,) = {json.loads(server.stdout.readline()) for server in servers.values()}

        def medians(name, modes, rounds):
            """For each mode and tool, the time of the run and of the wait."""
            tools = [tool for tool in servers if "sampled" not in modes or tool != BARE]
            times = {mode: {tool: [] for tool in tools} for mode in modes}
            for _, tool, mode in itertools.product(range(rounds), tools, modes):
                print(json.dumps([name, mode]), file=servers[tool].stdin, flush=True)
                times[mode][tool].append(json.loads(servers[tool].stdout.readline()))
            for mode, tool in itertools.product(modes, tools):
                each = (f"{run:.3f}+{wait:.3f}" for run, wait in times[mode][tool])
                print(name, mode, tool, *each, file=sys.stderr)
            return [
                {tool: np.median(times[mode][tool], axis=0) for tool in tools} for mode in modes
            ]

        def beside_peers(what, figures, unit):
            ours = figures.pop("rocnb")
            return (Row(what, ours, figure, peer, unit) for peer, figure in figures.items())

        def waits(times):
            return {tool: wait for tool, (_, wait) in times.items() if tool != BARE}

        for name in WORKLOADS:
            # In turns too, since a shared machine's speed drifts. nvidia.py has what a tool leaves.
            alone, times = medians(name, ["alone", "plain"], ROUNDS)
            slowdowns = {tool: run / alone[tool][0] for tool, (run, _) in times.items()}
            yield from beside_peers(f"Slowdown of {name}, {gpu}", slowdowns, "×")
            yield from beside_peers("From its end to the result", waits(times), "s")
        for name in WORKLOADS:
            [times] = medians(name, ["sampled"], 1)
            what = f"From the end of {name} to its first result with PC samples"
            yield from beside_peers(what, waits(times), "s")
            # Proton does its work while the code runs.
            whole = {tool: sum(own) for tool, own in times.items()}
            yield from beside_peers("The same, from its start", whole, "s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve(arguments.serve)
    from rocnb.devices.cuda import has_nvidia_gpu

    tools = {"rocnb": {}, "Proton": {}} | ({BARE: {}} if has_nvidia_gpu() else {})
    tools |= {"that rocnb": {"PYTHONPATH": arguments.beside}} if arguments.beside else {}
    print(HEADER)
    for row in rows(tools):
        print(row, flush=True)
    return None


if __name__ == "__main__":
    main()
