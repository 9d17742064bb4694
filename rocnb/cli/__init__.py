"""The `rocnb` command."""

from rocnb.cli.main import main

__all__ = ["main"]
