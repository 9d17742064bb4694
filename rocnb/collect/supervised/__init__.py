"""Starts a program, relays its output, and leaves none of its processes."""
