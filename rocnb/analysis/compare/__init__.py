"""Two captures side by side: which kernels correspond, what changed, and whether that passes."""
