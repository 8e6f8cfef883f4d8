"""Keep text in a table from acting as a formula or a terminal command, reversibly.

An apostrophe before `=1+1` would shift every offset if it were read back as part of the answer,
and a user's own answer may begin with one. So a written table names each row's escaped cells in
a column of its own, and only those are restored.
"""

import json
import re
from typing import Any

MARKER = "halluspan_escaped"
SURROGATE = re.compile("[\ud800-\udfff]")
CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def spelled_out(text: str) -> str:
    """Control characters as `\\u001b`, which is also how JSON spells them."""
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def is_unsafe(text: str) -> bool:
    return bool(CONTROL.search(text) or (_FORMULA.match(text) and not _NUMBER.fullmatch(text)))


def escape(text: str) -> str:
    return "'" + spelled_out(text.replace("\\", "\\\\"))


def restore(row: dict[str, Any]) -> dict[str, Any]:
    """A row as it was before it was escaped. Raises ValueError if the marker was edited."""
    marker = row.pop(MARKER)
    columns = json.loads(marker) if isinstance(marker, str) and marker else []
    if not isinstance(columns, list):
        raise ValueError(columns)
    for column, value in row.items():
        if column in columns and isinstance(value, str) and value.startswith("'"):
            row[column] = re.sub(r"\\(?:\\|u([0-9a-f]{4}))", _character, value[1:])
    return row


def _character(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else "\\"
