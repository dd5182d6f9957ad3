"""Parquet."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from konkyo_corpus.errors import KonkyoError
from konkyo_corpus.tables.source import check_expansion
from konkyo_corpus.tables.table import Table

_ROWS_IN_A_BATCH = 2_000
_ROWS_MEASURED_AT_ONCE = 100_000
_BYTES_A_VALUE = 8


def read_parquet(path: Path, stream: IO[bytes]) -> Table:
    from pyarrow import ArrowException, parquet, string, types

    def damaged(error: Exception) -> KonkyoError:
        return KonkyoError(
            "{path} is a damaged {kind} file ({cause}). Copy it again.",
            path=path,
            kind="Parquet",
            cause=error,
        )

    def values(column: Any) -> Any:
        # Hive and Impala write text as bytes, and Python has no type for nanoseconds.
        kind = column.type
        if types.is_temporal(kind) or types.is_binary(kind) or types.is_large_binary(kind):
            with suppress(ArrowException):
                column = column.cast(string())
        return column.to_pylist()

    def cells() -> Iterator[list[object]]:
        try:
            for batch in file.iter_batches(batch_size=_ROWS_IN_A_BATCH):
                columns = map(values, batch.columns)
                yield from map(list, zip(*columns, strict=True))
        except (ArrowException, OSError) as error:
            raise damaged(error) from None

    try:
        file = parquet.ParquetFile(stream)
        for size in _sizes(stream, file.metadata):
            check_expansion(path, os.fstat(stream.fileno()).st_size, size)
    except (ArrowException, OSError) as error:
        raise damaged(error) from None
    metadata = {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in (file.schema_arrow.metadata or {}).items()
    }
    return Table(path, "parquet", file.schema_arrow.names, enumerate(cells(), 1), metadata=metadata)


def _sizes(stream: IO[bytes], metadata: Any) -> Iterator[int]:
    """Ever closer lower bounds on the bytes of the values, found without expanding any."""
    from pyarrow import parquet

    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    yield sum(chunk.total_uncompressed_size for chunk in chunks)
    yield (size := _BYTES_A_VALUE * sum(chunk.num_values for chunk in chunks))
    texts = (chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY")
    if coded := sorted({chunk.path_in_schema for chunk in texts if chunk.has_dictionary_page}):
        file = parquet.ParquetFile(stream, read_dictionary=coded)
        for group in range(metadata.num_row_groups):
            for batch in file.iter_batches(_ROWS_MEASURED_AT_ONCE, [group], coded):
                yield (size := size + sum(map(_decoded_bytes, batch.columns)))


def _decoded_bytes(array: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(array.type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_decoded_bytes, array.flatten()))
    return _decoded_bytes(array.values) if types.is_nested(array.type) else 0
