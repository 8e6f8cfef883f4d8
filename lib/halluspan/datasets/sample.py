"""The files of answers in `data/cases` that are not contrast cases."""

import json
import re
from pathlib import Path
from typing import Literal

from halluspan.data.records import Labels, Record, Split
from halluspan.files import shipped, write_text
from halluspan.io.readers import read_records

BUNDLED = shipped("data/cases")
_CHOICE = re.compile(r"(.*)\[\[(.*)\|(.*)\]\](.*)", re.DOTALL)


def load_sample(split: Split | None = None) -> list[Record]:
    """Eight labelled records per language, with evidence: five to train on, three to test."""
    records = read_records(BUNDLED / "sample.jsonl", labelled=True)
    return [record for record in records if split in (None, record.extra["split"])]


def write_documents(folder: Path) -> Path:
    """The sample's evidence as a folder of documents, for search to find again."""
    for record in load_sample():
        write_text(folder / f"{record.id}.txt", record.context)
    return folder


def load_pairs(split: Literal["training", "heldout"]) -> list[Record]:
    """Short right answers, each followed by its twin with one name or number changed."""
    records = []
    lines = (BUNDLED / f"pairs_{split}.jsonl").read_bytes().splitlines()
    for number, item in enumerate(map(json.loads, lines), 1):
        [(before, right, wrong, after)] = _CHOICE.findall(item["answer"])
        changed = Labels.from_hard([(len(before), len(before) + len(wrong))])
        for kind, value, labels in (("right", right, Labels()), ("wrong", wrong, changed)):
            texts = before + value + after, item["question"], item["context"]
            records.append(Record(*texts, f"pair-{split}-{number}-{kind}", item["lang"], labels))
    return records
