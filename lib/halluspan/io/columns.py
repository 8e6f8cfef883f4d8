"""Which of a user's columns holds which field of a record."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from halluspan.errors import InputError
from halluspan.io.values import shown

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
_FIELDS = {name: field for field, names in NAMES.items() for name in names}


def folded(name: object) -> str:
    """`Hard labels`, `hard_labels` and `hardLabels` are one name."""
    return re.sub(r"[\s_\-\ufeff\u200b]", "", str(name)).casefold()


class Extra(dict[str, Any]):
    """A record's other columns, with the whole row as it was given."""

    given: dict[str, Any]


class Columns:
    """The usual names, with those that the user chose in their place."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self.chosen = {}
        fields = {folded(name): field for name, field in _FIELDS.items()}
        for field, name in (chosen or {}).items():
            if folded(field) not in fields:
                raise InputError(
                    f"Unknown field {field!r}. Give FIELD=COLUMN with one of {', '.join(NAMES)}."
                )
            self.chosen[fields[folded(field)]] = str(name)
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

    def match(self, row: Mapping[str, Any]) -> dict[str, str]:
        """Field to column. A column with a value goes before a null one."""
        spellings: dict[str, list[str]] = {}
        for column in row:
            spellings.setdefault(folded(column), []).append(column)
        found = {}
        for field, names in self._names.items():
            groups = [spellings[name] for name in names if name in spellings]
            if self.chosen.get(field) in row:
                groups = [[self.chosen[field]]]
            for group in groups:
                filled = [column for column in group if row[column] is not None]
                if any(row[column] != row[filled[0]] for column in filled[1:]):
                    raise InputError(
                        f"both {filled[0]!r} and {filled[1]!r} could be the {field}. "
                        f"Choose one with --column {field}=NAME"
                    )
                found[field] = (filled or group)[0]
                if filled:
                    break
        return found

    def missing(self, field: str, header: Iterable[str]) -> str:
        """What to say when no column holds `field`."""
        wanted = [self.chosen[field]] if field in self.chosen else NAMES[field][::-1]
        present = ", ".join(map(shown, list(header)[:20])) or "nothing"
        return (
            f"the {field} is missing: no column is named {' or '.join(map(repr, wanted))} "
            f"(found {present}). Name its column with --column {field}=NAME"
        )
