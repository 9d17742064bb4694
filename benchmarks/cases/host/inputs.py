"""Data comes late, or the host has work of its own."""

import json
import re
import time
import zlib

import numpy as np
import torch
from cases import fault, healthy
from cases.host._models import GPU, activations, tower
from torch.utils.data import DataLoader, Dataset

TEXT = " ".join(f"Word{number % 977}, and then" for number in range(4000))


class Images(Dataset):
    """Each item takes `seconds` to fetch, as from a file server."""

    def __init__(self, count, seconds):
        self.count, self.seconds = count, seconds

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        time.sleep(self.seconds)  # cause: loads_with_no_workers, loads_slowly_and_reads_the_loss
        return torch.full((4096,), index, dtype=torch.bfloat16)


def loader(items, seconds, workers):
    options = {"num_workers": workers, "persistent_workers": workers > 0, "pin_memory": True}
    return DataLoader(Images(items, seconds), batch_size=4, **options)


@fault("data_loading")
def loads_with_no_workers(fixed):
    model, x, batches = tower(8), activations(), loader(96, 0.002, 6 if fixed else 0)

    @torch.no_grad()
    def run():
        for batch in batches:  # cause: loads_with_no_workers
            model(x + batch.cuda(non_blocking=True)[0])

    return run


@fault("data_loading")
def loads_with_too_few_workers(fixed):
    model, x, batches = tower(10), activations(), loader(96, 0.004, 8 if fixed else 2)

    @torch.no_grad()
    def run():
        for batch in batches:  # cause: loads_with_too_few_workers
            model(x + batch.cuda(non_blocking=True)[0])

    return run


@fault("data_loading")
def loads_slowly_and_reads_the_loss(fixed):
    """The second, smaller fault is the synchronisation."""
    model, x, batches = tower(4), activations(), loader(64, 0.001, 6 if fixed else 0)

    def run():
        for batch in batches:  # cause: loads_slowly_and_reads_the_loss
            loss = model(x + batch.cuda()[0]).mean()
            loss.backward()
            loss.item()

    return run


@fault("data_loading")
def decompresses_in_a_generator(fixed):
    model, x = tower(6), activations()
    raw = np.random.default_rng(0).integers(0, 50, 1 << 20, dtype=np.uint8).tobytes()
    shard = zlib.compress(raw)

    def batches():
        for _ in range(16):
            data = raw if fixed else zlib.decompress(shard)  # cause: decompresses_in_a_generator
            yield torch.frombuffer(bytearray(data[:4096]), dtype=torch.uint8).pin_memory()

    @torch.no_grad()
    def run():
        for batch in batches():  # cause: decompresses_in_a_generator
            model(x * batch.cuda(non_blocking=True))

    return run


@fault("pageable_copies")
def uploads_pageable_batches(fixed):
    model, batch = tower(6), torch.randn(8192, 4096).bfloat16()
    batch = batch.pin_memory() if fixed else batch

    @torch.no_grad()
    def run():
        for _ in range(12):
            x = batch.to("cuda", non_blocking=True)  # cause: uploads_pageable_batches
            model(x)

    return run


@fault("pageable_copies")
def downloads_embeddings(fixed):
    model, x = tower(16), activations()
    kept = torch.zeros(8, 8192, 4096, dtype=torch.bfloat16, pin_memory=fixed)

    @torch.no_grad()
    def run():
        for place in kept:
            embedded = model(x)
            place.copy_(embedded, non_blocking=True)  # cause: downloads_embeddings

    return run


@fault("host_work")
def tokenises_between_steps(fixed):
    model, x = tower(5), activations()
    pattern = re.compile(r"\w+|[^\w\s]")
    words = pattern.findall(TEXT * 2)

    @torch.no_grad()
    def run():
        for _ in range(16):
            tokens = words
            if not fixed:
                tokens = pattern.findall(TEXT * 2)  # cause: tokenises_between_steps
            model(x[: min(len(tokens), 8192)])

    return run


@fault("host_work")
def sorts_before_the_first_launch(fixed):
    model, x = tower(16), activations()
    lengths = np.random.default_rng(0).random(400_000)
    known = np.argsort(lengths)

    @torch.no_grad()
    def run():
        order = known
        if not fixed:
            order = np.argsort(lengths, kind="stable")  # cause: sorts_before_the_first_launch
        for first in order[:10]:
            model(x) * float(first)

    return run


@fault("host_work")
def writes_json_after_the_last_launch(fixed):
    model, x = tower(16), activations()

    @torch.no_grad()
    def run():
        for _ in range(8):
            y = model(x)
        scores = y[:, :12].float().cpu().numpy()
        if fixed:
            return scores.tobytes()
        return json.dumps(scores.tolist())  # cause: writes_json_after_the_last_launch

    return run


@healthy()
def hides_its_host_work():
    """The host tokenises while the GPU is still busy with the step before."""
    model, x = tower(20), activations()

    @torch.no_grad()
    def run():
        for _ in range(12):
            model(x)
            re.findall(r"\w+|[^\w\s]", TEXT.lower())

    return run


@healthy()
def loads_with_enough_workers():
    model, x, batches = tower(16), activations(), loader(96, 0.001, 4)

    @torch.no_grad()
    def run():
        for batch in batches:
            model(x + batch.cuda(non_blocking=True)[0])

    return run


@healthy()
def prefetches_on_a_second_stream():
    model, batch = tower(12), torch.randn(8192, 4096).bfloat16().pin_memory()
    buffers, side = torch.empty(2, 8192, 4096, **GPU), torch.cuda.Stream()

    @torch.no_grad()
    def run():
        for step in range(20):
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                buffers[(step + 1) % 2].copy_(batch, non_blocking=True)
            model(buffers[step % 2])
            torch.cuda.current_stream().wait_stream(side)

    return run
