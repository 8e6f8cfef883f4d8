"""The one way out: rows become JSON Lines, CSV, TSV or Parquet, whole or not at all."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.files import atomic
from halluspan.io.columns import Extra, folded
from halluspan.io.opening import STDIN, data_files, suffix
from halluspan.io.table_writers import json_text, write_table

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst")


def write_rows(rows: Iterable[dict[str, Any]], path: Path | None) -> None:
    """The extension picks the format, and `.gz` packs it. None or "-" is standard output."""
    path = Path(path or STDIN)
    if str(path) == STDIN and not hasattr(sys.stdout, "buffer"):  # as in a notebook
        sys.stdout.writelines(json_text(row) + "\n" for row in rows)
        return
    with _opened(path) as file:
        if suffix(path) in (".csv", ".tsv", ".parquet"):
            return write_table(rows, file, suffix(path))
        for row in rows:
            file.write(json_text(row).encode() + b"\n")  # UTF-8, whatever the locale says
            if not isinstance(file, gzip.GzipFile):
                file.flush()


def record_row(record: Record) -> dict[str, Any]:
    """A record under Mu-SHROOM's keys, with its context, its labels and its other columns."""
    row = {
        "id": record.id,
        "lang": record.lang,
        "model_input": record.question,
        "model_output_text": record.answer,
        "context": record.context,
    }
    return _beside(row | (record.labels.as_json() if record.labels else {}), record.extra)


def with_columns(row: dict[str, Any], record: Record) -> dict[str, Any]:
    """`row`, followed by the columns of the record's source under their own names."""
    given = record.extra.given if isinstance(record.extra, Extra) else record_row(record)
    return _beside(row, given)


def refuse_overwrite(
    outputs: Iterable[Path | str | None], inputs: Iterable[Path | str | None]
) -> None:
    """Stop before any work if an output file cannot be written, is an input, or comes twice."""
    read: list[Path] = []
    for given in filter(None, inputs):
        path = Path("/dev/stdin" if str(given) == STDIN else given)
        read += data_files(path) if path.is_dir() else [path]
    written: list[Path] = []
    for path in (Path(given) for given in outputs if given and str(given) != STDIN):
        _check_writable(path)
        if path.exists() and not path.is_file():
            continue
        if any(other.exists() and _same(path, other) for other in read):
            raise InputError(f"{path}: this is also an input. Choose another output.")
        if any(_same(path, other) for other in written):
            raise InputError(f"{path}: two outputs cannot share one file.")
        written.append(path)


def _beside(row: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """A column that `row` has too is kept as `input_NAME`, unless it is the same id or lang."""
    joined, own = dict(row), {folded(name): name for name in row}
    for name, value in others.items():
        if (twin := own.get(folded(name))) in ("id", "lang") and (
            value is None or str(value).lower() in ("", str(row[twin]).lower())
        ):
            continue
        if twin:
            while name in joined or name in others:
                name = f"input_{name}"
        joined[name] = value
    return joined


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if str(path) == STDIN:
            sys.stdout.flush()
            file: IO[bytes] = sys.stdout.buffer
        else:
            _check_writable(path)
            target = path if is_stream(path) else stack.enter_context(atomic(path))
            file = stack.enter_context(target.open("ab"))
        if path.suffix.lower() == ".gz":  # no name or time, so equal rows give equal bytes
            packed = gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0)
            file = cast(IO[bytes], stack.enter_context(packed))
        yield file


def is_stream(path: Path) -> bool:
    """A device, a pipe, or a name for an open file: written to, never replaced."""
    opened = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return opened or (path.exists() and not path.is_file())


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file.")
    if suffix(path) in _NOT_WRITTEN:
        raise InputError(f"{path}: cannot write this kind. Use .jsonl, .csv, .tsv or .parquet.")
    if is_stream(path):
        return
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{path}: no permission to write there.")


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
