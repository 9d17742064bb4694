"""The collector's records, as a `Capture`."""
