"""From what users hold to what the native module reads. What the values mean is decided there."""

import io
import os
import sys
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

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
