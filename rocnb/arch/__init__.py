"""What differs between GPU architectures. No other code names a target or tests a vendor."""
