"""Which of a user's columns holds which field of a record."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from halluspan.errors import InputError, shown
from halluspan.io.values import is_blank, parsed

NAMES = {
    "answer": ("model_output_text", "answer"),
    "question": ("model_input", "question"),
    "context": ("context", "contexts"),
    "id": ("id",),
    "lang": ("lang", "language"),
    "hard_labels": ("hard_labels",),
    "soft_labels": ("soft_labels",),
}
"""Each field's column names. Where a row has both, the first counts."""


@lru_cache(256, typed=True)
def folded(name: object) -> str:
    """`Hard labels`, `hard_labels` and `hardLabels` are one name."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", str(name)).casefold()


_FIELDS = {folded(name): field for field, names in NAMES.items() for name in names}


class Extra(dict[str, Any]):
    """A record's other columns, with the whole row as it was given."""

    given: dict[str, Any]


class Columns:
    """The usual names, with those that the user chose in their place."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self.chosen = {}
        for field, name in (chosen or {}).items():
            if folded(field) not in _FIELDS:
                raise InputError(
                    f"Unknown field {field!r}. Give FIELD=COLUMN with one of {', '.join(NAMES)}."
                )
            self.chosen[_FIELDS[folded(field)]] = str(name)
        taken = set(map(folded, self.chosen.values()))
        self._names = {
            field: [name for name in map(folded, names) if name not in taken]
            for field, names in NAMES.items()
        } | {field: [folded(name)] for field, name in self.chosen.items()}

    def fields(self, header: Iterable[str]) -> list[str]:
        """The fields that a header has a column for."""
        present = set(map(folded, header))
        return [field for field, names in self._names.items() if present.intersection(names)]

    def distinct(self, header: Iterable[str], place: str) -> list[str]:
        """A header's names, with the position added to those that are empty or came before."""
        seen: dict[str, None] = {}
        for position, name in enumerate(header, 1):
            if name in seen and (fields := self.fields([name])):
                raise InputError(f"{place}: two columns hold the {fields[0]}. Rename one")
            while not name or name in seen:
                name = f"{name or 'column'}_{position}"
            seen[name] = None
        return list(seen)

    def nested(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The values that chosen paths such as `choices.0.text` reach, as more columns."""
        paths = (name for field, name in self.chosen.items() if field not in self.fields(row))
        return {path: found[0] for path in paths if (found := _reach(row, path.split(".")))}

    def match(self, row: Mapping[str, Any]) -> dict[str, str]:
        """Field to column. A column with a value goes before a null one, or an empty context."""
        spellings: dict[str, list[str]] = {}
        for column in row:
            spellings.setdefault(folded(column), []).append(column)
        found = {}
        for field, names in self._names.items():
            columns = [column for name in names for column in spellings.get(name, ())]
            if self.chosen.get(field) in row:
                columns = [self.chosen[field]]
            given = [column for column in columns if row[column] is not None]
            filled = [c for c in given if field != "context" or not is_blank(row[c])]
            for other in filled[1:]:
                if folded(other) == folded(filled[0]) and row[other] != row[filled[0]]:
                    raise InputError(
                        f"both {filled[0]!r} and {other!r} could be the {field}. "
                        f"Choose one with --column {field}=NAME"
                    )
            if columns:
                found[field] = (filled or given or columns)[0]
        return found

    def missing(self, field: str, header: Iterable[str]) -> str:
        """What to say when no column holds `field`."""
        wanted = [self.chosen[field]] if field in self.chosen else NAMES[field][::-1]
        return (
            f"the {field} is missing: no column is named {' or '.join(map(repr, wanted))} "
            f"(found {listed(header)}). Name its column with --column {field}=NAME"
        )


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(shown, list(names)[:20])) or "nothing"


def _reach(value: Any, path: list[str]) -> list[Any]:
    """What is at the end of a path, or []. A key that meets a list is looked up in each item."""
    if not path:
        return [value]
    value, key = parsed(value), path[0]
    if isinstance(value, Mapping):
        names = [key] if key in value else [name for name in value if folded(name) == folded(key)]
        return _reach(value[names[0]], path[1:]) if names else []
    if not isinstance(value, list):
        return []
    if re.fullmatch("-?[0-9]{1,9}", key):
        return _reach(value[int(key)], path[1:]) if -len(value) <= int(key) < len(value) else []
    found = [end for item in value for end in _reach(item, path)]
    return [found] if found else []
