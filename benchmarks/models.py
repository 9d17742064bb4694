"""How much rocnb and Proton slow an eager Llama and ResNet-50's training. Needs a GPU.

Each tool has a process of its own, and they take turns. `--beside FOLDER` adds the rocnb that is
installed in that folder. The models have random weights.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from harness import Row, report

ROUNDS = 7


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
def under(tool):
    if tool == "Proton":
        import triton.profiler as proton

        with tempfile.TemporaryDirectory() as folder:
            proton.start(f"{folder}/profile")
            yield
            proton.finalize()
    else:
        import rocnb

        with rocnb.profile():
            yield


def serve(tool):
    """Times one run for each line of input."""
    import torch

    runs = {name: make() for name, make in WORKLOADS.items()}
    for run in [*runs.values()] * 2:
        run()
    print(json.dumps(torch.cuda.get_device_name()), flush=True)
    for name, profiled in map(json.loads, sys.stdin):
        torch.cuda.synchronize()
        with under(tool) if profiled else contextlib.nullcontext():
            start = time.perf_counter()
            runs[name]()
            torch.cuda.synchronize()
            seconds = time.perf_counter() - start
        print(seconds, flush=True)


def measure(tools):
    """Returns the GPU's name, and each workload's slowdown under each tool and its environment."""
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

        def medians(name, profiled, rounds):
            times = {tool: [] for tool in servers}
            for _ in range(rounds):
                for tool, server in servers.items():
                    print(json.dumps([name, profiled]), file=server.stdin, flush=True)
                    times[tool].append(float(server.stdout.readline()))
            for tool, own in times.items():
                print(name, profiled, tool, *(f"{one:.4f}" for one in own), file=sys.stderr)
            return {tool: statistics.median(own) for tool, own in times.items()}

        # Before any profile, since a tool may leave a cost behind.
        alone = {name: medians(name, False, 3) for name in WORKLOADS}
        return gpu, {
            name: {
                tool: own / alone[name][tool] for tool, own in medians(name, True, ROUNDS).items()
            }
            for name in WORKLOADS
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve(arguments.serve)
    peers = {"Proton": {}} | (
        {"that rocnb": {"PYTHONPATH": arguments.beside}} if arguments.beside else {}
    )
    gpu, slowdowns = measure({"rocnb": {}, **peers})
    return report(
        *(
            Row(f"Slowdown of {name}, {gpu}", own["rocnb"], own[peer], peer, "×", "")
            for name, own in slowdowns.items()
            for peer in peers
        )
    )


if __name__ == "__main__":
    main()
