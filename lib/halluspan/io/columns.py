"""Which of a user's columns holds which field of a record."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from halluspan.errors import InputError, shown
from halluspan.io.values import parsed

NAMES = {
    "answer": ["model_output_text", "answer"],
    "question": ["model_input", "question"],
    "context": ["context", "contexts"],
    "id": ["id"],
    "lang": ["lang", "language"],
    "hard_labels": ["hard_labels"],
    "soft_labels": ["soft_labels"],
}
"""Each field's column names. Where a row has both, the first counts, or both for the context."""


@lru_cache(1024, typed=True)
def folded(name: object) -> str:
    """`Hard labels`, `hard_labels` and `hardLabels` are one name, as are `a.b` and `a_b`."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", str(name)).casefold()


_FIELDS = {folded(name): field for field, names in NAMES.items() for name in names}


def present(names: Iterable[str], header: Iterable[str]) -> list[str]:
    """The header's columns that have these names, in the names' order."""
    return list(_present(tuple(names), tuple(header)))


@lru_cache(1024)
def _present(names: tuple[str, ...], header: tuple[str, ...]) -> list[str]:
    return [column for name in names for column in header if folded(column) == folded(name)]


class Extra(dict[str, Any]):
    """A record's other columns, with the whole row as it was given."""

    given: dict[str, Any]
    files: list[Path]
    """All that were read with it. None of them is evidence for it."""


class Columns:
    """The usual names, or those that the user chose. Only the context can have several."""

    def __init__(self, chosen: Mapping[str, Any] | None = None) -> None:
        self.chosen: dict[str, list[str]] = {}
        for given, names in (chosen or {}).items():
            if not (field := _FIELDS.get(folded(given))):
                raise InputError(f"Unknown field {given!r}. Choose from {', '.join(NAMES)}.")
            self.chosen[field] = list(map(str, names if isinstance(names, list) else [names]))
            if len(set(self.chosen[field])) > 1 and field != "context":
                raise InputError(f"Two columns are named for the {field}. Choose one.")
        taken = {folded(name) for names in self.chosen.values() for name in names}
        free = {field: [n for n in NAMES[field] if folded(n) not in taken] for field in NAMES}
        self._names = free | self.chosen

    def fields(self, header: Iterable[str]) -> list[str]:
        """The fields that a header has a column for."""
        return [field for field, names in self._names.items() if present(names, header)]

    def distinct(self, header: Iterable[str], place: str) -> list[str]:
        """A header's names, with the position added to those that are empty or came before."""
        seen: dict[str, None] = {}
        for position, name in enumerate(header, 1):
            if name in seen and (fields := self.fields([name])) not in ([], ["context"]):
                raise InputError(f"{place}: two columns hold the {fields[0]}. Rename one")
            while not name or name in seen:
                name = f"{name or 'column'}_{position}"
            seen[name] = None
        return list(seen)

    def nested(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The values that chosen paths such as `choices.0.text` reach, as more columns."""
        paths = (n for names in self.chosen.values() for n in names if not present([n], row))
        return {path: found[0] for path in paths if (found := _reach(row, path.split(".")))}

    def match(self, row: Mapping[str, Any]) -> dict[str, str]:
        """The column of each field but the context. One with a value goes before a null one."""
        found = {}
        for field, names in self._names.items():
            exact = [name for name in self.chosen.get(field, ()) if name in row]
            columns = sorted(exact or present(names, row), key=lambda name: row[name] is None)
            if columns and field != "context":
                first = found[field] = columns[0]
                for other in present([first], columns[1:]):
                    if row[other] not in (None, row[first]):
                        raise ambiguous(field, first, other)
        return found

    def missing(self, field: str, header: Collection[str], name: str = "") -> str:
        names = " or ".join(map(repr, [name] if name else self._names[field][::-1]))
        cause = f"the {field} is missing: no column is named {names} (found {listed(header)})"
        return f"{cause}. Name its column with --column {field}=NAME"


def ambiguous(field: str, one: str, other: str) -> InputError:
    cause = f"both {one!r} and {other!r} could be the {field}. Rename the wrong one"
    return InputError(f"{cause}. Or choose with --column {field}=NAME")


def listed(names: Collection[str], spell: Callable[[str], str] = shown) -> str:
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return ", ".join(map(spell, list(names)[:20])) + more or "nothing"


def _reach(value: Any, path: list[str]) -> list[Any]:
    """What is at the end of a path, or []. A key that meets a list is looked up in each item."""
    if not path:
        return [value]
    value, key = parsed(value), path[0]
    if isinstance(value, Mapping):
        names = [key] if key in value else present([key], value)
        return _reach(value[names[0]], path[1:]) if names else []
    if not isinstance(value, list):
        return []
    if re.fullmatch("-?[0-9]{1,9}", key):
        return _reach(value[int(key)], path[1:]) if -len(value) <= int(key) < len(value) else []
    found = [end for item in value for end in _reach(item, path)]
    return [found] if found else []
