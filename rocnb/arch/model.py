"""`Arch`: the rules for one kind of GPU. A rule that rocnb does not know is None."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol


class Operation(NamedTuple):
    category: str
    counters: tuple[str, ...] = ()  # the wait counters that count it until it completes
    in_order: bool = True  # whether it completes after all that its counter counted before
    reads: bool = False  # whether it brings data back
    width: int | None = None  # in bytes for each lane


class InstructionSet(Protocol):
    """Reads disassembled instructions. Blame needs `wait_counters`, which may be empty."""

    wait_counters: tuple[str, ...]

    def operation(self, text: str) -> Operation: ...
    def wait_limits(self, text: str) -> dict[str, int]: ...
    def registers(self, text: str) -> tuple[frozenset[str], frozenset[str]]: ...
    def falls_through(self, text: str) -> bool: ...
    def branch_target(
        self, offsets: Sequence[int], texts: Sequence[str], at: int
    ) -> int | None: ...


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The resources that bound occupancy. A granule is the unit in which one is allocated."""

    wave_size: int
    waves_per_simd: int
    simds_per_cu: int
    vgprs: int  # for each lane of a SIMD, with the accumulation registers
    vgpr_granule: int
    sgprs: int  # for each SIMD
    barriers: int  # for each compute unit; a workgroup of several waves needs one
    lds_bytes: int  # for each compute unit
    lds_granule: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Counters:
    """How hardware counters become metrics, and the peaks that those are held against."""

    table: Path  # of metrics and their formulas
    metric_set: str  # the name under which the table lists this architecture's rows
    expand: Callable[[str], str | None]  # the formula that a word of the table stands for
    hbm_gb_per_s: Mapping[str, float]  # by model; the first stands in where none is named
    cautions: Mapping[str, str]  # by a pattern for a metric's block and name
    l2_channels_per_xcd: int = 16
    lds_banks: int = 32
    scheduler_pipes: int = 4
    xcds: int | None = None  # where every GPU of the architecture has the same number


@dataclass(frozen=True, kw_only=True)
class Arch:
    name: str | None = None  # the compiler's target, without its features
    vendor: str | None = None
    instructions: InstructionSet | None = None
    limits: Limits | None = None
    counters: Counters | None = None
    api_domain: str = "HIP_RUNTIME_API_EXT"  # what rocpd calls the traced runtime calls
    smi_library: str | None = None  # reads power, temperature and load
    lost_in_a_crash: str = "its last 20 ms or so"  # what a killed program has not yet written
    missing: str | None = None  # tells the user which results this GPU lacks, and why
    blame_error: tuple[str, str] | None = None  # the cause and remedy, where blame is refused

    @property
    def has_blame(self) -> bool:
        return bool(self.instructions and self.instructions.wait_counters)
