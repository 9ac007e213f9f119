"""The people in a genotype file, and the files that say more of them."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from nuclet import _native
from nuclet._inputs import Path, is_path
from nuclet.errors import DataError


class SampleId(NamedTuple):
    """Whose a row is. A VCF gives no family, so `fid` is empty and `iid` is the sample's name."""

    fid: str
    iid: str


def sample_ids(path: Path) -> list[SampleId]:
    """The `fid` and `iid` of each row of a genotype file, in the order of `predict`'s results."""
    return [SampleId(*pair) for pair in _native.sample_ids(path)]


@dataclass(frozen=True)
class TableFile:
    """The path of a table, which carries the files to join to it wherever a path can go."""

    path: Path
    pheno: Path | None = None
    covar: Path | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @classmethod
    def of(cls, path: Path) -> "TableFile":
        return path if isinstance(path, cls) else cls(path)


def joined(X: Any, pheno: Path | None, covar: Path | None) -> Any:
    """`X`, with any files to join to it."""
    files = [file for file in (pheno, covar) if file is not None]
    if not files:
        return X
    if not all(map(is_path, [X, *files])):
        raise DataError("pheno and covar are paths, and need X to be the path of a genotype file or a table")
    return TableFile(X, pheno, covar)
