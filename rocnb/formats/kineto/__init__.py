"""PyTorch's traces, from AMD and NVIDIA GPUs."""
