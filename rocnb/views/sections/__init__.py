"""The sections of a result."""
