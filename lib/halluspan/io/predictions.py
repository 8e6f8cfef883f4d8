"""Read a submission, and pair it with the gold records by id."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError, shown
from halluspan.io.columns import Columns, listed, present
from halluspan.io.labels import NO_LABELS, parse_labels
from halluspan.io.opening import open_sources
from halluspan.io.readers import cells_of, id_key, parse_id
from halluspan.io.rows import file_rows


class Prediction(NamedTuple):
    labels: Labels
    score: float | None
    """How likely the answer is to be wrong anywhere, on any scale."""


def read_predictions(path: str | Path, gold: Sequence[Record]) -> list[Labels]:
    return [found.labels for found in read_scored_predictions(path, gold)]


def read_scored_predictions(path: str | Path, gold: Sequence[Record]) -> list[Prediction]:
    """One prediction for each gold record, in its order. Only ids, labels and scores are read."""
    lengths = {id_key(record.id): len(record.answer) for record in gold}
    found, repeated, names = {}, [], Columns()
    with open_sources([path]) as files:
        for row in (row for file in files for row in file_rows(file, names, "id")):
            try:
                cells = cells_of(row)
                values = {field: cells[column] for field, column in names.match(cells).items()}
                if not (key := id_key(parse_id(values.get("id")))):
                    raise InputError("the prediction has no id")
                if (labels := parse_labels(values, lengths.get(key))) is None:
                    cause = cells.get("evidence_error")
                    raise InputError(f"it was not checked: {cause}" if cause else NO_LABELS)
                repeated += [f"{key} ({row.place})"] * (key in found)
                found[key] = Prediction(labels, _score(row.cells))
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from None
    missing, extra = [k for k in lengths if k not in found], [k for k in found if k not in lengths]
    faults = {"missing": missing, "extra": extra, "repeated": repeated}
    if some := [f"{len(ids)} {kind}: {listed(ids, str)}" for kind, ids in faults.items() if ids]:
        raise InputError(f"{path}: the ids differ from the gold records'. {'; '.join(some)}")
    return [found[key] for key in lengths]


def _score(cells: dict[str, Any]) -> float | None:
    value = next((cells[name] for name in present(["score"], cells)), None)
    if value is None or not str(value).strip():
        return None
    with suppress(ValueError):
        if math.isfinite(score := float(str(value))):
            return score
    raise InputError(f"the score must be a finite number such as 0.5, not {shown(value)}")
