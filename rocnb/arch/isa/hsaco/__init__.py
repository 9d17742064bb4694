"""AMD's code objects: their kernels, instructions and line tables."""
