"""Faults in everyday PyTorch, written with no knowledge of the rules that find them."""

import json
import time

import numpy as np
import torch
import torch.nn.functional as F
from cases import fault, healthy
from torch import nn
from torch.utils.data import DataLoader, Dataset

GPU = "cuda"


def encoder(layers=4, width=1024):
    layer = nn.TransformerEncoderLayer(width, 16, 4 * width, dropout=0.0, batch_first=True)
    model = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    return model.to(GPU, torch.bfloat16)


def tokens(batch=32, length=512, width=1024):
    return torch.randn(batch, length, width, device=GPU, dtype=torch.bfloat16)


def dense(width=4096, layers=4, dtype=torch.bfloat16):
    blocks = [part for _ in range(layers) for part in (nn.Linear(width, width), nn.GELU())]
    return nn.Sequential(*blocks).to(GPU, dtype)


@fault("synchronisation")
def checks_each_gradient(fixed):
    model, x = encoder(layers=12, width=512), tokens(16, 256, 512)
    model(x).sum().backward()
    gradients = [parameter.grad for parameter in model.parameters()]

    def run():
        for _ in range(8):
            peaks = []
            for gradient in gradients:
                peak = gradient.abs().max()
                peaks.append(peak if fixed else float(peak))  # cause: checks_each_gradient

    return run


@fault("synchronisation")
def masks_the_loss(fixed):
    head = nn.Linear(1024, 4096).to(GPU, torch.bfloat16)
    hidden = torch.randn(2048, 1024, device=GPU, dtype=torch.bfloat16)
    labels = torch.randint(0, 4096, (2048,), device=GPU)
    counted = labels % 5 > 0

    @torch.no_grad()
    def run():
        for _ in range(400):
            losses = F.cross_entropy(head(hidden), labels, reduction="none")
            kept = losses * counted if fixed else losses[counted]  # cause: masks_the_loss
            kept.sum()

    return run


class Spectra(Dataset):
    def __init__(self, cached):
        self.waves = np.random.default_rng(0).random((256, 1 << 15))
        self.cache = [self.spectrum(index) for index in range(256)] if cached else None

    def spectrum(self, index):
        return np.abs(np.fft.rfft(self.waves[index]))[:1024].astype("float32")

    def __len__(self):
        return 256

    def __getitem__(self, index):
        return self.cache[index] if self.cache else self.spectrum(index)


@fault("data_loading")
def computes_spectra_in_the_loader(fixed):
    model, x = encoder(layers=2), tokens(32, 256)
    loader = DataLoader(Spectra(cached=fixed), batch_size=32)

    @torch.no_grad()
    def run():
        for batch in loader:  # cause: computes_spectra_in_the_loader
            model(x + batch.to(GPU, torch.bfloat16)[:, None])

    return run


@fault("pageable_copies")
def uploads_frames(fixed):
    net = nn.Sequential(nn.Conv2d(3, 32, 7, 4), nn.ReLU(), nn.Conv2d(32, 64, 3, 2)).to(GPU).half()
    frames = torch.randint(0, 255, (16, 3, 1080, 1920), dtype=torch.uint8)
    frames = frames.pin_memory() if fixed else frames

    @torch.no_grad()
    def run():
        for _ in range(8):
            batch = frames.to(GPU, non_blocking=True)  # cause: uploads_frames
            net(batch.half())

    return run


@fault("pageable_copies")
def offloads_embeddings(fixed):
    model, x = encoder(layers=4), tokens(64, 512)
    store = torch.zeros(x.shape, dtype=x.dtype, pin_memory=fixed)

    @torch.no_grad()
    def run():
        for _ in range(6):
            embeddings = model(x)
            store.copy_(embeddings, non_blocking=True)  # cause: offloads_embeddings

    return run


