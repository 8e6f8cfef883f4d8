"""The data that ships with the package. All of it is model-written and model-labelled."""

import json
import re
from pathlib import Path
from typing import Literal

from halluspan.data.records import Labels, Record, Split
from halluspan.files import PACKAGE, file_digest, write_text
from halluspan.io.readers import read_records

BUNDLED = PACKAGE / "data" / "bundled"
_CHOICE = re.compile(r"(.*)\[\[(.*)\|(.*)\]\](.*)", re.DOTALL)


def load_sample(split: Split | None = None) -> list[Record]:
    """Eight labelled records per language, with evidence: five to train on, three to test."""
    records = read_records(BUNDLED / "sample.jsonl", labelled=True)
    return [record for record in records if split in (None, record.extra["split"])]


def sample_hashes() -> dict[str, str]:
    return {"sample": file_digest(BUNDLED / "sample.jsonl")}


def load_written(name: str, only: Split, split: Split) -> list[Record]:
    """A bundled file of answers that serves as one split."""
    return list(read_records(BUNDLED / f"{name}.jsonl", labelled=True)) if split == only else []


def write_documents(folder: Path) -> Path:
    """The sample's evidence as a folder of documents, for search to find again."""
    for record in load_sample():
        write_text(folder / f"{record.id}.txt", record.context)
    return folder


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
