"""The ways to run code under the collector."""
