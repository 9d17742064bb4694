"""The host side of a capture: idle time, Python lines, stacks, calls and readings."""
