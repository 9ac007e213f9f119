"""Small, robust picture classifiers and a search for high-order interactions in tables, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING

from nuclet._native import VERSION as __version__
from nuclet.errors import DataError, ModelFileError, NucletError, NucletWarning, OptionsError, UnsupportedError

if TYPE_CHECKING:
    from nuclet._load import load
    from nuclet._pictures import ImageClassifier
    from nuclet._report import Report
    from nuclet._samples import SampleId, sample_ids
    from nuclet._tables import HigherOrderClassifier, NucleusClassifier, TermClassifier, TermRegressor

__all__ = [
    "DataError",
    "HigherOrderClassifier",
    "ImageClassifier",
    "ModelFileError",
    "NucletError",
    "NucletWarning",
    "NucleusClassifier",
    "OptionsError",
    "Report",
    "SampleId",
    "TermClassifier",
    "TermRegressor",
    "UnsupportedError",
    "__version__",
    "load",
    "sample_ids",
]


def __getattr__(name: str) -> object:
    """Importing scikit-learn takes a second, which the `nuclet` command must not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'nuclet' has no attribute {name!r}")
    home = {
        "ImageClassifier": "_pictures",
        "Report": "_report",
        "SampleId": "_samples",
        "load": "_load",
        "sample_ids": "_samples",
    }.get(name, "_tables")
    return getattr(import_module(f"nuclet.{home}"), name)


def __dir__() -> list[str]:
    return __all__
