"""What differs between GPU architectures."""
