"""Every error that rocnb raises. A message gives the cause and the next step."""


class RocnbError(Exception):
    """The base of all of rocnb's errors."""


class OptionError(RocnbError):
    """An option is unknown, malformed or cannot be honoured."""


class DeviceError(RocnbError):
    """The device, its driver or its libraries cannot do what was asked."""


class CompileError(RocnbError):
    """A HIP kernel did not compile."""


class FileError(RocnbError):
    """A capture cannot be read, or a result cannot be written."""
