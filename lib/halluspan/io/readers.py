"""The one way in: any source becomes checked records, one at a time.

A fault in one record can be skipped. One that leaves the rest of a file in doubt, such as a
missing header or a broken JSON array, always stops the reading.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from halluspan.data.languages import language_code
from halluspan.data.records import LANGUAGES, NO_LANGUAGE, Record
from halluspan.errors import InputError, shown
from halluspan.io.columns import Columns, Extra, folded, listed, present
from halluspan.io.exports import Fields, find_fields
from halluspan.io.labels import NO_LABELS, parse_labels
from halluspan.io.opening import InputFile, Row, open_sources
from halluspan.io.passages import context_text
from halluspan.io.rows import file_rows, is_frame, memory_rows
from halluspan.io.values import as_text, plain
from halluspan.progress import warn_once

_MEASURED = "among the benchmark's 14: it runs, but its accuracy is not measured."
_CHOOSE = "To read a column as the context, give --column context=NAME."

log = logging.getLogger(__name__)


def read_records(
    source: Any,
    *,
    columns: Mapping[str, Any] | None = None,
    labelled: bool = False,
    skipped: list[str] | None = None,
    encoding: str | None = None,
    needs_context: bool = False,
) -> Iterator[Record]:
    """Records from a path, a folder, "-", several of those, a DataFrame, or dicts or records.

    `columns` maps a field to the column that holds it. `labelled` requires labels. With
    `skipped`, each bad record's place and fault is added to that list and not raised.
    `needs_context` gives a notice if the evidence in a file or DataFrame may be going unread.
    """
    with open_reader(source, columns, labelled, encoding) as reader:
        yield from reader.records(skipped, needs_context)


def make_record(answer: Any, question: Any = None, context: Any = None, lang: Any = None) -> Record:
    """One answer, converted and checked against the limits like a row of a file."""
    texts = as_text("answer", answer), as_text("question", question), context_text(context)
    return Record(*texts, lang=language_code(plain(lang)))


@contextmanager
def open_reader(
    source: Any, columns: Mapping[str, Any] | None, labelled: bool, encoding: str | None
) -> Iterator["RecordReader"]:
    """Like `read_records`, for a source that is read more than once."""
    if isinstance(source, str | os.PathLike | Mapping | Record):
        source = [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"Cannot read records from {shown(source)}.")
    first = [] if is_frame(source) else list(islice(source, 1))
    source = chain(first, source) if isinstance(source, Iterator) else source
    are_paths = first and isinstance(first[0], str | os.PathLike)
    with open_sources(source if are_paths else (), encoding) as files:
        yield RecordReader(files, () if are_paths else source, Columns(columns), labelled)


class RecordReader:
    """An open source. Its notices are given once, however often it is read."""

    def __init__(
        self, files: list[InputFile], items: Any, columns: Columns, labelled: bool
    ) -> None:
        self.files, self._items, self._columns, self._labelled = files, items, columns, labelled
        self._notice, self._paths = warn_once(log), [file.path for file in files]

    def records(self, skipped: list[str] | None, needs_context: bool = False) -> Iterator[Record]:
        places: dict[str, str] = {}
        unused: dict[str, None] = {}
        unmet = {name: field for field, names in self._columns.chosen.items() for name in names}
        has_context, number, header = False, 0, None
        for position, row in enumerate(self._rows(), 1):
            try:
                record, fields = self._record(row)
                if record.id == "":
                    number = max(position, number + 1)
                    while str(number) in places or str(number) in self._given_ids:
                        number += 1
                    record = replace(record, id=number)
                if (key := id_key(record.id)) in places:
                    raise InputError(f"the id {shown(record.id)} repeats that of {places[key]}")
            except InputError as error:
                if skipped is None:
                    raise InputError(f"{row.place}: {error}") from None
                skipped.append(f"{row.place}: {error}")
                continue
            places[key], has_context = row.place, has_context or bool(record.context)
            header = header or (None if isinstance(row.cells, Record) else row)
            unmet = {name: unmet[name] for name in unmet if not present([name], fields.used)}
            unused |= dict.fromkeys(fields.unused if len(unused) < 100 else ())
            if record.lang not in (*LANGUAGES, NO_LANGUAGE):
                self._notice(f"Language {shown(record.lang)} is not {_MEASURED}")
            yield record
        if unmet and header:  # a misspelt optional column would otherwise pass for absent
            name, field = unmet.popitem()
            raise InputError(f"{header.place}: {self._columns.missing(field, header.cells, name)}")
        if needs_context and places and (self.files or is_frame(self._items)):
            spare = [n for n in unused if folded(n).endswith(("context", "contexts", "evidence"))]
            if not has_context:
                hint = f" Columns not used: {listed(unused)}. {_CHOOSE}" if unused else ""
                self._notice(f"No record has a context.{hint}")
            elif spare and "context" not in self._columns.chosen:
                self._notice(f"The evidence in {listed(spare)} is not used. {_CHOOSE}")

    def _rows(self) -> Iterator[Row]:
        for file in self.files:
            rows = file_rows(file, self._columns, "answer")
            if not (first := list(islice(rows, 1))) and len(self.files) > 1:
                self._notice(f"{file.name} has no records.")
            yield from chain(first, rows)
        yield from memory_rows(self._items, self._columns)

    def _record(self, row: Row) -> tuple[Record, Fields]:
        if isinstance(given := row.cells, Record):
            cells, extra = {}, given.extra
            labelled = given.labels.as_json() if given.labels else {}
            fields = Fields(vars(given) | plain(labelled | {"id": given.id}), [], [])
        else:
            fields = find_fields(cells := cells_of(row), self._columns)
            extra = Extra({name: cell for name, cell in cells.items() if name not in fields.used})
            extra.given, extra.files = cells, self._paths
        if "answer" not in (values := fields.values):
            raise InputError(self._columns.missing("answer", cells | dict.fromkeys(fields.unused)))
        record = make_record(*map(values.get, ("answer", "question", "context", "lang")))
        labels = parse_labels(values, len(record.answer))
        if self._labelled and labels is None:
            raise InputError(NO_LABELS)
        return replace(record, id=parse_id(values.get("id")), labels=labels, extra=extra), fields

    @cached_property
    def _given_ids(self) -> set[str]:
        """The ids that running numbers must avoid. Costs a pass, so only once one is needed."""
        ids = set()
        with suppress(InputError):  # the real pass reports it, in its turn
            for row in () if isinstance(self._items, Iterator) else self._rows():
                with suppress(InputError):
                    is_record = isinstance(row.cells, Record)
                    cells = {"id": row.cells.id} if is_record else cells_of(row)
                    cells |= self._columns.nested(cells)
                    ids.add(id_key(parse_id(cells.get(self._columns.match(cells).get("id", "id")))))
        return ids


def cells_of(row: Row) -> dict[str, Any]:
    if row.fault or not isinstance(row.cells, Mapping):
        cause = f"a record must be an object with keys, not {shown(row.cells)}"
        raise InputError(row.fault or cause)
    return plain(row.cells)


def parse_id(value: Any) -> str | int:
    """An id with its type kept, or "" for none. pandas makes floats of a column with gaps."""
    if value is None or not str(value).strip():
        return ""
    if isinstance(value, bool | list | dict | bytes):
        raise InputError(f"the id must be text or a number, not {shown(value)}")
    is_whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return int(value) if is_whole else str(value)


def id_key(value: str | int) -> str:
    """What ids are compared by: CSV cannot tell 7 from "7"."""
    return str(value).strip()
