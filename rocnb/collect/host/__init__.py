"""The host side of a run: Python lines, stacks, calls, locks, GPU readings and overhead."""
