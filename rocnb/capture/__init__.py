"""The raw record of a run, the same whether it was collected or read from a file."""

from rocnb.capture.arrays import conform
from rocnb.capture.merge import merge
from rocnb.capture.metadata import Metadata, Settings
from rocnb.capture.model import Capture
from rocnb.capture.schema import SCHEMA

__all__ = ["SCHEMA", "Capture", "Metadata", "Settings", "conform", "merge"]
