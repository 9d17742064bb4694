"""CDNA, the family of AMD's Instinct GPUs. Each of its architectures is a file in arch/targets."""
