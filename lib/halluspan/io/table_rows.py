"""Rows from CSV, TSV and Markdown tables. Every cell stays text, so `NA` and `007` survive.

The header is the row that names the most known columns. That skips titles, and it settles the
delimiter where counting would be fooled by the answers.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.exports import holds
from halluspan.io.opening import BLANK, LONGEST_LINE, InputFile, Row

HEADER_LINES = 100
_NAME = re.compile(r"[^\W\d][\w ./()\n-]*")
_STRAY_QUOTE = re.compile(r'"(?!(?:[^"]++|"")*+"$)')
_RULE = re.compile(r"(?=.*\|)\s*+\|?+(?:\s*+:?-++:?\s*+\|?)++\s*")


class Header(NamedTuple):
    cells: list[str]
    line: int = 0
    last_line: int = 0
    delimiter: str = ""

    @property
    def names(self) -> list[str]:
        names = [cell.strip(BLANK).strip('"') for cell in self.cells]
        return names[: max((n for n, name in enumerate(names, 1) if name), default=0)]

    def merit(self, columns: Columns, needed: str) -> tuple[bool, int, bool]:
        names = self.names
        return holds(needed, names, columns), len(columns.fields(names)), len(self.cells) > 1


def choose_header(rows: list[Header], columns: Columns, needed: str, where: str) -> Header | None:
    """None if all rows are blank."""
    if not (filled := [row for row in rows if row.names]):
        return None
    best = max(filled, key=lambda row: row.merit(columns, needed))
    if len(columns.fields(best.names)) < 2:
        # One known word in a table that began higher up, under other names, is just a cell.
        above = reversed(rows[: rows.index(best)])
        table = takewhile(lambda row: row.names and len(row.cells) == len(best.cells) > 1, above)
        named = [r for r in table if all(map(_NAME.fullmatch, r.cells[not r.cells[0] :]))]
        best = named[-1] if named else best
    if not holds(needed, best.names, columns):
        raise InputError(f"{where} {best.line}: {columns.missing(needed, best.names)}")
    return best


def table_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    first_rows = list(_first_rows(source, columns, needed))
    if not (header := choose_header(first_rows, columns, needed, f"{source.name}, line")):
        return
    names, lines = header.names, islice(source.lines(), header.last_line, None)
    rule = next(islice(source.lines(), header.last_line, None), "")
    if header.delimiter == "|" and _RULE.fullmatch(rule):
        body = _parsed(map(_markdown_as_csv, islice(lines, 1, None)), header.last_line + 2)
        names, advice = names[not names[0] :], "Write a bar inside a cell as \\|"
    else:
        body = _parsed(lines, header.last_line + 1, **_dialect(source, header))
        advice = f"Quote any cell that holds {header.delimiter!r} or a line break"
    keys, width = columns.distinct(names, source.place(header.line)), len(names)
    for first, last, cells in body:
        place, text = source.place(first), "".join(cells or ())
        if cells is None:
            yield Row(place, fault="a quoted cell does not end. Double each quote inside a cell")
        elif not text.strip(BLANK) and not (width == 1 and cells == [""]):
            continue
        elif (width > 1 and Header(cells).names == names) or cells == ["```"]:
            continue  # joined files repeat the header, and a table from a chat ends with a fence
        elif len(cells) < width or "".join(cells[width:]).strip(BLANK):
            count = (
                f"{len(cells)} cell{'s' * (len(cells) > 1)}{f' to line {last}' * (last > first)}"
            )
            yield Row(place, fault=f"the row has {count} but the header has {width}. {advice}")
        else:
            yield Row(place, dict(zip(keys, cells, strict=False)), source.text_fault(text))


def _parsed(lines: Iterator[str], number: int, **dialect: Any) -> Iterator[tuple[int, int, Any]]:
    """Each row's first and last line, and its cells: None where a quote is left open.

    The lines that such a quote swallowed are read again, as rows of their own.
    """
    taken: list[str] = []
    again: deque[str] = deque()

    def line() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    while True:
        try:
            if (cells := next(csv.reader(iter(line, ""), strict=True, **dialect), None)) is None:
                return
        except csv.Error:
            cells = None
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        yield number, number + len(taken) - 1, cells
        number += len(taken)
        taken.clear()


def _first_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Header]:
    """Each row as its best delimiter splits it. A tie goes to the shape of the row above."""
    head = [line[:100_000] for line in islice(source.lines(), HEADER_LINES)]
    row, is_found = Header([]), False

    def split(delimiter: str) -> Header:
        reader = csv.reader(head[start:], delimiter=delimiter, strict=True)
        with suppress(csv.Error):
            return Header(next(reader), start + 1, start + reader.line_num, delimiter)
        return Header(head[start].split(delimiter), start + 1, start + 1, delimiter)

    def rank(way: Header) -> tuple[Any, ...]:
        fits = way.delimiter == row.delimiter and len(way.cells) == len(row.cells)
        return way.merit(columns, needed), fits, len(way.cells)

    while (start := row.last_line) < len(head):
        yield (row := max(map(split, ",\t;|"), key=rank))
        is_found = is_found or holds(needed, row.names, columns)
        if is_found and head[start].count('"') % 2:
            return  # what follows is inside a cell, and an answer can hold a table of its own


def _markdown_as_csv(line: str) -> str:
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip(BLANK)))
    texts = (cell.strip().replace("\\|", "|").replace('"', '""') for cell in cells)
    return ",".join(f'"{text}"' for text in texts) if line.strip(BLANK) else "\n"


def _dialect(source: InputFile, header: Header) -> dict[str, Any]:
    if len(header.cells) == 1:  # one column: commas and semicolons are text
        return {"delimiter": "\uffff"}
    is_plain = header.delimiter == "\t" and _quotes_are_text(source, header)
    return {
        "delimiter": header.delimiter,
        "quoting": csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
        "skipinitialspace": all(cell.startswith(" ") for cell in header.cells[1:]),
    }


def _quotes_are_text(source: InputFile, header: Header) -> bool:
    """Whether a TSV is the plain kind: a record per line, and cells like `"Emma" is a novel`."""
    stray = False
    for line in islice(source.lines(), header.last_line, None):
        cells = line.rstrip("\r\n").split("\t")
        if line.strip(BLANK) and len(cells) != len(header.cells):
            return False
        stray = stray or any(map(_STRAY_QUOTE.match, cells))
    return stray
