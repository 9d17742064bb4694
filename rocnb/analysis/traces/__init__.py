"""What only a thread trace shows: waves, loop iterations, and the distance from load to wait."""
