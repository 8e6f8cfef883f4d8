"""Keep text in a table from acting as a formula or a terminal command, reversibly.

An apostrophe before `=1+1` would shift every offset if it were read back as part of the answer,
and a user's own answer may begin with one. So a written table names each row's escaped cells in
a column of its own, and only those are restored.
"""

import re

from halluspan.io.opening import Row
from halluspan.io.values import parsed, plain

MARKER = "halluspan_escaped"
SURROGATE = re.compile("[\ud800-\udfff]")
CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_ESCAPE = re.compile(r"\\(?:\\|u([0-9a-f]{4}))")


def spelled_out(text: str) -> str:
    """Control characters as `\\u001b`, which is also how JSON spells them."""
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def is_unsafe(text: str) -> bool:
    return bool(CONTROL.search(text) or (_FORMULA.match(text) and not _NUMBER.fullmatch(text)))


def escape(text: str) -> str:
    return "'" + spelled_out(text.replace("\\", "\\\\"))


def restored(row: Row) -> Row:
    """A row as it was before it was escaped."""
    if not isinstance(names := parsed(plain(row.cells.pop(MARKER, None))) or [], list):
        return row._replace(fault=f"{MARKER} must be a JSON list of column names")
    for name, cell in row.cells.items():
        if name in names and isinstance(cell, str) and cell.startswith("'"):
            row.cells[name] = _ESCAPE.sub(lambda m: chr(int(m[1] or "5c", 16)), cell[1:])
    return row
