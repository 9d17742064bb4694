"""A sweep's numbers: the time of each call, and the ranking of its configurations."""
