"""Launches, kernels, regions and copies."""
