"""What the host side does around a profiled cell or program."""

from collections.abc import Sequence
from pathlib import Path

from rocnb.capture import Capture
from rocnb.collect.recording import Recording
from rocnb.options import Options
from rocnb.runtime.device import Device


class CellProbes:
    def __init__(self, options: Options, device: Device) -> None:
        self._options, self._device = options, device

    def check(self) -> None:
        """Raise, before anything starts, for what cannot be honoured."""

    def start(self) -> None:
        """The session has just started."""

    def stop(self) -> None:
        """The session is about to close. Any thread may call this."""

    def add_to(self, capture: Capture, recording: Recording) -> Capture:
        return capture


class ProgramProbes:
    def __init__(self, options: Options, device: Device, folder: Path) -> None:
        self._options, self._device, self._folder = options, device, folder
        self.preloads: list[Path] = []

    def check(self, command: Sequence[str]) -> None:
        """Raise, before anything starts, for what cannot be honoured."""

    def command(self, words: Sequence[str]) -> list[str]:
        return list(words)

    def start(self, pid: int) -> None:
        """The program has just started."""

    def stop(self) -> None:
        """The program has ended."""

    def add_to(self, capture: Capture, recording: Recording, pid: int) -> Capture:
        return capture
