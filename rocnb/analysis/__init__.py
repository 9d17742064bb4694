"""Pure functions from a `Capture` to DataFrames. No I/O happens here."""
