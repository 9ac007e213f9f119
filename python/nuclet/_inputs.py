"""From what users hold to what the native module reads. What the values mean is decided there."""

import io
import os
import sys
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from nuclet.errors import DataError

Path: TypeAlias = str | os.PathLike[str]
Buffer: TypeAlias = tuple[str, tuple[int, ...], bool, NDArray[np.uint8]]
Coded: TypeAlias = tuple[list[str], NDArray[np.int64]]
#: Examples, with the attributes of one form of `Given` or `Labelled` in crates/python.
Given: TypeAlias = SimpleNamespace

NUMBERS = "biuf"


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, (str, os.PathLike))


def is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module, which need not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def buffer(array: NDArray[Any]) -> Buffer:
    """A view of the array's memory, or a copy if that has gaps."""
    fortran = array.flags.fnc
    return array.dtype.str, array.shape, fortran, array.ravel("F" if fortran else "C").view(np.uint8)


def picture_parts(X: Any) -> list[Any]:
    if type(X) is np.ndarray and X.dtype.kind in NUMBERS:
        return [buffer(X)]
    if _is_one_picture(X):
        return [_picture(X)]
    if hasattr(X, "__array__"):
        X = np.asarray(X)
        if X.dtype.kind in NUMBERS:
            return [buffer(X)]
        X = X[:, 0] if X.shape[1:] == (1,) else X
    items = [item if _is_one_picture(item) else _pixels(item) for item in X]
    # Pictures of one shape are one array, so that black and white are judged once for them all.
    if items and all(isinstance(item, np.ndarray) and _is_like(item, items[0]) for item in items):
        stack = np.stack(items)
        return [buffer(stack[..., None] if stack.ndim == 3 else stack)]
    return [_picture(item) for item in items]


def _is_one_picture(item: object) -> bool:
    return is_path(item) or isinstance(item, bytes) or is_instance(item, "PIL.Image", "Image")


def _is_like(array: NDArray[Any], other: Any) -> bool:
    return (array.shape, array.dtype) == (other.shape, other.dtype)


def _pixels(item: object) -> NDArray[Any]:
    array = np.asarray(item)
    array = np.array(array.tolist()) if array.dtype == object else array
    if array.dtype.kind not in NUMBERS or array.ndim == 0:
        raise DataError(f"a picture is an array, a path, a file's bytes or a PIL picture, not {type(item).__name__}")
    return array


def _picture(item: Any) -> Any:
    if is_path(item):
        return os.fsdecode(item)
    if isinstance(item, bytes):
        return item
    if isinstance(item, np.ndarray):
        return buffer(item[None, ..., None] if item.ndim == 2 else item[None])
    from PIL import ImageOps

    # Upright, as its file would be read.
    picture = ImageOps.exif_transpose(item)
    if picture.mode in ("L", "RGB") and "transparency" not in picture.info:
        return picture.width, picture.height, len(picture.mode), picture.tobytes()
    # Transparency and other depths then follow the rules for files.
    file = io.BytesIO()
    if picture.mode[0] in "IF":
        picture.save(file, "TIFF")
    else:
        picture.convert("RGBA").save(file, "PNG", compress_level=0)
    return file.getvalue()


def table(X: Any, by_name: bool) -> tuple[Given, int | None]:
    """A frame or an array. Also returns the number of columns if they can only be matched by position."""
    if is_instance(X, "pandas", "DataFrame"):
        columns = [_pandas_column(column) for _, column in X.items()]
    elif is_instance(X, "polars", "DataFrame"):
        columns = [_polars_column(column) for column in X.iter_columns()]
    else:
        if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in NUMBERS):
            X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        if X.dtype.kind in NUMBERS:
            return Given(rows=buffer(X)), X.shape[1]
        return Given(columns=[_coded(column.tolist()) for column in X.T], names=None), X.shape[1]
    if by_name and all(isinstance(name, str) for name in X.columns):
        return Given(columns=columns, names=list(X.columns)), None
    return Given(columns=columns, names=None), len(columns)


def _pandas_column(column: Any) -> Buffer | Coded:
    if column.dtype.kind in NUMBERS and len(column):
        is_plain = isinstance(column.dtype, np.dtype)
        return buffer((column.to_numpy() if is_plain else column.to_numpy(float, na_value=np.nan))[:, None])
    codes, levels = column.factorize()
    return [str(level) for level in levels], np.ascontiguousarray(codes, np.int64)


def _polars_column(column: Any) -> Buffer | Coded:
    if (column.dtype.is_float() or column.dtype.is_integer()) and len(column):
        return buffer(column.to_numpy()[:, None])
    texts = column.cast(str)
    # A dense rank is the index into the sorted levels, counted from 1.
    codes = texts.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    return texts.drop_nulls().unique().sort().to_list(), codes


def _coded(cells: list[Any]) -> Coded:
    levels: dict[str, int] = {}
    codes = [levels.setdefault("" if cell is None else str(cell), len(levels)) for cell in cells]
    return list(levels), np.array(codes, np.int64)
