"""Rows from the visible sheets of an Excel workbook. Cells keep their types, as in Parquet."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.exports import holds
from halluspan.io.opening import InputFile, Row
from halluspan.io.table_rows import HEADER_LINES, Header, choose_header
from halluspan.io.values import Formatted


def workbook_rows(source: InputFile, columns: Columns, needed: str) -> Iterator[Row]:
    faults, is_read = [], False
    for sheet, results in zip(_sheets(source, False), _sheets(source, True), strict=True):
        where, rows = f"{source.name}, sheet {sheet.title!r}, row", _rows(sheet, results)
        used = sorted({column for row in rows.values() for column in row})
        head = [[str(rows.get(n, {}).get(c, "")) for c in used] for n in range(HEADER_LINES + 1)]
        try:
            header = choose_header([*map(Header, head, range(len(head)))], columns, needed, where)
        except InputError as fault:
            faults.append(fault)
            continue
        if not header:
            continue
        is_read, names = True, columns.distinct(map(str.strip, header.cells), where)
        key = next(
            (c for c, n in zip(used, names, strict=True) if holds(needed, [n], columns)), None
        )
        # An answer that is merged over several rows, each with a passage, is one record.
        tops = {n: r.min_row for r in sheet.merged_cells if r.min_col == key for n, _ in r.left}
        groups: dict[int, list[dict[int, Any]]] = {}
        for number, row in sorted(rows.items()):
            if number > header.line and row != rows[header.line]:
                groups.setdefault(tops.get(number, number), []).append(row)
        for top, group in groups.items():
            values = ([*dict.fromkeys(row[c] for row in group if c in row)] or [""] for c in used)
            cells = [cell if cell[1:] else cell[0] for cell in values]
            yield Row(f"{where} {top}", dict(zip(names, cells, strict=True)))
    if faults and not is_read:
        raise faults[0]
    for skipped in faults:
        source.notice(f"Skipped {skipped}")


def _sheets(source: InputFile, data_only: bool) -> list[Any]:
    """`data_only` gives formulas' results in place of their text."""
    from openpyxl import load_workbook

    with source.binary() as file, warnings.catch_warnings(action="ignore"):
        try:
            book = load_workbook(file, data_only=data_only)
        except Exception as error:  # zip, XML and openpyxl each have their own kinds
            cause = f"an archive, or an old, locked or damaged workbook ({error})"
            raise InputError(f"{source.name}: this is {cause}. Save it as .xlsx or CSV") from None
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _rows(sheet: Any, results: Any) -> dict[int, dict[int, Any]]:
    """The cells with a value, by row and column. A merged cell's is in each of its rows."""
    rows: dict[int, dict[int, Any]] = {}
    for (row, column), cell in results._cells.items():  # iter_rows would make every empty cell
        value = cell.value
        if value is None and cell.data_type == "n":  # pandas saves "=1" as a formula with no result
            value = sheet.cell(row, column).value
        elif isinstance(value, str):  # how control characters are saved
            value = re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
        elif cell.data_type == "n" and cell.number_format not in ("General", "@", "0"):
            value = Formatted(value)
        if value is not None and value != "":
            rows.setdefault(row, {})[column] = value
    rows = {number: row for number, row in rows.items() if "".join(map(str, row.values())).strip()}
    for merged in sheet.merged_cells:
        if (value := rows.get(merged.min_row, {}).get(merged.min_col)) is not None:
            for number in rows.keys() & range(merged.min_row, merged.max_row + 1):
                rows[number][merged.min_col] = value
    return rows
