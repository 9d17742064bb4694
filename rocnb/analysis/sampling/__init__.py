"""PC samples, and the instructions that cause them."""
