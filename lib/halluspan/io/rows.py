"""Rows from any source. A file's content decides its format before its name does."""

import sys
from collections.abc import Iterator
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.exports import holds
from halluspan.io.json_rows import first_lines, json_rows
from halluspan.io.opening import JSON_SUFFIXES, TABLE_SUFFIXES, InputFile, Row, suffix
from halluspan.io.safe_cells import MARKER, restore
from halluspan.io.table_rows import table_rows
from halluspan.io.workbook import workbook_rows

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel or Word file. Save it as .xlsx or CSV",
    b"%PDF-": "a PDF. Give JSON Lines, JSON, CSV, TSV, Parquet or .xlsx",
    b"\xfd7zXZ": "an xz archive. Unpack it",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it",
    b"BZh9": "a bzip2 archive. Unpack it",
}


def file_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    """`needed` is the field by which a table's header is known."""
    for row in _saved_rows(source, columns, needed):
        is_partitioned = source.partition and isinstance(row.cells, dict)
        yield row._replace(cells=source.partition | row.cells) if is_partitioned else row


def _saved_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    with source.binary() as file:
        magic = file.read(8)
    for start, kind in _UNREADABLE.items():
        if magic.startswith(start):
            raise InputError(f"{source.name}: this is {kind}")
    if magic.startswith(b"PAR1"):
        return map(_restored, _parquet_rows(source, columns))
    if magic.startswith(b"PK\x03\x04"):
        return map(_restored, workbook_rows(source, columns, needed))
    first = next(iter(first_lines(source)), "")
    if suffix(source.name) in TABLE_SUFFIXES:
        is_json = first.startswith(('{"', "[{"))
    else:
        is_json = first.startswith(("{", "[")) or suffix(source.name) in JSON_SUFFIXES
    if is_json:
        return (row for whole in json_rows(source) for row in _unpacked(whole, columns, needed))
    return map(_restored, table_rows(source, columns, needed))


def _unpacked(row: Row, columns: Columns, needed: str) -> list[Row]:
    """An object can be a whole table: pandas saves one by column, and DeepEval in `testCases`."""
    table = row.cells if isinstance(row.cells, dict) and not row.fault else {}
    records = None
    if index := _index(table, columns):
        records = [{name: table[name][key] for name in table} for key in index]
    elif (inner := table.get("testCases") or table.get("data")) and not holds(
        needed, [*table], columns
    ):
        records = inner
    if not isinstance(records, list) or not all(isinstance(cells, dict) for cells in records):
        return [row]
    return [Row(f"{row.place}, row {number}", cells) for number, cells in enumerate(records, 1)]


def _index(table: dict[str, Any], columns: Columns) -> tuple[str, ...]:
    """The keys that all of an object's values have, if they can be the names of rows."""
    indexes = {tuple(cells) if isinstance(cells, dict) else () for cells in table.values()}
    index = indexes.pop() if len(indexes) == 1 else ()
    is_named = len(columns.fields(table)) > 1 and {"text", "content"}.isdisjoint(index)
    return index if is_named or "".join(index).isdigit() else ()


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
