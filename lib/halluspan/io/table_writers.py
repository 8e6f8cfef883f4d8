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
from collections.abc import Iterable, Iterator
from typing import IO, Any

from halluspan.io.safe_cells import MARKER, SURROGATE, escape, is_unsafe, spelled_out
from halluspan.io.values import plain

_BATCH_BYTES = 2**22


def json_text(value: Any) -> str:
    """Valid JSON on one line, readable in any script, with nothing a terminal would obey."""
    text = spelled_out(json.dumps(plain(value), ensure_ascii=False, default=_as_text))
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def write_table(rows: Iterable[dict[str, Any]], file: IO[bytes], kind: str) -> None:
    unsafe = SURROGATE.search if kind == ".parquet" else is_unsafe
    found: dict[str, None] = {}
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            row = json.loads(json_text(row))
            changed = {n: escape(c) for n, c in row.items() if isinstance(c, str) and unsafe(c)}
            if changed:
                row |= changed | {MARKER: json_text(list(changed))}
            found |= dict.fromkeys(row)
            spool.write(json.dumps(row).encode() + b"\n")
        names = sorted(found, key=lambda name: name == MARKER)
        if kind == ".parquet":
            _write_parquet(spool, names, file)
        elif names:
            delimiter = "\t" if kind == ".tsv" else ","
            writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=delimiter)
            writer.writerow(escape(name) if unsafe(name) else name for name in names)
            for batch in _batches(spool):
                writer.writerows([_cell(row.get(name)) for name in names] for row in batch)


def _write_parquet(spool: IO[bytes], names: list[str], file: IO[bytes]) -> None:
    """A column whose values share no Arrow type is written as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def shared_type(name: str) -> Any:
        def parts(kind: Any = None) -> list[Any]:
            arrays = (pa.array([row.get(name) for row in rows], kind) for rows in _batches(spool))
            return [pa.schema([("cell", array.type)]) for array in arrays]

        try:
            kind = pa.unify_schemas(parts(), promote_options="permissive").types[0]
            parts(kind)  # raises where a float would round a long id
        except (pa.ArrowException, OverflowError, UnicodeError):
            return None
        return None if "struct<>" in str(kind) else kind  # Parquet has no empty struct

    types = {name: shared_type(name) for name in names}
    schema = pa.schema((spelled_out(n), pa.string() if t is None else t) for n, t in types.items())
    with pq.ParquetWriter(file, schema) as writer:
        for rows in _batches(spool):
            cells = [
                [_cell(r.get(n)) if types[n] is None else r.get(n) for r in rows] for n in names
            ]
            writer.write_table(pa.table(cells, schema=schema))


def _batches(spool: IO[bytes]) -> Iterator[list[dict[str, Any]]]:
    spool.seek(0)
    while lines := spool.readlines(_BATCH_BYTES):
        yield list(map(json.loads, lines))


def _cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json_text(value)


def _as_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
