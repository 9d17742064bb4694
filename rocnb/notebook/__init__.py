"""Magics and the sidebar's messages."""
