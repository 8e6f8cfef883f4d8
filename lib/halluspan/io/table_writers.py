"""Write CSV, TSV and Parquet with flat memory.

A table's columns and types come first in the file but are known only after the last row, so
the rows wait in a temporary file.
"""

import base64
import codecs
import csv
import datetime
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from halluspan.io.safe_cells import MARKER, SURROGATE, escape, is_unsafe, spelled_out
from halluspan.io.values import plain

Batch = list[dict[str, Any]]
_BATCH_BYTES = 2**22


def json_text(value: Any) -> str:
    """Valid JSON on one line, readable in any script, with nothing a terminal would obey."""
    text = spelled_out(json.dumps(plain(value), ensure_ascii=False, default=_as_text))
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def write_csv(rows: Iterable[dict[str, Any]], file: IO[bytes], delimiter: str) -> None:
    def escaped(batch: Batch) -> Batch:
        cells = ({name: _cell(value) for name, value in row.items()} for row in batch)
        return [_escaped(row, is_unsafe) for row in cells]

    with _spooled(rows) as batches:
        names = _names(map(escaped, batches()))
        writer = csv.DictWriter(codecs.getwriter("utf-8")(file), names, delimiter=delimiter)
        if names:
            writer.writerow({name: escape(name) if is_unsafe(name) else name for name in names})
        for batch in batches():
            writer.writerows(escaped(batch))


def write_parquet(rows: Iterable[dict[str, Any]], file: IO[bytes]) -> None:
    """A column whose values share no Arrow type is written as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _spooled(rows) as spool:

        def batches() -> Iterator[Batch]:
            return ([_escaped(row, SURROGATE.search) for row in batch] for batch in spool())

        types = {name: _arrow_type(name, batches()) for name in _names(batches())}
        schema = pa.schema(
            [(spelled_out(n), pa.string() if t is None else t) for n, t in types.items()]
        )
        with pq.ParquetWriter(file, schema) as writer:
            for batch in batches():
                columns = [
                    [_cell(row.get(name)) if kind is None else row.get(name) for row in batch]
                    for name, kind in types.items()
                ]
                writer.write_table(pa.table(columns, schema=schema))


def _arrow_type(name: str, batches: Iterable[Batch]) -> Any:
    import pyarrow as pa

    schema, huge = pa.schema([("cell", pa.null())]), False
    try:
        for batch in batches:
            values = [row.get(name) for row in batch]
            huge = huge or any(type(value) is int and abs(value) > 2**53 for value in values)
            found = pa.schema([("cell", pa.array(values).type)])
            schema = pa.unify_schemas([schema, found], promote_options="permissive")
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    kind = schema.field(0).type
    # Parquet has no empty struct, and a float would round a long id.
    return None if "struct<>" in str(kind) or (huge and pa.types.is_floating(kind)) else kind


@contextmanager
def _spooled(rows: Iterable[dict[str, Any]]) -> Iterator[Callable[[], Iterator[Batch]]]:
    with tempfile.TemporaryFile() as spool:
        spool.writelines(json_text(row).encode() + b"\n" for row in rows)

        def batches() -> Iterator[Batch]:
            spool.seek(0)
            while lines := spool.readlines(_BATCH_BYTES):
                yield [json.loads(line) for line in lines]

        yield batches


def _names(batches: Iterable[Batch]) -> list[str]:
    names = {name: None for batch in batches for row in batch for name in row}
    return sorted(names, key=lambda name: name == MARKER)


def _escaped(row: dict[str, Any], unsafe: Callable[[str], object]) -> dict[str, Any]:
    changed = {
        n: escape(value) for n, value in row.items() if isinstance(value, str) and unsafe(value)
    }
    return row | changed | {MARKER: json_text(list(changed))} if changed else row


def _cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json_text(value)


def _as_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
