"""Sweeps: `plan` lists the configurations, `measure` times them, and `Sweep` is the result."""
