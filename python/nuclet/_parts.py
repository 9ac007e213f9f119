"""The scan of all pairs of columns, cut into parts that run on a Dask cluster."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nuclet import _native
from nuclet._inputs import Given

if TYPE_CHECKING:
    from dask.distributed import Client


def scan(client: Client, data: Given, options: str, parts: int | None) -> list[str]:
    """Every part's result. A table in memory is sent to each worker once; a path must be readable there."""
    cluster: Any = client
    count = max(1, len(cluster.nthreads())) if parts is None else parts
    (shared,) = cluster.scatter([data], broadcast=True, hash=False)
    futures = [cluster.submit(_part, shared, options, part + 1, count, pure=False) for part in range(max(count, 1))]
    return list(cluster.gather(futures))


def _part(data: Given, options: str, part: int, parts: int) -> str:
    return _native.scan_pairs([data], options, part, parts)
