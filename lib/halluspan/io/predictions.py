"""Read a submission, and pair it with the gold records by id."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError, shown
from halluspan.io.columns import Columns, folded
from halluspan.io.labels import parse_labels
from halluspan.io.opening import open_sources
from halluspan.io.readers import NO_LABELS, cells_of, id_key, parse_id
from halluspan.io.rows import file_rows

_NAMED = 20


class Prediction(NamedTuple):
    labels: Labels
    score: float | None
    """How likely the answer is to be wrong anywhere, on any scale."""


def read_predictions(path: str | os.PathLike[str], gold: Sequence[Record]) -> list[Labels]:
    """The predicted labels of each gold record, in its order, whatever its `score` holds."""
    return [found.labels for found in read_scored_predictions(path, gold, scores=False)]


def read_scored_predictions(
    path: str | os.PathLike[str], gold: Sequence[Record], *, scores: bool = True
) -> list[Prediction]:
    """One prediction for each gold record, in its order. Only ids, labels and scores are read."""
    lengths = {id_key(record.id): len(record.answer) for record in gold}
    found: dict[str, Prediction] = {}
    repeated = []
    names = Columns()
    with open_sources([path]) as files:
        for row in (row for file in files for row in file_rows(file, names, "id")):
            try:
                cells = cells_of(row)
                values = {field: cells[column] for field, column in names.match(cells).items()}
                if not (key := id_key(parse_id(values.get("id")))):
                    raise InputError("the prediction has no id")
                hard, soft = values.get("hard_labels"), values.get("soft_labels")
                if (labels := parse_labels(hard, soft, lengths.get(key))) is None:
                    raise InputError(NO_LABELS)
                score = _score(row.cells) if scores else None
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from None
            if key in found:
                repeated.append(f"{key} ({row.place})")
            found[key] = Prediction(labels, score)
    faults = {
        "missing": [key for key in lengths if key not in found],
        "extra": [key for key in found if key not in lengths],
        "repeated": repeated,
    }
    if listed := [f"{len(ids)} {kind}: {_some(ids)}" for kind, ids in faults.items() if ids]:
        raise InputError(f"{path}: the ids differ from the gold records'. {'; '.join(listed)}")
    return [found[key] for key in lengths]


def _score(cells: dict[str, Any]) -> float | None:
    value = next((cell for name, cell in cells.items() if folded(name) == "score"), None)
    if value is None or not str(value).strip():
        return None
    with suppress(ValueError):
        if math.isfinite(score := float(str(value))):
            return score
    raise InputError(f"the score must be a finite number such as 0.5, not {shown(value)}")


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" if ids[_NAMED:] else "")
