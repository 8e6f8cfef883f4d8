"""The data that ships with the package. All of it is model-written and model-labelled."""

import json
import re
from pathlib import Path
from typing import Literal

from halluspan.data.records import Labels, Record

BUNDLED = Path(__file__).with_name("bundled")
_CHOICE = re.compile(r"(.*)\[\[(.*)\|(.*)\]\](.*)", re.DOTALL)


def load_pairs(split: Literal["training", "heldout"]) -> list[Record]:
    """Short right answers, each followed by its twin with one name or number changed."""
    records = []
    lines = (BUNDLED / f"pairs_{split}.jsonl").read_text(encoding="utf-8").splitlines()
    for number, item in enumerate(map(json.loads, lines), 1):
        [(before, right, wrong, after)] = _CHOICE.findall(item["answer"])
        changed = [(len(before), len(before) + len(wrong))]
        for kind, value, spans in (("right", right, []), ("wrong", wrong, changed)):
            records.append(
                Record(
                    answer=before + value + after,
                    question=item["question"],
                    context=item["context"],
                    id=f"pair-{split}-{number}-{kind}",
                    lang=item["lang"],
                    labels=Labels.from_hard(spans),
                )
            )
    return records
