"""A model's labels are text. Python's keep their type, and their order in `classes_`."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from nuclet._inputs import NUMBERS, Coded, buffer
from nuclet._native import spell
from nuclet.errors import DataError


def encode(values: Any, name: str) -> tuple[NDArray[Any], Coded]:
    """The distinct values in sorted order; their texts, and each example's index into them."""
    if np.ma.is_masked(values):
        raise DataError(f"{name} has masked values: remove those examples")
    array = column_or_1d(values, warn=True)
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        # NumPy has turned any NaN among the texts into "nan".
        array = np.array(values, object).ravel()
    try:
        distinct, codes = np.unique(array, return_inverse=True)
    except TypeError as error:
        raise DataError(f"{name} has missing values, or mixes text and numbers") from error
    if distinct.dtype == object:
        plain = np.array(distinct.tolist())
        distinct = plain if plain.dtype.kind in NUMBERS + "U" else distinct
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        raise DataError(f"{name} has NaN or infinite values: remove those examples")
    return distinct, (texts(distinct), np.ascontiguousarray(codes, np.int64))


def texts(values: NDArray[Any]) -> list[str]:
    if len(values) and values.dtype.kind in NUMBERS + "S":
        return spell(buffer(values))
    return [str(value) for value in values]


def decode(labels: list[str]) -> NDArray[Any]:
    """Labels that came from files, in sorted order: whole numbers or booleans if all are spelled as such."""
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return np.sort(np.array(labels).astype(np.int64))
    return np.array([False, True]) if labels == ["false", "true"] else np.sort(np.array(labels))
