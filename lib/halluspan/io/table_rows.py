"""Rows from CSV, TSV and Markdown tables. Every cell stays text, so `NA` and `007` survive."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.header import HEADER_LINES, Header, choose_header, column_names, merit
from halluspan.io.limits import LONGEST_LINE
from halluspan.io.opening import BLANK, InputFile, Row

DELIMITERS = ",\t;|"
_LONGEST_HEADER = 100_000
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_RULE = re.compile(r"\s*+\|?+(?:\s*+:?-++:?\s*+\|?)++\s*")


def table_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    if not (header := choose_header(list(_first_rows(source, columns, needed)), columns, needed)):
        return
    if not merit(header, columns, needed).has_needed:
        raise InputError(f"{source.place(header.line)}: {columns.missing(needed, header.names)}")
    lines, names = islice(source.lines(), header.last_line, None), header.names
    rule = next(islice(source.lines(), header.last_line, None), "")
    if header.delimiter == "|" and "|" in rule and _RULE.fullmatch(rule):
        reader, names = csv.reader(map(_markdown_as_csv, lines)), names[not names[0] :]
        next(reader)
        advice = "Write a bar inside a cell as \\|"
    else:
        advice = f"Quote any cell that holds {header.delimiter!r} or a line break"
        reader = csv.reader(lines, **_dialect(source, header))
    keys, width = columns.distinct(names, source.place(header.line)), len(names)
    while True:
        first = header.last_line + reader.line_num + 1
        place = source.place(first)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            last = header.last_line + reader.line_num
            reach = f" (it runs to line {last})" if last > first else ""
            fault = f"a quoted cell does not end properly{reach}. Double each quote inside a cell"
            yield Row(place, fault=fault)
            continue
        text = "".join(cells)
        if not text.strip(BLANK) and not (width == 1 and cells == [""]):
            continue
        # Files joined end to end repeat the header, and a table from a chat ends with a fence.
        if (width > 1 and column_names(cells) == names) or cells == ["```"]:
            continue
        if len(cells) < width or "".join(cells[width:]).strip(BLANK):
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            yield Row(place, fault=f"the row has {count} but the header has {width}. {advice}")
        else:
            yield Row(place, dict(zip(keys, cells, strict=False)), source.text_fault(text))


def _first_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Header]:
    """Each row as its best delimiter splits it. A tie goes to the shape of the row above."""
    head = [line[:_LONGEST_HEADER] for line in islice(source.lines(), HEADER_LINES)]
    row, is_found = Header(0, []), False

    def rank(way: Header) -> tuple[Any, ...]:
        fits = way.delimiter == row.delimiter and len(way.cells) == len(row.cells)
        return merit(way, columns, needed), fits, len(way.cells)

    while (start := row.last_line) < len(head):
        row = max((_row(head, start, delimiter) for delimiter in DELIMITERS), key=rank)
        yield row
        is_found = is_found or merit(row, columns, needed).has_needed
        # What follows is inside a cell, and an answer can hold a table of its own.
        if is_found and head[start].count('"') % 2:
            return


def _row(head: list[str], start: int, delimiter: str) -> Header:
    reader = csv.reader(head[start:], delimiter=delimiter, strict=True)
    with suppress(csv.Error):
        return Header(start + 1, next(reader), delimiter, start + reader.line_num)
    return Header(
        start + 1, next(csv.reader([head[start]], delimiter=delimiter)), delimiter, start + 1
    )


def _markdown_as_csv(line: str) -> str:
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip(BLANK)))
    texts = (cell.strip().replace("\\|", "|").replace('"', '""') for cell in cells)
    return ",".join(f'"{text}"' for text in texts) if line.strip(BLANK) else ""


def _dialect(source: InputFile, header: Header) -> dict[str, Any]:
    if len(header.cells) == 1:  # one column: commas and semicolons are text
        return {"delimiter": "\uffff", "strict": True}
    plain = header.delimiter == "\t" and _quotes_are_text(source, header)
    return {
        "delimiter": header.delimiter,
        "strict": True,
        "quoting": csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        "skipinitialspace": all(cell.startswith(" ") for cell in header.cells[1:]),
    }


def _quotes_are_text(source: InputFile, header: Header) -> bool:
    """Whether a TSV is the plain kind: a record per line, and cells like `"Emma" is a novel`."""
    stray = False
    for line in islice(source.lines(), header.last_line, None):
        if line.strip(BLANK):
            cells = line.rstrip("\r\n").split("\t")
            if len(cells) != len(header.cells):
                return False
            stray = stray or any(c.startswith('"') and not _QUOTED.fullmatch(c) for c in cells)
    return stray
