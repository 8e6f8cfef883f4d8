"""A row's fields, also in the exports of Ragas, DeepEval and LangSmith, and in chats.

These tools' names only fill what the usual ones leave open. A row that has a usual name for its
answer is no export, so only the names that can mean nothing else count in it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from halluspan.errors import InputError
from halluspan.io.chats import Message, chat_fields, messages
from halluspan.io.columns import Columns, folded
from halluspan.io.values import as_text, is_blank, parsed


def _inside(sides: str, names: str) -> list[str]:
    return [f"{side}.{name}" for name in names.split() for side in sides.split()]


_RETRIEVED = "retrieved_contexts retrieval_context reference_contexts"
_EVIDENCE = f"context contexts {_RETRIEVED} documents source_documents docs"
_PLAIN = {"question": ["user_input", "input"], "context": ["contexts", *_RETRIEVED.split()]}
_EXPORTED = {
    "answer": ["actual_output", *_inside("outputs output", "answer response output result text")],
    "question": _PLAIN["question"] + _inside("inputs input", "question user_input input query"),
    "context": _PLAIN["context"] + _inside("outputs output inputs input", _EVIDENCE),
}
_PROMPTS = ["system", *_inside("inputs input", "system messages input")]
_REPLIES = ["messages", "turns", "user_input", "outputs"]
_REPLIES += _inside("outputs output", "messages message output choices generations")


class Fields(NamedTuple):
    values: dict[str, Any]
    columns: dict[str, str]
    unused: list[str]
    spare: list[str]
    """The columns whose evidence is not used."""


def find_fields(row: dict[str, Any], columns: Columns) -> Fields:
    row = row | columns.nested(row)
    found = columns.match(row)
    values = {field: row[column] for field, column in found.items()}
    is_named = "answer" in found
    is_export = "answer" in columns.chosen or not is_named
    row, spare = _unnested(row) if is_export else row, []
    for field, column, value in _offers(row, is_export, values):
        if (
            field in columns.chosen
            or column in found.values()
            or (field in found and is_blank(value))
        ):
            continue
        is_open = field not in found or (field == "context" and is_blank(values[field]))
        # A stray column must not spoil a row that can be read without it.
        if is_open and not (is_named and _is_unreadable(field, value)):
            found[field], values[field] = column, value
        elif field == "context":
            spare.append(column)
    joined = values.get("context")
    if not is_named and folded(found.get("answer")) == "actualoutput" and isinstance(joined, str):
        values["context"] = re.sub(r"(?<=\S)\|(?=\S)", "\n\n", joined)  # as DeepEval joins them
    used = set(found.values())
    unused = [name for name in row if name not in used and not any(_is_part(u, name) for u in used)]
    return Fields(values, found, unused, spare)


def holds(field: str, header: list[str], columns: Columns) -> bool:
    """Whether a table with this header can have the field, if only inside a cell."""
    if field in columns.fields(header):
        return True
    if field in columns.chosen:
        return any(_is_part(columns.chosen[field], name) for name in header)
    names = ["retrieved_contexts", *_EXPORTED["answer"], *_REPLIES]
    return field == "answer" and bool(_present(names, header))


def _offers(
    row: dict[str, Any], is_export: bool, values: dict[str, Any]
) -> Iterator[tuple[str, str, Any]]:
    """Field, column and value of whatever could fill a field, best first, given `values` so far."""
    prompts, replies = (_chats(names, row) if is_export else {} for names in (_PROMPTS, _REPLIES))
    for field, names in (_EXPORTED if is_export else _PLAIN).items():
        if field == "answer" and _present(["user_input", "retrieved_contexts"], row):
            names = ["response", *names]  # Ragas; alone, the name is too common to be sure of
        for name in sorted(_present(names, row), key=lambda name: row[name] is None):
            is_text = not isinstance(row[name], list | dict) and name not in prompts | replies
            if is_text or field == "context":
                yield field, name, row[name]
    if chats := [name for name in prompts | replies if not _key(name).endswith("system")]:
        asked, replied = list(chain(*prompts.values())), list(chain(*replies.values()))
        for field, value in chat_fields(asked, replied, values.get("answer")).items():
            yield field, f"{chats[-1 if field == 'answer' else 0]}.{field}", value


def _chats(names: list[str], row: dict[str, Any]) -> dict[str, list[Message]]:
    cells = {name: row[name] for name in _present(names, row)}
    for name in _present(["system", "inputs.system"], cells):  # Anthropic's stands apart
        cells[name] = {"role": "system", "content": cells[name]}
    return {name: said for name, cell in cells.items() if (said := messages(cell))}


def _unnested(row: dict[str, Any]) -> dict[str, Any]:
    """LangSmith's `inputs` and `outputs` become columns such as `inputs.question`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        inner = parsed(value) if folded(name) in ("inputs", "outputs") else None
        if isinstance(inner, dict) and not inner.get("role"):
            flat |= {f"{name}.{key}": item for key, item in inner.items()}
        else:
            flat[name] = value
    return flat


def _present(names: list[str], header: Iterable[str]) -> list[str]:
    columns = {_key(column): column for column in header}
    return [columns[key] for key in map(_key, names) if key in columns]


def _key(name: str) -> str:
    """LangSmith's tables spell a path `input.question` or `input_question`."""
    return folded(name).replace(".", "")


def _is_part(path: str, column: str) -> bool:
    return f"{folded(path)}.".startswith(f"{folded(column)}.")


def _is_unreadable(field: str, value: Any) -> bool:
    try:
        as_text(field, value)
    except InputError:
        return True
    return False
