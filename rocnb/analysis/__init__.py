"""Pure functions from a `Capture` to DataFrames. No I/O happens here."""

from rocnb.capture import Capture, Metadata

__all__ = ["Capture", "Metadata"]
