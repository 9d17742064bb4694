"""What instructions compute, as far as addresses and branches need: analysis/lanes runs them."""
