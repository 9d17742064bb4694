"""The GPU is busy, but with the wrong operators."""

import torch
from cases import fault, healthy
from cases.host._models import GPU, activations, tower
from torch import nn
from torch.nn import functional as F


@fault("matrix_units_unused")
def projects_in_float32(fixed):
    model, x = tower(12), activations()
    basis = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16 if fixed else torch.float32)

    @torch.no_grad()
    def run():
        for _ in range(8):
            features = model(x).to(basis.dtype)
            features @ basis  # cause: projects_in_float32

    return run


@fault("matrix_units_unused")
def compares_in_float64(fixed):
    """NumPy's default type came along with the data."""
    model, x = tower(16), activations()
    gallery = torch.randn(2048, 4096, device="cuda", dtype=torch.float64)
    gallery = gallery.bfloat16() if fixed else gallery

    @torch.no_grad()
    def run():
        for _ in range(8):
            queries = model(x).to(gallery.dtype)
            similar = F.linear(queries, gallery)  # cause: compares_in_float64
            similar.argmax(1)

    return run


@fault("matrix_units_unused")
def convolves_in_full_precision(fixed):
    layers = [nn.Conv2d(256, 256, 3, padding=1, bias=False) for _ in range(4)]
    net = nn.Sequential(*layers).cuda().to(memory_format=torch.channels_last)
    images = torch.randn(32, 256, 56, 56, device="cuda").to(memory_format=torch.channels_last)

    @torch.no_grad()
    @torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    @torch.autocast("cuda", torch.bfloat16, enabled=fixed)
    def run():
        for _ in range(5):
            net(images)  # cause: convolves_in_full_precision

    return run


@fault("unaligned_shapes")
def has_an_odd_vocabulary(fixed):
    model, x = tower(24, 2048), activations(8192, 2048)
    head = nn.Linear(2048, 50304 if fixed else 50257, bias=False, **GPU)

    @torch.no_grad()
    def run():
        for _ in range(6):
            hidden = model(x)
            head(hidden)  # cause: has_an_odd_vocabulary

    return run


@fault("unaligned_shapes")
def has_an_odd_hidden_size(fixed):
    model, x = tower(24), activations()
    hidden = 5504 if fixed else int(4096 * 4 / 3)
    up, down = nn.Linear(4096, hidden, **GPU), nn.Linear(hidden, 4096, **GPU)

    @torch.no_grad()
    def run():
        for _ in range(6):
            y = model(x)
            down(up(y).relu_())  # cause: has_an_odd_hidden_size

    return run


@fault("unfused_chain")
def writes_gelu_by_hand(fixed):
    layers, x = tower(8), activations(16384)

    def gelu(y):
        inner = 0.79788456 * (y + 0.044715 * y.pow(3))  # cause: writes_gelu_by_hand
        return 0.5 * y * (1 + inner.tanh())  # cause: writes_gelu_by_hand

    @torch.no_grad()
    def run():
        for _ in range(6):
            y = x
            for layer in layers:
                y = layer(y)
                y = F.gelu(y, approximate="tanh") if fixed else gelu(y)

    return run


@fault("unfused_chain")
def writes_rms_norm_by_hand(fixed):
    layers, x, gain = [tower(3) for _ in range(4)], activations(16384), torch.ones(4096, **GPU)

    def norm(y):
        wide = y.float()  # cause: writes_rms_norm_by_hand
        spread = wide.pow(2).mean(-1, keepdim=True)  # cause: writes_rms_norm_by_hand
        scale = (spread + 1e-6).rsqrt()  # cause: writes_rms_norm_by_hand
        return gain * (wide * scale).to(y.dtype)  # cause: writes_rms_norm_by_hand

    @torch.no_grad()
    def run():
        for _ in range(6):
            y = x
            for layer in layers:
                y = layer(F.rms_norm(y, (4096,), gain, 1e-6) if fixed else norm(y))

    return run


@fault("unfused_chain")
def blends_by_hand_beside_hidden_host_work(fixed):
    """The sum on the host is a second fault, which the GPU's work hides."""
    model, x, old = tower(1), activations(32768), activations(32768)

    @torch.no_grad()
    def run():
        for _ in range(30):
            new = model(x)
            if fixed:
                torch.lerp(old, new, 0.1)
            else:
                old + (new - old) * 0.2 / 2  # cause: blends_by_hand_beside_hidden_host_work
            sum(range(20_000))

    return run


@healthy()
def multiplies_large_matrices():
    model, x = tower(8, 8192), activations(8192, 8192)

    @torch.no_grad()
    def run():
        for _ in range(8):
            model(x)

    return run


@healthy()
def has_one_small_float32_head():
    """The head is in float32 and has an odd size, and is too small to matter."""
    model, x, head = tower(16), activations(), nn.Linear(4096, 37).cuda()

    @torch.no_grad()
    def run():
        for _ in range(12):
            head(model(x).float()).softmax(-1)

    return run
