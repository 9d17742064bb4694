"""What every device does for a profile. By itself, it is the host with no GPU."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rocnb import _native
from rocnb.errors import DeviceError
from rocnb.options import Options

Settings = dict[str, list[str]]

_FORKED_WITH_NO_EXEC = 0x40


@dataclass(frozen=True)
class Arming:
    """What `rocnb.arm` was asked for."""

    pc_sampling: bool = True
    method: str | None = None
    interval: int | None = None
    sdk_sampler: bool = False
    counters: bool = False


class KnownCounter(NamedTuple):
    block: str | None  # of the hardware; None if it is derived from others
    meaning: str
    sources: tuple[str, ...]  # the hardware's counters that it needs


class Device:
    kind = "host"
    smi_library: str | None = None  # reads power, temperature and load

    def __init__(self, why_no_gpu: str = "") -> None:
        self.why_no_gpu = why_no_gpu

    @property
    def has_gpu(self) -> bool:
        return not self.why_no_gpu

    def prepare(self, options: Options) -> None:
        """Make this process ready to record, or raise before anything runs."""
        self.check_launch(options)

    def why_untraced(self) -> DeviceError | None:
        """Why this process's launches cannot be traced, although it has a GPU."""
        return None

    def after_cell(self) -> None:
        """Runs after each cell of a notebook, profiled or not."""

    def check_started(self) -> None:
        """Raise if the session that has just started cannot record this device."""

    def check_launch(self, options: Options) -> None:
        """Raise if another process on this machine could not record with these options."""
        if options.pc_sampling or options.counts:
            asked = f"--block {' '.join(options.block)}" if options.block else "Counting"
            raise self._lacks_gpu(f"{asked} needs a GPU")

    def check_attach(self, options: Options) -> None:
        """Raise if a process that is already running could not record with these options."""
        self.check_launch(options)

    def check_no_sampler(self) -> None:
        """Raise if another process may be sampling, so that counting would not be safe."""

    def counter_architecture(self) -> str:
        """The kind of GPU that counters would be read on. Raises if there can be none."""
        raise self._lacks_gpu("Counters need an AMD GPU")

    def counters(self) -> dict[str, KnownCounter]:
        """Those that `counter_architecture` has, by name."""
        return {}

    def settings(self) -> Settings:
        """What the collector needs to know of the device, here or in a launched program."""
        return {}

    def cell_settings(self) -> Settings:
        """What it also needs to know to record this very process."""
        return {}

    def attachable_settings(self) -> Settings:
        """What a program must set up at its start, to serve whoever attaches later."""
        return {}

    def child_settings(self) -> Settings:
        """What a child process must set up at its start, to record along with this one."""
        return self.settings()

    def is_in_use(self) -> bool:
        """Whether this process has started the GPU's runtime, which a forked child cannot use."""
        return False

    def is_held_by(self, pid: int) -> bool:
        """Whether another process has started the GPU's runtime."""
        return False

    def synchronise(self) -> None:
        """Wait for all of this process's GPU work. It may never return."""

    def why_no_launches(self) -> str:
        return f"This profile has the host alone, because {self.why_no_gpu}."

    def _lacks_gpu(self, need: str) -> DeviceError:
        return DeviceError(
            f"{need}, and {self.why_no_gpu}.",
            "To try rocnb on the simulated device, set ROCNB_DEVICE=sim or call "
            "rocnb.arm(device='sim').",
        )


def maps_any(pid: int, *files: str) -> bool:
    """Whether a process has mapped a file with one of these in its path."""
    with contextlib.suppress(OSError):
        maps = Path(f"/proc/{pid}/maps").read_bytes()
        return any(file.encode() in maps for file in files)
    return False


def is_bare_fork(pid: int) -> bool:
    """Whether a process still runs the program of the one that it was forked from."""
    with contextlib.suppress(OSError, IndexError):
        flags = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[6])
        return bool(flags & _FORKED_WITH_NO_EXEC)
    return False


@contextlib.contextmanager
def native_errors(remedy: str = "") -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(str(error), remedy) from None


def check_gpu_ids(options: Options, gpus: list[_native.Gpu]) -> None:
    numbers = [gpu.number for gpu in gpus]
    if absent := [number for number in options.gpu_id if number not in numbers]:
        raise DeviceError(f"There is no GPU {absent[0]}.", f"Give --gpu-id one of {numbers}.")
