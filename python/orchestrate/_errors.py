"""What the package raises and warns with."""


class Error(Exception):
    """The base of the other two."""


class InputError(Error, ValueError):
    """A case, an option or a model is wrong, or the case is too large for the memory."""


class DeviceError(Error, RuntimeError):
    """A device, a link or the disk failed."""


class RunWarning(UserWarning):
    """One of a report's warnings, as soon as it arises."""
