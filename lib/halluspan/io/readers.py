"""The one way in: any source becomes checked records, one at a time.

A fault in one record can be skipped. One that leaves the rest of a file in doubt, such as a
missing header or a broken JSON array, always stops the reading.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import Any

from halluspan.data.languages import language_code
from halluspan.data.records import LANGUAGES, NO_LANGUAGE, Record
from halluspan.errors import InputError, shown
from halluspan.io.columns import Columns, Extra, listed
from halluspan.io.exports import Fields, find_fields
from halluspan.io.labels import parse_labels
from halluspan.io.opening import InputFile, Row, open_sources
from halluspan.io.rows import file_rows, is_frame, memory_rows
from halluspan.io.values import as_text, is_blank, plain

NO_LABELS = "it has neither hard_labels nor soft_labels. Write [] for an answer without spans"
_CHOOSE = "To read a column as the context, give --column context=NAME."

log = logging.getLogger(__name__)


def read_records(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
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
    with open_reader(source, columns=columns, labelled=labelled, encoding=encoding) as reader:
        yield from reader.records(skipped, needs_context)


def make_record(
    answer: Any, question: Any = None, context: Any = None, lang: str | None = None
) -> Record:
    """One answer, converted and checked against the limits like a row of a file."""
    return Record(
        answer=as_text("answer", answer),
        question=as_text("question", question),
        context=as_text("context", context),
        lang=language_code(plain(lang)),
    )


@contextmanager
def open_reader(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    labelled: bool = False,
    encoding: str | None = None,
) -> Iterator["RecordReader"]:
    """Like `read_records`, for a source that is read more than once."""
    names = Columns(columns)
    if isinstance(source, str | os.PathLike | Mapping | Record):
        source = [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"Cannot read records from {shown(source)}.")
    first = []
    if not is_frame(source):
        items = iter(source)
        first = list(islice(items, 1))
        source = chain(first, items) if items is source else source
    if first and isinstance(first[0], str | os.PathLike):
        with open_sources(source, encoding) as files:
            yield RecordReader(files, (), names, labelled)
    else:
        yield RecordReader([], source, names, labelled)


class RecordReader:
    """An open source. Its notices are given once, however often it is read."""

    def __init__(
        self, files: list[InputFile], items: Any, columns: Columns, labelled: bool
    ) -> None:
        self.files, self._items, self._columns, self._labelled = files, items, columns, labelled
        self._notice = cache(log.warning)
        self._given_ids: set[str] | None = None

    def records(
        self, skipped: list[str] | None = None, needs_context: bool = False
    ) -> Iterator[Record]:
        needs_context = needs_context and bool(self.files or is_frame(self._items))
        places: dict[str, str] = {}
        unmet, header = dict(self._columns.chosen), None
        unused: dict[str, None] = {}
        has_context = False
        number = 0
        for position, row in enumerate(self._rows(), 1):
            try:
                record, fields = self._record(row)
                if record.id == "":
                    number = max(position, number + 1)
                    while str(number) in places or str(number) in self._ids_ahead():
                        number += 1
                    record = replace(record, id=number)
                if (key := id_key(record.id)) in places:
                    raise InputError(f"the id {shown(record.id)} repeats that of {places[key]}")
            except InputError as error:
                if skipped is None:
                    raise InputError(f"{row.place}: {error}") from None
                skipped.append(f"{row.place}: {error}")
                continue
            places[key] = row.place
            if not isinstance(row.cells, Record):
                header = header or row
                unmet = {
                    field: name for field, name in unmet.items() if field not in fields.columns
                }
            has_context = has_context or not is_blank(record.context)
            unused |= dict.fromkeys(fields.unused if len(unused) < 100 else ())
            for column in fields.spare if needs_context else ():
                self._notice(f"The evidence in {shown(column)} is not used. {_CHOOSE}")
            if record.lang not in (*LANGUAGES, NO_LANGUAGE):
                self._notice(
                    f"Language {shown(record.lang)} is not among the benchmark's 14: "
                    "it runs, but its accuracy is not measured."
                )
            yield record
        if unmet and header:  # a misspelt optional column would otherwise pass for absent
            cause = self._columns.missing(next(iter(unmet)), header.cells)
            raise InputError(f"{header.place}: {cause}")
        if needs_context and places and not has_context:
            hint = f" Columns not used: {listed(unused)}. {_CHOOSE}" if unused else ""
            self._notice(f"No record has a context, so right answers may be marked too.{hint}")

    def _rows(self) -> Iterator[Row]:
        for file in self.files:
            rows = file_rows(file, self._columns, "answer")
            if not (first := list(islice(rows, 1))) and len(self.files) > 1:
                self._notice(f"{file.name} has no records.")
            yield from chain(first, rows)
        yield from memory_rows(self._items, self._columns)

    def _record(self, row: Row) -> tuple[Record, Fields]:
        if isinstance(given := row.cells, Record):
            cells = {name: getattr(given, name) for name in ("answer", "question", "context")}
            cells |= {"id": given.id, "lang": given.lang}
            cells |= given.labels.as_json() if given.labels else {}
            record, fields = _parse(Row(row.place, cells), Columns())
            record = replace(record, extra=given.extra)
        else:
            record, fields = _parse(row, self._columns)
        if self._labelled and record.labels is None:
            raise InputError(NO_LABELS)
        return record, fields

    def _ids_ahead(self) -> set[str]:
        """The ids that running numbers must avoid. Costs a pass, so only once one is needed."""
        if self._given_ids is None:
            self._given_ids = set()
            with suppress(InputError):  # the real pass reports it, in its turn
                for row in () if isinstance(self._items, Iterator) else self._rows():
                    with suppress(InputError):
                        self._given_ids.add(id_key(self._id(row)))
        return self._given_ids

    def _id(self, row: Row) -> str | int:
        if isinstance(row.cells, Record):
            return row.cells.id
        cells = cells_of(row)
        cells |= self._columns.nested(cells)
        fields = self._columns.match(cells)
        return parse_id(cells[fields["id"]]) if "id" in fields else ""


def cells_of(row: Row) -> dict[str, Any]:
    if row.fault:
        raise InputError(row.fault)
    if not isinstance(row.cells, Mapping):
        raise InputError(f"a record must be an object with keys, not {shown(plain(row.cells))}")
    return plain(row.cells)


def parse_id(value: Any) -> str | int:
    """An id with its type kept, or "" for none. pandas makes floats of a column with gaps."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    if isinstance(value, bool | list | dict | bytes):
        raise InputError(f"the id must be text or a number, not {shown(value)}")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int) else str(value)


def id_key(value: str | int) -> str:
    """What ids are compared by: CSV cannot tell 7 from "7"."""
    return str(value).strip()


def _parse(row: Row, columns: Columns) -> tuple[Record, Fields]:
    cells = cells_of(row)
    fields = find_fields(cells, columns)
    if "answer" not in (values := fields.values):
        raise InputError(columns.missing("answer", cells | dict.fromkeys(fields.unused)))
    # A number comes from the row itself, where it still has its spelling.
    texts = {
        field: value if isinstance(value, str) else row.cells.get(fields.columns[field], value)
        for field, value in values.items()
    }
    record = make_record(
        texts["answer"], texts.get("question"), texts.get("context"), values.get("lang")
    )
    labels = parse_labels(values.get("hard_labels"), values.get("soft_labels"), len(record.answer))
    extra = Extra({name: cells[name] for name in cells if name not in fields.columns.values()})
    extra.given = cells
    return replace(record, id=parse_id(values.get("id")), labels=labels, extra=extra), fields
