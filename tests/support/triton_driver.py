"""Triton on the armed device, without PyTorch."""

import rocnb

activate = rocnb.hip.use_triton


def half_tensor(size):
    return rocnb.hip.empty(size, "float16")
