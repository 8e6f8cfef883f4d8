"""Cut a context into passages that each make sense alone, and lose nothing of it.

A row of a table or of JSON is spelled out as `name: value` pairs, because a language model
cannot count columns. Each passage names its lead: the heading, opening sentence or first field
that says what it is about.
"""

import csv
import json
from dataclasses import dataclass, field, replace

import regex

from halluspan.text import ends_sentence, rewritten, sentence_spans

LONGEST_ROW = 160
"""Characters of JSON fields that are read as one passage."""
LONGEST_LINE = 1000
"""A longer line of a table is prose: it would not fit a window."""

_LINE = regex.compile(r"[^\n]+\n?|\n")
_EMPHASIS = regex.compile(r"\*\*(?=\S)(?<![\w)]\*\*)|(?<=\S)\*\*(?!\w)|^#+ ")
_ESCAPE = regex.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/nrt]""")
_UNICODE_ESCAPE = regex.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_JSON_START = regex.compile(r"""(?:\[\s*){0,3}\{\s*["']|(?<=^[ \t]*)\[\s*["']""", regex.M)
_JSON_TOKEN = regex.compile(
    r"""\s*+(?:(?P<value>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w.+-]++)(?P<key>\s*+:)?"""
    r"|(?P<open>[\[{])|(?P<close>[\]}])|,)"
)
_RULE = regex.compile(r"[\s|:+-]*--[\s|:+-]*")
_COLUMN_NAME = regex.compile(r"(?:[\p{L}#%$€£].{0,40}|(?:19|20)\d\d.{0,8})(?<![.。!?])")


@dataclass(frozen=True)
class Passage:
    text: str
    """What the model reads."""
    start: int
    end: int
    """Where it stands in the context."""
    lead: "Passage | None" = field(default=None, compare=False, repr=False)


def whole_passages(context: str) -> list[Passage]:
    """JSON wherever it parses, and tables and prose between."""
    found: list[Passage] = []
    done = searched = 0
    while opening := _JSON_START.search(context, searched):
        fields, searched, sound = _json_fields(context, opening.start())
        if sound:
            found += _tables_and_prose(context, done, opening.start())
            found += _json_rows(context, fields)
            done = searched
    return found + _tables_and_prose(context, done, len(context))


def prose(text: str, start: int, end: int) -> list[Passage]:
    """Sentences. Their lead is their line's first, or that of a line which introduces theirs."""
    found: list[Passage] = []
    outer: list[tuple[int, Passage]] = []
    heading = opener = None
    for line in _LINE.finditer(text, start, end):
        if not (spans := sentence_spans(line[0])):
            opener = opener if found and opener is found[-1] and is_title(opener) else None
            continue
        indent = spans[0][0]
        while outer and outer[-1][0] >= indent:
            outer.pop()
        is_heading = line[0].startswith("#")
        lead = None if is_heading else outer[-1][1] if outer else opener or heading
        for number, (left, right) in enumerate(spans):
            plain = _EMPHASIS.sub("", _UNICODE_ESCAPE.sub(_decoded, line[0][left:right]))
            found.append(Passage(plain, line.start() + left, line.start() + right, lead))
            lead = lead if number else found[-1]
        first = found[-len(spans)]
        outer.append((indent, first))
        heading = first if is_heading else heading
        if found[-1].text.endswith((":", "：")):
            opener = found[-1]
        elif is_heading or not opener:
            opener = first
    return found


def is_title(passage: Passage) -> bool:
    return not ends_sentence(passage.text)


def _decoded(escape: regex.Match[str]) -> str:
    return "'" if escape[0] == r"\'" else json.loads(f'"{escape[0]}"')


def _tables_and_prose(text: str, start: int, end: int) -> list[Passage]:
    lines = list(_LINE.finditer(text, start, end))
    found: list[Passage] = []
    number = 0
    while number < len(lines):
        if rows := _table(lines, number):
            found += prose(text, start, lines[number].start())
            caption = found[-1] if found and is_title(found[-1]) else None
            found += [replace(row, lead=caption) for row in rows]
            start = rows[-1].end
        number += 1
        while number < len(lines) and lines[number].start() < start:
            number += 1
    return found + prose(text, start, end)


def _table(lines: list[regex.Match[str]], first: int) -> list[Passage]:
    """The rows under this line, if it is a header. Two columns read well as they are."""
    header = lines[first][0].strip()
    delimiter = max("|\t;,", key=header.count)
    if header.count(delimiter) < 2 or (delimiter in ";," and f"{delimiter} " in header):
        return []

    def cells(line: str) -> list[str]:
        if delimiter == "|":
            return [cell.strip(" *") for cell in line.strip().strip("|").split("|")]
        return [
            cell.strip()
            for cell in next(csv.reader(line.splitlines()[:1], delimiter=delimiter), [])
        ]

    names = cells(header) if len(header) <= LONGEST_LINE else []
    if len(names) < 2 or not all(map(_COLUMN_NAME.fullmatch, [names[0] or "row", *names[1:]])):
        return []
    rows = []
    for line in (lines[i] for i in range(first + 1, len(lines))):
        if _RULE.fullmatch(line[0]):
            continue
        if len(line[0]) > LONGEST_LINE or len(values := cells(line[0])) != len(names):
            break
        pairs = (f"{n}: {v}" if n else v for n, v in zip(names, values, strict=True) if v)
        rows.append(Passage(", ".join(pairs), line.start(), line.start() + len(line[0].rstrip())))
    return rows


@dataclass
class _Container:
    path: tuple[str, ...]
    parent: "_Container | None"
    is_object: bool
    first: Passage | None = None


@dataclass(frozen=True)
class _Field:
    owner: _Container
    key: str
    start: int
    value: regex.Match[str]


def _json_fields(text: str, place: int) -> tuple[list[_Field], int, bool]:
    """The values of the JSON or Python literal here, where it ends, and whether it was one.

    The json module gives no offsets. A literal may be cut off, as retrieved chunks often are.
    """
    fields: list[_Field] = []
    inside, key = None, None
    while token := _JSON_TOKEN.match(text, place):
        name, place = _unquoted(key["value"]) if key else "", token.end()
        if token["open"]:
            path = (*inside.path, name)[-4:] if inside and name else inside.path if inside else ()
            inside = _Container(path, inside, token["open"] == "{")
        elif token["close"] and inside and not (inside := inside.parent):
            return fields, place, True
        elif token["value"] and not token["key"] and inside:
            if inside.is_object != bool(key):
                break
            fields.append(_Field(inside, name, (key or token).start("value"), token))
        key = token if token["key"] else None
    if len(fields) > 1:
        return fields, fields[-1].value.end(), True
    return [], place, False


def _unquoted(value: str) -> str:
    return _ESCAPE.sub(_decoded, value[1:-1]) if value[0] in "\"'" else value


def _json_rows(text: str, fields: list[_Field]) -> list[Passage]:
    """A row for each inner object or list, a passage for each outer field, and prose as prose."""
    found: list[Passage] = []
    row_of = None
    for one in fields:
        owner, value, (start, end) = one.owner, one.value["value"], one.value.span("value")
        pair = f"{one.key}: {_unquoted(value)}" if one.key else _unquoted(value)
        if row_of is owner and len(found[-1].text) + len(pair) <= LONGEST_ROW:
            row = replace(found[-1], text=f"{found[-1].text}, {pair}", end=end)
            owner.first = row if owner.first is found[-1] else owner.first
            found[-1] = row
            continue
        above: _Container | None = owner
        while above and not (above.first and above.is_object):
            above = above.parent
        lead, label = above.first if above else None, "".join(f"{name}: " for name in owner.path)
        if len(pair) <= LONGEST_ROW:
            new = [Passage(label + pair, one.start, end, lead)]
        else:
            inner, new = rewritten(text[start + 1 : end - 1], _ESCAPE, _decoded), []
            label += f"{one.key}: " if one.key else ""
            for left, right in sentence_spans(inner.text):
                first, last = (start + 1 + place for place in inner.origin(left, right))
                words = inner.text[left:right] if new else label + inner.text[left:right]
                new.append(Passage(words, first, last, new[0] if new else lead))
        found += new
        owner.first = owner.first or next(iter(new), None)
        row_of = owner if owner.parent and len(pair) <= LONGEST_ROW else None
    return found
