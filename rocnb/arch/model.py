"""`Arch`: the rules for one kind of GPU. A rule that rocnb does not know is None."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from rocnb.arch.semantics.waves import Semantics


class Operation(NamedTuple):
    category: str
    counters: tuple[str, ...] = ()  # the wait counters or scoreboards that it holds until it ends
    in_order: bool = True  # whether it completes after all that its counter counted before
    reads: bool = False  # whether it brings data back
    width: int | None = None  # in bytes for each lane
    atomic: bool = False
    exchange: bool = False  # between lanes, through the hardware of LDS but with no address
    flow: str | None = None  # of a branch: "jump", "call", "return" or "end"
    flops: int = 0  # of a matrix instruction, for the whole wave
    precision: str | None = None  # of its inputs, as in arch/peaks.py


class InstructionSet(Protocol):
    """Reads disassembled instructions. A set of registers is as in semantics/registers.py."""

    wait_counters: tuple[str, ...]
    scoreboards: tuple[str, ...]  # the stall reasons of a wait for a register
    loads_arguments: bool  # whether ordinary loads bring a kernel its arguments
    waves_mask: int  # the register that says which lanes are active, if there is one
    vector_registers: int

    def operation(self, text: str) -> Operation: ...
    def wait_limits(self, text: str) -> dict[str, int]: ...
    def registers(self, text: str) -> tuple[int, int]:
        """Those that an instruction writes, and those that it reads."""

    def sources_of(self, text: str, results: int) -> int:
        """Those from which it computes some of its results."""

    def address_registers(self, text: str) -> int:
        """Those that say where an access goes, and for which lanes."""

    def overwrites(self, text: str) -> bool:
        """Whether all of a wave's active lanes get its results."""

    def indexes_scratch(self, text: str) -> bool:
        """Whether an access to scratch memory has an address that is computed as it runs."""

    def falls_through(self, text: str) -> bool: ...
    def rejoins_at(self, texts: Sequence[str], at: int) -> int | None:
        """Where the lanes that the branch at position `at` parts run together again."""

    def branch_targets(self, offsets: Sequence[int], texts: Sequence[str], at: int) -> list[int]:
        """The offsets to which the instruction at position `at` may jump, if they are known."""


class Phases(NamedTuple):
    """The lanes of an LDS access that are served together, and so can conflict."""

    banks: int
    lanes: tuple[tuple[int, ...], ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Memory:
    fetch_bytes: int  # the least that moves between a compute unit and L2
    banks: int = 32  # of LDS, each four bytes wide
    # By width. Other accesses are served in order of lane, as many at once as the banks are wide.
    read_phases: Mapping[int, Phases] = field(default_factory=dict)

    def phases(self, width: int, reads: bool, wave_size: int) -> Phases:
        if reads and width in self.read_phases:
            banks, lanes = self.read_phases[width]
            return Phases(banks, tuple(group for group in lanes if group[0] < wave_size))
        size = min(4 * self.banks // max(1 << (width - 1).bit_length(), 4), wave_size)
        starts = range(0, wave_size, size)
        return Phases(self.banks, tuple(tuple(range(at, at + size)) for at in starts))


@dataclass(frozen=True)
class Terms:
    """A vendor's own words."""

    language: str = "HIP"
    wave: str = "wave"
    lane: str = "lane"
    workgroup: str = "workgroup"
    lds: str = "LDS"
    scratch: str = "scratch memory"
    simd: str = "SIMD"
    compute_unit: str = "compute unit"
    vgprs: str = "VGPRs"
    matrix_units: str = "matrix cores"
    line_tables: str = "-gline-tables-only"
    register_cap: str = "waves_per_eu"  # Triton's option


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The resources that bound occupancy. A granule is the unit in which one is allocated."""

    wave_size: int
    waves_per_simd: int
    simds_per_cu: int
    vgprs: int  # for each lane of a SIMD, with the accumulation registers
    vgpr_granule: int
    sgprs: int | None  # for each SIMD; None where every wave has its own
    barriers: int  # for each compute unit; a workgroup of several waves needs one
    lds_bytes: int  # for each compute unit
    lds_granule: int
    lds_reserved: int = 0  # what the system takes for each workgroup
    workgroups: int | None = None  # for each compute unit, however small they are
    # Up to so many threads, registers are counted for single waves, as the compiler counts them.
    small_workgroup: int = 0

    def for_waves_of(self, lanes: int) -> "Limits":
        """A kernel that is built for twice the lanes finds half the registers."""
        times = max(lanes // self.wave_size, 1)
        vgprs, granule = self.vgprs // times, self.vgpr_granule // times
        return replace(self, wave_size=self.wave_size * times, vgprs=vgprs, vgpr_granule=granule)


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
    semantics: Semantics | None = None
    memory: Memory | None = None
    terms: Terms = Terms()
    issue_cycles: float = 1  # between a SIMD's vector instructions
    limits: Limits | None = None
    counters: Counters | None = None
    api_domain: str = "HIP_RUNTIME_API_EXT"  # what rocpd calls the traced runtime calls
    # From a target's name, the backend and the architecture as Triton spells them.
    triton_target: Callable[[str], tuple[str, str | int]] | None = None
    lost_in_a_crash: str = "its last 20 ms or so"  # what a killed program has not yet written
    missing: str | None = None  # tells the user which results this GPU lacks, and why

    @property
    def has_blame(self) -> bool:
        return self.instructions is not None
