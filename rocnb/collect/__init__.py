"""In-process, launched and attached runs. Each gives a `Capture` with its code inside."""
