"""Every error that rocnb raises. A message gives the cause and the next step."""

from typing import Any


class RocnbError(Exception):
    """The base of all of rocnb's errors."""


class OptionError(RocnbError):
    """An option is unknown, malformed or cannot be honoured."""


class DeviceError(RocnbError):
    """The device, its driver or its libraries cannot do what was asked."""


class CompileError(RocnbError):
    """A HIP kernel did not compile."""


class RegressionError(RocnbError, AssertionError):
    """A comparison did not pass its check."""


class ProgramError(RocnbError):
    """A launched program failed, or could not be recorded to its end."""

    def __init__(
        self, message: str, status: int | None = None, output: str = "", profile: Any = None
    ) -> None:
        super().__init__(message)
        self.status = status  # negative for a signal
        self.output = output  # its last lines
        self.profile = profile  # what was recorded until then


class FileError(RocnbError):
    """A capture cannot be read, or a result cannot be written."""
