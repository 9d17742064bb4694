"""The host side of a run: Python lines, stacks, calls, locks, GPU readings and overhead."""

from rocnb.collect.host.overhead import with_overhead
from rocnb.collect.host.probes import CellProbes, ProgramProbes, host_notes
from rocnb.collect.host.settings import host_settings

__all__ = ["CellProbes", "ProgramProbes", "host_notes", "host_settings", "with_overhead"]
