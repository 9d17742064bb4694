"""Findings inside a kernel. Samples say how much a thing costs, and the code says what it is."""
