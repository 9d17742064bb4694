"""What each metric is, and how it is worked out from counters."""
