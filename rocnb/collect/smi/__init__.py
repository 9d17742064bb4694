"""Readings of a GPU's load, memory, power and temperature during a run."""
