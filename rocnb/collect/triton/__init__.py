"""What only Triton knows of its kernels: configurations, declared work, IR and source files."""