@fault("matrix_units_unused")
def scores_in_float32(fixed):
    dtype = torch.bfloat16 if fixed else torch.float32
    queries, items = (torch.randn(n, 2048, device=GPU, dtype=dtype) for n in (4096, 16384))
    model, x = encoder(), tokens()

    @torch.no_grad()
    def run():
        for _ in range(8):
            model(x)
            scores = queries @ items.T  # cause: scores_in_float32
            scores.argmax(1)

    return run


@fault("unaligned_shapes")
def odd_vocabulary(fixed):
    head = nn.Linear(1024, 30528 if fixed else 30521, bias=False).to(GPU, torch.bfloat16)
    model, x = encoder(layers=2), tokens(16)

    @torch.no_grad()
    def run():
        for _ in range(12):
            hidden = model(x)
            head(hidden)  # cause: odd_vocabulary

    return run


def smooth_step(x):
    t = ((x - 0.25) * 2).clamp(0, 1)  # cause: shades_in_many_passes
    return t * t * (3 - 2 * t) + 0.1 * torch.sin(x)  # cause: shades_in_many_passes


@fault("unfused_chain")
def shades_in_many_passes(fixed):
    image, model = torch.rand(8192, 8192, device=GPU), dense()
    x = torch.randn(8192, 4096, device=GPU, dtype=torch.bfloat16)
    shade = torch.compile(smooth_step) if fixed else smooth_step

    @torch.no_grad()
    def run():
        for _ in range(20):
            shade(image)  # cause: shades_in_many_passes
            model(x)

    return run


@fault("launch_bound")
def steps_a_small_recurrent_cell(fixed):
    cell = nn.GRUCell(128, 128).to(GPU, torch.bfloat16)
    inputs = torch.randn(200, 16, 128, device=GPU).bfloat16()

    @torch.no_grad()
    def unroll():
        state = inputs.new_zeros(16, 128)
        for x in inputs:
            state = cell(x, state)  # cause: steps_a_small_recurrent_cell

    unroll()
    if fixed:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            unroll()

    def run():
        for _ in range(6):
            graph.replay() if fixed else unroll()

    return run


@fault("host_work")
def parses_a_config_each_step(fixed):
    model, x = encoder(layers=2), tokens()
    text = json.dumps({f"token{n}": [n, n / 3] for n in range(12_000)})
    parsed = json.loads(text)

    @torch.no_grad()
    def run():
        for _ in range(12):
            table = parsed if fixed else json.loads(text)  # cause: parses_a_config_each_step
            model(x * table["token3"][1])

    return run


@fault("allocation")
def empties_the_cache(fixed):
    model, x = encoder(layers=2), tokens()

    @torch.no_grad()
    def run():
        for _ in range(12):
            model(x)  # cause: empties_the_cache
            if not fixed:
                torch.cuda.empty_cache()  # cause: empties_the_cache

    return run


@fault("host_work")
def sleeps_and_reads_a_hidden_scalar(fixed):
    model, x = encoder(), tokens(64)

    @torch.no_grad()
    def run():
        for _ in range(6):
            model(x).mean().item()
            if not fixed:
                time.sleep(0.004)  # cause: sleeps_and_reads_a_hidden_scalar

    return run


@healthy()
def host_work_behind_long_kernels():
    model, x = encoder(), tokens(64)
    text = json.dumps(list(range(20_000)))

    @torch.no_grad()
    def run():
        for _ in range(10):
            model(x)
            json.loads(text)

    return run


@healthy()
def trains_with_a_fused_optimizer():
    model = dense(8192)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    x = torch.randn(8192, 8192, device=GPU, dtype=torch.bfloat16)

    def run():
        for _ in range(4):
            loss = F.mse_loss(model(x), x)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        loss.item()

    return run


@healthy()
def long_attention():
    q = torch.randn(4, 32, 8192, 128, device=GPU, dtype=torch.bfloat16)

    def run():
        for _ in range(12):
            F.scaled_dot_product_attention(q, q, q, is_causal=True)

    return run


@healthy()
def large_transforms():
    signal = torch.randn(4096, 16384, device=GPU, dtype=torch.complex64)

    def run():
        for _ in range(60):
            torch.fft.fft(signal)

    return run
