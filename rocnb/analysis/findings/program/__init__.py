"""Findings about a program as a whole. Each is a change to the model of elapsed time."""
