"""The model behind the kernels: operators, modules, communication and memory."""
