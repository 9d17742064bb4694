"""What rocprofv3 writes: JSON, CSV sets, rocpd and the output for its viewer."""
