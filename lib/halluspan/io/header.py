"""Which of a table's first rows is its header: the one that names the most known columns.

That skips titles, and it settles the delimiter where counting would be fooled by the answers.
"""

import re
from itertools import takewhile
from typing import NamedTuple

from halluspan.io.columns import Columns
from halluspan.io.exports import holds
from halluspan.io.opening import BLANK

HEADER_LINES = 100
_NAME = re.compile(r"[^\W\d][\w ./()\n-]*")


class Header(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str = ""
    last_line: int = 0

    @property
    def names(self) -> list[str]:
        return column_names(self.cells)


class Merit(NamedTuple):
    has_needed: bool
    fields: int
    has_several_cells: bool


def column_names(cells: list[str]) -> list[str]:
    names = [cell.strip(BLANK) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [name.strip('"') for name in names]


def merit(row: Header, columns: Columns, needed: str) -> Merit:
    names = row.names
    return Merit(holds(needed, names, columns), len(columns.fields(names)), len(row.cells) > 1)


def choose_header(rows: list[Header], columns: Columns, needed: str) -> Header | None:
    """The best row, though it may lack the `needed` field. None if all are blank."""
    if not (filled := [row for row in rows if row.names]):
        return None
    best = max(filled, key=lambda row: merit(row, columns, needed))
    if len(columns.fields(best.names)) > 1:
        return best
    # One known word in a table that began higher up, under other names, is just a cell.
    above = reversed(rows[: rows.index(best)])
    table = takewhile(lambda row: row.names and len(row.cells) == len(best.cells) > 1, above)
    named = [row for row in table if all(map(_NAME.fullmatch, row.cells[not row.cells[0] :]))]
    return named[-1] if named else best
