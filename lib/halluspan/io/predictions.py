"""Read a submission, and pair it with the gold records by id."""

import os
from collections.abc import Sequence

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.io.columns import Columns
from halluspan.io.labels import parse_labels
from halluspan.io.opening import open_sources
from halluspan.io.readers import NO_LABELS, cells_of, id_key, parse_id
from halluspan.io.rows import file_rows

_NAMED = 20


def read_predictions(path: str | os.PathLike[str], gold: Sequence[Record]) -> list[Labels]:
    """One prediction for each gold record, in its order. Only ids and labels are read."""
    lengths = {id_key(record.id): len(record.answer) for record in gold}
    found: dict[str, Labels] = {}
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
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from None
            if key in found:
                repeated.append(f"{key} ({row.place})")
            found[key] = labels
    faults = {
        "missing": [key for key in lengths if key not in found],
        "extra": [key for key in found if key not in lengths],
        "repeated": repeated,
    }
    if listed := [f"{len(ids)} {kind}: {_some(ids)}" for kind, ids in faults.items() if ids]:
        raise InputError(f"{path}: the ids differ from the gold records'. {'; '.join(listed)}")
    return [found[key] for key in lengths]


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" if ids[_NAMED:] else "")
