"""Sweeps, declared work, and kernels before their first launch."""
