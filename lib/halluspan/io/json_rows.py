"""Rows from JSON Lines, from a JSON array, or from indented objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from halluspan.errors import InputError, shown
from halluspan.io.opening import BLANK, InputFile, Row
from halluspan.io.values import TOO_DEEP, Written

LONGEST_DOCUMENT = 500_000_000
_REMARKS = ("#", "//", "```")
"""How a comment starts, or the fence around JSON that was copied from a chat."""
_SPACE = re.compile(rf"(?:[,{BLANK}]++|(?:{'|'.join(_REMARKS)})[^\r\n]*+)*+")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise InputError(f"the key {shown(key)} appears twice")
        found[key] = value
    return found


# Not strict: a raw tab or line break inside a string has only one meaning.
DECODER = json.JSONDecoder(parse_float=Written, object_pairs_hook=_unique, strict=False)


def json_rows(source: InputFile) -> Iterator[Row]:
    """A broken line of JSON Lines can be skipped. A broken document leaves all else in doubt."""
    head = first_lines(source) or [""]
    has_record = any(line.startswith("{") and line.endswith(("}", "},")) for line in head)
    if head[0].startswith("[") or (head[0].startswith("{") and not has_record):
        with source.text() as file:
            text = file.read(LONGEST_DOCUMENT + 1)
        if len(text) > LONGEST_DOCUMENT:
            cause = f"a JSON array may have {LONGEST_DOCUMENT:,} characters. Use JSON Lines"
            raise InputError(f"{source.name}: {cause}")
        for number, row in enumerate(_decoded(source, text, 1), 1):
            if row.cells is None and row.fault:
                raise InputError(f"{row.place}: {row.fault}")
            yield row._replace(place=f"{row.place}, record {number}")
    else:
        for number, line in enumerate(source.lines(), 1):
            yield from _decoded(source, line.rstrip(BLANK), number)


def first_lines(source: InputFile) -> list[str]:
    """The first two lines that are neither blank nor remarks."""
    lines = (line.strip(BLANK) for line in source.lines(LONGEST_DOCUMENT))
    return list(islice((line for line in lines if line and not line.startswith(_REMARKS)), 2))


def _decoded(source: InputFile, text: str, first: int) -> Iterator[Row]:
    """Values, or an array's elements, one at a time so as to know the line of each."""
    position, counted, line, in_array = 0, 0, first, False
    while (position := _skip(text, position)) < len(text) or in_array:
        line, counted = line + text.count("\n", counted, position), position
        if text.startswith("]" if in_array else "[", position):
            in_array, position = not in_array, position + 1
            continue
        try:
            value, position = DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            line = first + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            yield Row(source.place(line), fault=json_fault(error))
            return
        yield Row(source.place(line), value, source.text_fault(text[counted:position]))


def _skip(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position


def json_fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        if error.pos >= len(error.doc):
            return "broken JSON: it ends too early"
        return f"broken JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return str(error) if isinstance(error, InputError) else "a number has too many digits"
