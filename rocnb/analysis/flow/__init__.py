"""What follows from the instructions of one function alone: its loops, waits and values."""
