"""The options and the first pass that every command which reads records shares."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from halluspan.cli.options import option
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.files import stamps
from halluspan.io.readers import RecordReader, open_reader
from halluspan.io.table_writers import json_text
from halluspan.io.writers import record_row, with_columns

_FORMATS = "JSON Lines, JSON, CSV, TSV, Parquet or .xlsx files, folders, or - for standard input."
_FILES = typer.Argument(metavar="FILE...", help=_FORMATS, show_default=False)
_COLUMN = "A field's column or path, as in answer=reply or context=hits.text. Can be repeated."

Files = Annotated[list[Path], _FILES]
OptionalFiles = Annotated[list[Path] | None, _FILES]
Column = Annotated[list[str] | None, option("--column FIELD=NAME", _COLUMN)]
SkipBad = Annotated[bool, option("--skip-bad", "Skip bad records, and list them.")]
Encoding = Annotated[str | None, option("--encoding NAME", "Such as cp1250. Default: detect.")]

log = logging.getLogger(__name__)


class Inputs:
    """Records that have all been checked. Each iteration streams them from their files again."""

    def __init__(self, reader: RecordReader, skip_bad: bool, needs_context: bool = False) -> None:
        self._reader, self._stamps = reader, [stamps([file.path]) for file in reader.files]
        self.skipped: list[str] = []
        content, self._count = hashlib.sha256(), 0
        for record in reader.records(self.skipped if skip_bad else None, needs_context):
            for row in (record_row(record), with_columns({}, record)):
                content.update(json_text(row).encode())
            self._count += 1
        self.digest = content.hexdigest()
        """A hash of the records, whatever their files are called."""

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Record]:
        self._check_unchanged()
        yield from self._reader.records([])
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        for file, stamp in zip(self._reader.files, self._stamps, strict=True):
            if stamps([file.path]) != stamp:
                raise InputError(f"{file.name}: it changed while it was being read. Run again.")


@contextmanager
def open_inputs(
    files: Sequence[Path | str],
    column: Sequence[str] | None = None,
    skip_bad: bool = False,
    encoding: str | None = None,
    *,
    labelled: bool = False,
    needs_context: bool = False,
) -> Iterator[Inputs]:
    """Check all input, so that a fault in the last line shows before a model loads."""
    columns = parse_columns(column)
    with open_reader(files, columns, labelled, encoding) as reader:
        inputs = Inputs(reader, skip_bad, needs_context)
        for fault in inputs.skipped:
            log.warning("Skipped %s", fault)
        if inputs.skipped:
            total = len(inputs) + len(inputs.skipped)
            log.warning("Skipped %d of %d records.", len(inputs.skipped), total)
        if not inputs:
            names = ", ".join(file.name for file in reader.files)
            raise InputError(f"{names}: no {'usable ' if inputs.skipped else ''}records")
        yield inputs


def parse_columns(options: Sequence[str] | None) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for given in options or ():
        field, _, name = given.partition("=")
        if not name:
            raise InputError(f"--column takes FIELD=NAME, as in answer=reply, not {given!r}.")
        columns.setdefault(field, []).append(name)
    return columns
