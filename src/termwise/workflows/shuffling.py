"""Shuffling more rows than fit in memory, through files.

Rows are partitioned into bucket files by a random key. A bucket that is still too large is
partitioned again, by the key's next bits.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from termwise.batching import batches_by_size
from termwise.progress import tracked

KEY = "key"
"""The column of random 64-bit integers that orders the rows. Rows with one key stay together."""

_BUCKET_BITS = 6


def spill(tables: Iterable[pa.Table], folder: Path, depth: int = 0) -> list[Path]:
    """Write each row to the bucket that some bits of its key pick. Return the buckets."""
    writers: dict[int, pa.ipc.RecordBatchStreamWriter] = {}
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        for table in tables:
            buckets = (table[KEY].to_numpy() >> (depth * _BUCKET_BITS)) % 2**_BUCKET_BITS
            for bucket in np.unique(buckets).tolist():
                if bucket not in writers:
                    file = stack.enter_context(pa.OSFile(str(folder / f"{bucket}.arrow"), "wb"))
                    writers[bucket] = stack.enter_context(pa.ipc.new_stream(file, table.schema))
                writers[bucket].write_table(table.take(np.flatnonzero(buckets == bucket)))
    return [folder / f"{bucket}.arrow" for bucket in sorted(writers)]


def _read(bucket: Path) -> Iterator[pa.Table]:
    """Yield a bucket's rows, and then delete its file."""
    with pa.OSFile(str(bucket)) as file:
        for batch in pa.ipc.open_stream(file):
            yield pa.Table.from_batches([batch])
    bucket.unlink()


def _joined(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Join small tables until they reach `size` bytes."""
    return map(pa.concat_tables, batches_by_size(tables, lambda table: table.nbytes, size))


def _pieces(buckets: Iterable[Path], size: int, depth: int) -> Iterator[pa.Table]:
    """Yield the buckets' rows in pieces that are small beside `size`."""
    for bucket in buckets:
        if bucket.stat().st_size <= size // 4:
            yield pa.concat_tables(_read(bucket))
        elif (depth + 1) * _BUCKET_BITS > 64:  # All its rows have one key.
            yield from _read(bucket)
        else:
            smaller = spill(_joined(_read(bucket), size), bucket.with_suffix(""), depth)
            yield from _pieces(smaller, size, depth + 1)


def shuffled(buckets: list[Path], size: int) -> Iterator[pa.Table]:
    """Yield the buckets' rows as random batches of about `size` bytes, deleting the files."""
    return _joined(_pieces(tracked(buckets, "Learning", len(buckets)), size, 1), size)
