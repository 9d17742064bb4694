"""What a result is made of."""
