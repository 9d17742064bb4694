"""Finds the device and its libraries, arms the collector, and makes ROCTx calls."""
