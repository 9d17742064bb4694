"""Sound models, which stand round the faults. PyTorch calls an AMD GPU "cuda" too."""

import torch
from torch import nn
from torch.nn import functional as F

GPU = {"device": "cuda", "dtype": torch.bfloat16}


def tower(layers, width=4096):
    """Large, aligned GEMMs in bfloat16."""
    return nn.Sequential(*(nn.Linear(width, width, **GPU) for _ in range(layers)))


def activations(rows=8192, width=4096):
    return torch.randn(rows, width, **GPU)


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.before, self.after = nn.LayerNorm(width, **GPU), nn.LayerNorm(width, **GPU)
        self.qkv, self.out = nn.Linear(width, 3 * width, **GPU), nn.Linear(width, width, **GPU)
        self.up, self.down = nn.Linear(width, 4 * width, **GPU), nn.Linear(4 * width, width, **GPU)

    def forward(self, x):
        q, k, v = self.qkv(self.before(x)).unflatten(-1, (3, -1, 128)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.after(x))))


def transformer(layers, width):
    return nn.Sequential(*(Block(width) for _ in range(layers)))


def graphed(work):
    """Returns a function that replays `work`."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        work()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay
