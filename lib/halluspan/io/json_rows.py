"""Rows from JSON Lines, from a JSON array, or from indented objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from halluspan.errors import InputError, shown
from halluspan.io.limits import LONGEST_DOCUMENT, TOO_DEEP
from halluspan.io.opening import BLANK, InputFile, Row
from halluspan.io.values import Written

_REMARKS = ("#", "//", "```")
"""How a comment starts, or the fence around JSON that was copied from a chat."""
_SPACE = re.compile(rf"(?:[{BLANK}]++|(?:{'|'.join(_REMARKS)})[^\r\n]*+)*+")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise InputError(f"the key {shown(key)} appears twice")
        found[key] = value
    return found


# Not strict: a raw tab or line break inside a string has only one meaning.
DECODER = json.JSONDecoder(parse_float=Written.parse, object_pairs_hook=_unique, strict=False)


def json_rows(source: InputFile) -> Iterator[Row]:
    """A document's first record starts an array, or runs over several lines."""
    head = first_lines(source) or [""]
    has_record = any(line.startswith("{") and line.endswith(("}", "},")) for line in head)
    is_document = head[0].startswith("[") or (head[0].startswith("{") and not has_record)
    return _document(source) if is_document else _lines(source)


def first_lines(source: InputFile) -> list[str]:
    """The first two lines that are neither blank nor remarks."""
    lines = (line.strip(BLANK) for line in source.lines(LONGEST_DOCUMENT))
    return list(islice((line for line in lines if line and not line.startswith(_REMARKS)), 2))


def _lines(source: InputFile) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        text, place = line.rstrip(BLANK), source.place(number)
        if fault := source.text_fault(text):
            yield Row(place, fault=fault)
            continue
        # Joining files that lack a final line break puts two records on one line.
        values, position = [], _skip(text, 0)
        try:
            while position < len(text):
                value, position = DECODER.raw_decode(text, position)
                values.append(value)
                position = _skip(text, position + text.startswith(",", position))
        except (ValueError, RecursionError) as error:
            yield Row(place, fault=json_fault(error))
        else:
            yield from (Row(place, value) for value in values)


def _document(source: InputFile) -> Iterator[Row]:
    """Decodes one element at a time, to know the line of each."""
    text = _whole(source)
    position, counted, line = _skip(text, 0), 0, 1
    in_array, number = False, 0
    while position < len(text) or in_array:
        line, counted = line + text.count("\n", counted, position), position
        if text.startswith("]" if in_array else "[", position):
            in_array, position = not in_array, _skip(text, position + 1)
            continue
        number += 1
        place = f"{source.place(line)}, record {number}"
        try:
            value, end = DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                place = source.place(error.lineno)
            raise InputError(f"{place}: {json_fault(error)}") from None
        yield Row(place, value, source.text_fault(text[position:end]))
        position = _skip(text, end)
        position = _skip(text, position + text.startswith(",", position))


def _whole(source: InputFile) -> str:
    lines, size = [], 0
    for line in source.lines(LONGEST_DOCUMENT):
        lines.append(line)
        if (size := size + len(line)) > LONGEST_DOCUMENT:
            raise InputError(
                f"{source.name}: a JSON array may have {LONGEST_DOCUMENT:,} characters. "
                "Use JSON Lines, which has no such limit"
            )
    return "".join(lines)


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def json_fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        if error.pos >= len(error.doc):
            return "broken JSON: it ends too early"
        return f"broken JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return str(error) if isinstance(error, InputError) else "a number has too many digits"
