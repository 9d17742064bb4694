"""The sections that hardware counters give."""
