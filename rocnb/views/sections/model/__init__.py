"""The model behind the kernels."""
