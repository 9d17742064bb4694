"""Every error that rocnb raises. Each has a cause and, where there is one, a remedy."""

from typing import Any


class RocnbError(Exception):
    """The base of all of rocnb's errors.

    `cause` says what went wrong and `remedy` what to do next, both in whole sentences. The
    message is the two together.
    """

    def __init__(self, cause: str, remedy: str = "") -> None:
        separator = " " if remedy and not cause.endswith("\n") else ""
        super().__init__(cause + separator + remedy)
        self.cause, self.remedy = cause, remedy


class OptionError(RocnbError):
    """An option is unknown, malformed or cannot be honoured."""


class DeviceError(RocnbError):
    """The device, its driver or its libraries cannot do what was asked."""


class CompileError(RocnbError):
    """A HIP kernel did not compile."""


class RegressionError(RocnbError, AssertionError):
    """A comparison did not pass its check."""

    reasons: tuple[str, ...] = ()


class ProgramError(RocnbError):
    """A launched program failed, or could not be recorded to its end."""

    def __init__(self, cause: str, remedy: str = "", status: int | None = None, output: str = ""):
        super().__init__(cause, remedy)
        self.status = status  # negative for a signal
        self.output = output  # its last lines
        self.profile: Any = None  # what was recorded until then


class FileError(RocnbError):
    """A capture cannot be read, or a result cannot be written."""
