"""From data frames and arrays to the columns that the native module reads. What the cells mean is decided there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from nuclet._inputs import NUMBERS, Buffer, Coded, Given, buffer, is_instance
from nuclet._native import read_numbers
from nuclet.errors import DataError

#: Whole numbers past this are not all floats.
EXACT = 2**53


def table(X: Any, known: Sequence[str] | None = None, is_named: bool = True) -> tuple[Given, int | None]:
    """A frame or an array. Also returns the number of columns if they can only be matched by position.

    `known` are a fitted model's columns, which it made up itself unless it `is_named`.
    """
    if is_instance(X, "pandas", "DataFrame"):
        labels, columns = list(X.columns), [_pandas_column(column) for _, column in X.items()]
    elif is_instance(X, "polars", "DataFrame"):
        labels, columns = X.columns, [_polars_column(column) for column in X.iter_columns()]
    elif is_instance(X, "pyarrow", "Table") or is_instance(X, "pyarrow", "RecordBatch"):
        return _named(*_arrow_columns(X), known, is_named)
    else:
        return _array(X)
    return _named(labels, columns, known, is_named)


def quantities(y: Any) -> NDArray[np.float64]:
    """A regressor's target. Text is read as a file's would be, so that `12.5%` and `$1,200` are numbers."""
    values = column_or_1d(_unmasked(y), warn=True)
    if values.dtype.kind in "OUT" and any(isinstance(value, str) for value in values):
        return np.array(read_numbers([str(value) for value in values], "y"))
    return np.ascontiguousarray(values, np.float64)


def _named(
    labels: list[Any], columns: list[Buffer | Coded], known: Sequence[str] | None, is_named: bool
) -> tuple[Given, int | None]:
    names = [str(label) for label in labels]
    has_names = is_named and any(isinstance(label, str) for label in labels)
    if has_names or (known is not None and set(known) <= set(names)):
        return Given(columns=columns, names=names), None
    return Given(columns=columns, names=None), len(columns)


def _array(X: Any) -> tuple[Given, int]:
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in NUMBERS):
        X = check_array(_unmasked(X), dtype=None, ensure_all_finite=False, input_name="X")
    if X.dtype.kind in NUMBERS:
        return Given(rows=buffer(X)), X.shape[1]
    cells = X.astype(str) if X.dtype.kind == "M" else X
    return Given(columns=[_coded(column.tolist()) for column in cells.T], names=None), X.shape[1]


def _unmasked(values: Any) -> Any:
    if not np.ma.is_masked(values):
        return values
    return np.where(values.mask, np.nan if values.dtype.kind in NUMBERS else None, values.data)


def _numbers(values: NDArray[Any]) -> Buffer:
    return buffer(values[:, None])


def _is_exact(least: Any, greatest: Any) -> bool:
    """Whether whole numbers survive as floats. Longer ones are codes, and go as text."""
    return least is None or bool(-EXACT < least and greatest < EXACT)


def _pandas_column(column: Any) -> Buffer | Coded:
    kind = column.dtype.kind
    if kind in NUMBERS and len(column):
        values = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
        if kind in "bf" or _is_exact(float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
            return _numbers(values)
    codes, levels = column.factorize()
    # Many moments are spelled far faster together than one by one.
    are_moments = is_instance(levels, "pandas", "DatetimeIndex") and not levels.is_normalized
    texts = levels.astype(str).tolist() if are_moments else [str(level) for level in levels]
    return texts, np.ascontiguousarray(codes, np.int64)


def _polars_column(column: Any) -> Buffer | Coded:
    kind = column.dtype
    if kind.is_nested() or is_instance(kind, "polars", "Object"):
        raise _nested(column.name)
    if is_instance(kind, "polars", "Duration"):
        return _numbers(column.to_numpy() / np.timedelta64(1, "s"))
    if len(column) and (kind.is_float() or kind.is_integer() and _is_exact(column.min(), column.max())):
        return _numbers(column.to_numpy())
    texts = column.cast(str)
    # A dense rank is the index into the sorted levels, counted from 1.
    codes = texts.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    return texts.drop_nulls().unique().sort().to_list(), codes


def _arrow_columns(X: Any) -> tuple[list[str], list[Buffer | Coded]]:
    """Without an index that pandas left in it, as the frame itself would be read."""
    index = (X.schema.pandas_metadata or {}).get("index_columns", [])
    kept = [(name, column) for name, column in zip(X.schema.names, X.columns, strict=True) if name not in index]
    return [name for name, _ in kept], [_arrow_column(name, column) for name, column in kept]


def _arrow_column(name: str, column: Any) -> Buffer | Coded:
    from pyarrow import compute, types

    kind = column.type
    if types.is_nested(kind):
        raise _nested(name)
    if types.is_duration(kind):
        return _numbers(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    is_whole = types.is_integer(kind) and _is_exact(compute.min(column).as_py(), compute.max(column).as_py())
    if len(column) and (types.is_floating(kind) or is_whole):
        return _numbers(column.to_numpy(zero_copy_only=False))
    texts = column.cast("large_string")
    levels = texts.unique().drop_null()
    codes = compute.index_in(texts, levels).fill_null(-1).to_numpy(zero_copy_only=False)
    return levels.to_pylist(), codes.astype(np.int64)


def _nested(name: str) -> DataError:
    return DataError(f"column '{name}' is nested (a list, a map or a struct): flatten it, or leave it out")


def _coded(cells: list[Any]) -> Coded:
    levels: dict[str, int] = {}
    codes = [levels.setdefault("" if cell is None else str(cell), len(levels)) for cell in cells]
    return list(levels), np.array(codes, np.int64)
