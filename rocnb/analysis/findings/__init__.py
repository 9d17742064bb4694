"""Advice, ranked by an upper bound on the time to gain, and the verdict that leads a result."""
