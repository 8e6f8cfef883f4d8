"""Rows from the visible sheets of an Excel workbook. Cells keep their types, as in Parquet."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.header import HEADER_LINES, Header, choose_header, merit
from halluspan.io.opening import InputFile, Row
from halluspan.io.values import Formatted


def workbook_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    sheets = saved = _sheets(source, data_only=False)
    if any(cell.data_type == "f" for rows in saved.values() for row in rows for cell in row):
        sheets = _sheets(source, data_only=True)
    faults, is_read = [], False
    for title, cells in sheets.items():
        where, width = f"{source.name}, sheet {title!r}, row", max(map(len, cells), default=0)
        pairs = zip(cells, saved[title], strict=True)
        rows = [[*map(_value, *pair), *[""] * (width - len(pair[0]))] for pair in pairs]
        head = [Header(n, list(map(str, row))) for n, row in enumerate(rows[:HEADER_LINES], 1)]
        if not (header := choose_header(head, columns, needed)):
            continue
        if not merit(header, columns, needed).has_needed:
            faults.append(f"{where} {header.line}: {columns.missing(needed, header.names)}")
            continue
        is_read = True
        names = columns.distinct(map(str.strip, header.cells), f"{where} {header.line}")
        for number, row in islice(enumerate(rows, 1), header.line, None):
            if "".join(map(str, row)).strip() and row != rows[header.line - 1]:
                yield Row(f"{where} {number}", dict(zip(names, row, strict=True)))
    for fault in faults:
        if not is_read:
            raise InputError(fault)
        source.notice(f"Skipped {fault}")


def _sheets(source: InputFile, data_only: bool) -> dict[str, list[tuple[Any, ...]]]:
    """`data_only` gives formulas' results in place of their text."""
    from openpyxl import load_workbook

    with source.binary() as file, warnings.catch_warnings(action="ignore"):
        try:
            book = load_workbook(file, read_only=True, data_only=data_only)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                sheet.reset_dimensions()  # some writers state too small a size
            return {sheet.title: list(sheet.rows) for sheet in visible}
        except Exception as error:  # zip, XML and openpyxl each have their own kinds
            cause = f"a zip archive, but no sound workbook ({error}). Save it as CSV, or unpack it"
            raise InputError(f"{source.name}: this is {cause}") from None


def _value(cell: Any, saved: Any) -> Any:
    if cell.value is None:  # pandas saves a text that starts with = as a formula without a result
        return saved.value if cell.data_type == "n" and saved.value else ""
    if isinstance(cell.value, str):  # how control characters are saved
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), cell.value)
    is_formatted = cell.data_type == "n" and cell.number_format not in ("General", "@", "0")
    return Formatted(cell.value) if is_formatted else cell.value
