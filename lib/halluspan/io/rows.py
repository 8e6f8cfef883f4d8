"""Rows from any source. A file's content decides its format before its name does."""

import sys
from collections.abc import Iterator
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.json_rows import first_lines, json_rows
from halluspan.io.opening import JSON_SUFFIXES, TABLE_SUFFIXES, InputFile, Row, suffix
from halluspan.io.safe_cells import MARKER, restore
from halluspan.io.table_rows import table_rows

_UNREADABLE = {
    b"PK\x03\x04": "an Excel workbook or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file. Save it as CSV",
    b"%PDF-": "a PDF. Give JSON Lines, JSON, CSV, TSV or Parquet",
    b"\xfd7zXZ": "an xz archive. Unpack it",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it",
    b"BZh9": "a bzip2 archive. Unpack it",
}


def file_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    """`needed` is the field by which a table's header is known."""
    with source.binary() as file:
        magic = file.read(8)
    for start, kind in _UNREADABLE.items():
        if magic.startswith(start):
            raise InputError(f"{source.name}: this is {kind}")
    if magic.startswith(b"PAR1"):
        return map(_restored, _parquet_rows(source, columns))
    first = next(iter(first_lines(source)), "")
    if suffix(source.name) in TABLE_SUFFIXES:
        is_json = first.startswith(('{"', "[{"))
    else:
        is_json = first.startswith(("{", "[")) or suffix(source.name) in JSON_SUFFIXES
    return json_rows(source) if is_json else map(_restored, table_rows(source, columns, needed))


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def memory_rows(items: Any, columns: Columns) -> Iterator[Row]:
    """Rows from a DataFrame, or from any iterable of dicts or records."""
    if not is_frame(items):
        return (Row(f"record {number}", item) for number, item in enumerate(items, 1))
    if all(name is not None and name not in items.columns for name in items.index.names):
        items = items.reset_index()
    names = columns.distinct(map(str, items.columns), "DataFrame")
    return (
        _restored(Row(f"DataFrame, row {number}", dict(zip(names, cells, strict=True))))
        for number, cells in enumerate(items.itertuples(index=False, name=None), 1)
    )


def _parquet_rows(source: InputFile, columns: Columns) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    number = 0
    try:
        with source.binary() as file:
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            names = columns.distinct(table.schema_arrow.names, source.name)
            for batch in table.iter_batches(batch_size=64, use_threads=False):
                for cells in batch.rename_columns(names).to_pylist():
                    number += 1
                    yield Row(f"{source.name}, row {number}", cells)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{source.name}: the Parquet file is cut off or damaged ({error})"
        ) from None


def _restored(row: Row) -> Row:
    if row.fault or MARKER not in row.cells:
        return row
    try:
        return row._replace(cells=restore(row.cells))
    except (ValueError, RecursionError):
        return row._replace(fault=f"{MARKER} must be a JSON list of column names")
