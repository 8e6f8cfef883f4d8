"""Rows from CSV and TSV. Every cell stays text, so `NA` and `007` survive.

The header is the line that names the most known columns, and it settles the delimiter too.
That skips titles, and it cannot be fooled by commas in answers as counting delimiters can.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.limits import LONGEST_LINE
from halluspan.io.opening import BLANK, InputFile, Row

DELIMITERS = ",\t;|"
HEADER_LINES = 100
_LONGEST_HEADER = 100_000
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def table_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    if not (header := _find_header(source, columns, needed)):
        return
    names = _names(header.cells)
    keys, width = columns.distinct(names, source.place(header.line)), len(names)
    reader = csv.reader(islice(source.lines(), header.line, None), **_dialect(source, header))
    while True:
        first = header.line + reader.line_num + 1
        place = source.place(first)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            last = header.line + reader.line_num
            reach = f" (it runs to line {last})" if last > first else ""
            fault = f"a quoted cell does not end properly{reach}. Double each quote inside a cell"
            yield Row(place, fault=fault)
            continue
        text = "".join(cells)
        if not text.strip(BLANK) and not (width == 1 and cells == [""]):
            continue
        # Files joined end to end repeat the header, and a table from a chat ends with a fence.
        if (width > 1 and _names(cells) == names) or cells == ["```"]:
            continue
        if len(cells) < width or "".join(cells[width:]).strip(BLANK):
            fault = (
                f"the row has {len(cells)} cell{'s' * (len(cells) > 1)} but the header has {width}."
                f" Quote any cell that holds {header.delimiter!r} or a line break"
            )
            yield Row(place, fault=fault)
        else:
            yield Row(place, dict(zip(keys, cells, strict=False)), source.text_fault(text))


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip(BLANK) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [name.strip('"') for name in names]


def _find_header(source: InputFile, columns: Columns, needed: str) -> _Header | None:
    def merit(header: _Header) -> tuple[bool, int, bool]:
        fields = columns.fields(_names(header.cells))
        return needed in fields, len(fields), len(header.cells) > 1

    candidates: list[_Header] = []
    for number, line in enumerate(islice(source.lines(), HEADER_LINES), 1):
        if line.strip(BLANK):
            start = [line[:_LONGEST_HEADER]]
            ways = [_Header(number, d, next(csv.reader(start, delimiter=d))) for d in DELIMITERS]
            candidates.append(max(ways, key=lambda way: (merit(way), len(way.cells))))
            # What follows is inside a cell, and an answer can hold a table of its own.
            if line.count('"') % 2 and any(merit(header)[0] for header in candidates):
                break
    if not candidates:
        return None
    header = max(candidates, key=merit)
    if not merit(header)[0]:
        if not merit(header)[1]:
            header = candidates[0]
        cause = columns.missing(needed, _names(header.cells))
        raise InputError(f"{source.place(header.line)}: {cause}")
    return header


def _dialect(source: InputFile, header: _Header) -> dict[str, Any]:
    if len(header.cells) == 1:  # one column: commas and semicolons are text
        return {"delimiter": "\uffff", "strict": True}
    plain = header.delimiter == "\t" and _quotes_are_text(source, header)
    return {
        "delimiter": header.delimiter,
        "strict": True,
        "quoting": csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        "skipinitialspace": all(cell.startswith(" ") for cell in header.cells[1:]),
    }


def _quotes_are_text(source: InputFile, header: _Header) -> bool:
    """Whether a TSV is the plain kind: a record per line, and cells like `"Emma" is a novel`."""
    stray = False
    for line in islice(source.lines(), header.line, None):
        if line.strip(BLANK):
            cells = line.rstrip("\r\n").split("\t")
            if len(cells) != len(header.cells):
                return False
            stray = stray or any(c.startswith('"') and not _QUOTED.fullmatch(c) for c in cells)
    return stray
