"""QUINTD (Kasner and Dušek 2024; MIT): LLMs' descriptions of JSON and other data.

Its spans were labelled by GPT-4, not by people. Their offsets are approximate, so each span's text
is looked up near its place. An answer with a span that cannot be found is left out.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from halluspan.data.records import GROUP_COLUMN, Labels, Record, Split
from halluspan.datasets.download import PINNED, pinned_file
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.files import digest, read_json

KINDS = {0: "contradicted", 1: "unsupported", 2: None}
"""Its types incorrect, not checkable and misleading. Type 3 is for faults of style."""
_LABELS = "quintd/data/quintd-1/annotations/"
_OUTPUTS = "quintd/data/quintd-1/outputs/test/{dataset}/default/{model}.json"


def load(split: Split) -> list[Record]:
    names = [name for name in PINNED["files"] if name.startswith(_LABELS) and split == "train"]
    records = (record for name in names for record in _records(pinned_file(name)))
    return sorted(records, key=lambda record: record.id)


def _records(path: Path) -> Iterator[Record]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    outputs = read_json(pinned_file(_OUTPUTS.format(**rows[0])))["generated"]
    for row in rows:
        output = outputs[row["table_idx"]]
        answer, data = output["out"], output["in"].split("```")[1].strip()
        errors = [error for error in row["annotations"] if error["type"] in KINDS]
        wrong = [span for error in errors if (span := _located(error, answer))]
        if len(wrong) == len(errors):
            wrong.sort(key=lambda span: span["start"])
            group = f"quintd-{row['dataset']}-{digest(data)[:8]}"
            extra = {GROUP_COLUMN: group, "model_id": row["model"], WRONG_SPANS: wrong}
            labels = Labels.from_hard((span["start"], span["end"]) for span in wrong)
            name = f"{group}-{row['table_idx']}-{row['model']}"
            yield Record(answer, "", data, name, "en", labels, extra)


def _located(error: dict[str, Any], answer: str) -> dict[str, Any] | None:
    places = re.finditer(re.escape(error["text"].strip()), answer, re.IGNORECASE)
    place = min(places, key=lambda found: abs(found.start() - error["start"]), default=None)
    if not place or not place[0]:
        return None
    return {"start": place.start(), "end": place.end(), "kind": KINDS[error["type"]]}


if __name__ == "__main__":
    from export import export

    export("quintd", load)
