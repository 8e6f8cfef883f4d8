"""Rows from any source. A file's content decides its format before its name does."""

import sys
from collections.abc import Iterator
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns, present
from halluspan.io.exports import holds
from halluspan.io.json_rows import first_lines, json_rows
from halluspan.io.opening import InputFile, Row, suffix
from halluspan.io.safe_cells import restored
from halluspan.io.table_rows import table_rows
from halluspan.io.values import by_row
from halluspan.io.workbook import workbook_rows


def file_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    """`needed` is the field by which a table's header is known."""
    with source.binary() as file:
        magic, kind = file.read(4), suffix(source.name)
    starts = ('{"', "[{") if kind in (".csv", ".tsv") else ("{", "[")
    if magic == b"PAR1":
        rows = _parquet_rows(source, columns)
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        rows = workbook_rows(source, columns, needed)
    elif "json" in kind or "".join(first_lines(source)).startswith(starts):
        rows = (row for whole in json_rows(source) for row in _unpacked(whole, columns, needed))
    else:
        rows = table_rows(source, columns, needed)
    for row in rows:
        if isinstance(row.cells, dict):
            row = restored(Row(row.place, source.partition | row.cells, row.fault))
        yield row


def _unpacked(row: Row, columns: Columns, needed: str) -> list[Row]:
    """An object can be a whole table: saved by column, or with its records somewhere inside."""
    table = row.cells if isinstance(row.cells, dict) and not row.fault else {}
    indexes = {tuple(cells) if isinstance(cells, dict) else () for cells in table.values()}
    index, fields = indexes.pop() if len(indexes) == 1 else (), columns.fields(table)
    records = []
    if "".join(index).isdigit() or (index and fields[1:] and {"text", "content"}.isdisjoint(index)):
        records = [{name: table[name][key] for name in table} for key in index]
    elif needed in fields and fields[1:] and by_row(table) is not table:
        records = by_row(table)
    elif not present(["question", "prompt", "input", "context"], table):
        lists = list(_lists(table, 2)) if not holds(needed, table, columns) else []
        holding = [items for items in lists if any(holds(needed, i, columns) for i in items)]
        records = [item for items in holding or lists[:1] * (not fields) for item in items]
    return [Row(f"{row.place}, row {n}", cells) for n, cells in enumerate(records, 1)] or [row]


def _lists(value: Any, depth: int) -> Iterator[list[dict[str, Any]]]:
    if isinstance(value, dict) and depth:
        yield from (items for inner in value.values() for items in _lists(inner, depth - 1))
    elif value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        yield value


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def memory_rows(items: Any, columns: Columns) -> Iterator[Row]:
    """Rows from a DataFrame, or from any iterable of dicts or records."""
    if not is_frame(items):
        yield from (Row(f"record {number}", item) for number, item in enumerate(items, 1))
        return
    if all(name is not None and name not in items.columns for name in items.index.names):
        items = items.reset_index()
    names = columns.distinct(map(str, items.columns), "DataFrame")
    for number, cells in enumerate(items.itertuples(index=False, name=None), 1):
        yield restored(Row(f"DataFrame, row {number}", dict(zip(names, cells, strict=True))))


def _parquet_rows(source: InputFile, columns: Columns) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with source.binary() as file:
        try:
            table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            names = columns.distinct(table.schema_arrow.names, source.name)
            batches = table.iter_batches(batch_size=64, use_threads=False)
            rows = (row for batch in batches for row in batch.rename_columns(names).to_pylist())
            yield from (Row(f"{source.name}, row {n}", row) for n, row in enumerate(rows, 1))
        except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
            cause = f"the Parquet file is cut off or damaged ({error})"
            raise InputError(f"{source.name}: {cause}") from None
