"""The host's sections."""
