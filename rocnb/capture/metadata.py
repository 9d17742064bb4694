"""What is known about a run as a whole. It is plain data, and never the user's environment."""

from dataclasses import dataclass, field
from typing import Annotated

import msgspec

# Checked as a manifest is read, since these meet the tables' columns.
Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


@dataclass(frozen=True)
class Settings:
    """The options that change what was measured, under their names in `Options`."""

    domains: tuple[str, ...] | None = None  # None for all of them
    regions: tuple[str, ...] = ()
    kernel: tuple[str, ...] = ()
    dispatch: tuple[tuple[Int64, Int64], ...] = ()  # first and last launch of each range
    gpu_id: tuple[Int64, ...] = ()
    sample_clock: str = "wall"
    memory: bool = False
    threads: bool = False
    functions: bool = False
    cluster: bool = False
    pmc: tuple[str, ...] = ()
    # Each option that an environment variable set, with the variable's name. Free text from a
    # variable is not kept, so `regions` is then empty.
    from_environment: tuple[tuple[str, str], ...] = ()

    def traces(self, domain: str) -> bool:
        """False if `--domains` left this domain out."""
        return self.domains is None or domain in self.domains


@dataclass(frozen=True)
class Metadata:
    """A field that is added later needs a default, so that older files still open."""

    origin: str  # "cell", "launch", "attach" or a file format
    name: str | None = None
    device: str | None = None
    vendor: str | None = None  # "amd" or "nvidia"
    simulated: bool = False
    # The profiled span. A file's is unknown, so its GPU activity stands in.
    start_ns: Int64 | None = None
    end_ns: Int64 | None = None
    # How long, at each end of that span, the profiler itself was starting and stopping.
    starting_ns: Int64 | None = None
    stopping_ns: Int64 | None = None
    imported: tuple[str, ...] = ()  # those of JAX and CuPy that a cell's process had loaded
    # The run's packages that were installed outside site-packages: their paths, each with a "/".
    installed: tuple[str, ...] = ()
    # False where timestamps come from several passes, so that only durations mean anything.
    has_timeline: bool = True
    blocks: tuple[str, ...] = ()
    formulas: tuple[tuple[str, str], ...] = ()  # the user's own metrics, each with its name
    sampling_method: str | None = None
    sampling_interval: Int64 | None = None
    settings: Settings = Settings()
    # Hardware facts that metrics need, by rocprof-compute's names in sysinfo.csv.
    machine: dict[str, float | str] = field(default_factory=dict)
    # Measured roofline ceilings in GB/s and GFLOP/s, by the names in roofline.csv.
    peaks: dict[str, float] = field(default_factory=dict)
    # The counter that a workload's merged file calls SQ_ACCUM_PREV_HIRES: that of its first pass.
    merged_accumulator: str | None = None
    filtered: bool = False  # launches were removed by name or number, so idle time is unknown
    dropped_launches: Int64 = 0  # seen, but with no completion or no usable record
    skipped_launches: Int64 = 0  # left out by regions, pause or a filter
    dropped_records: Int64 = 0  # samples, calls, copies and markers known to be lost
    repaired_records: Int64 = 0  # those of a file that could not be true as they stood
    invalid_samples: Int64 = 0
    partial: str | None = None  # why the run ended early, such as "the code was interrupted"
    # Sentences for the user about fallbacks, losses and empty tables.
    notes: tuple[str, ...] = ()

    @property
    def is_live(self) -> bool:
        """Whether rocnb's own collector recorded the run."""
        return self.origin in ("cell", "launch", "attach")
