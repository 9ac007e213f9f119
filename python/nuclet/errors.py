"""What can go wrong, sorted by who can mend it. A file that cannot be read or written raises `OSError`."""

import warnings


class NucletError(Exception):
    """The base of nuclet's exceptions."""


class OptionsError(NucletError, ValueError):
    """A parameter is wrong, or does not suit the model."""


class DataError(NucletError, ValueError):
    """The data is malformed, past a limit, or does not suit the model."""


class ModelFileError(NucletError, ValueError):
    """A model file is damaged, foreign or from a later release."""


class UnsupportedError(NucletError):
    """This kind of model cannot do what was asked."""


class NucletWarning(UserWarning):
    """Something was skipped or decided while the data was read."""


def warn(message: str) -> None:
    warnings.warn(message, NucletWarning, stacklevel=3)
