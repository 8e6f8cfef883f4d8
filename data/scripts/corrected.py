"""Mu-SHROOM's training answers, corrected until their evidence supports them.

Nearly every answer of that benchmark is wrong, so a head takes their style for a fault. These
have the same style and evidence, and are right. Only ids and edits are kept.
"""

import json
from dataclasses import replace

from halluspan.data.records import Labels, Record, Split
from halluspan.datasets.mushroom import load_benchmark
from halluspan.datasets.sample import BUNDLED


def load(split: Split) -> list[Record]:
    if split == "test":
        return []
    originals, records = {record.id: record for record in load_benchmark("train")}, []
    for twin in map(json.loads, (BUNDLED / "corrections.jsonl").read_bytes().splitlines()):
        original = originals[twin["id"]]
        answer = original.answer
        for start, end, text in reversed(twin["edits"]):
            answer = answer[:start] + text + answer[end:]
        name = f"{original.id}-corrected"
        records.append(replace(original, id=name, answer=answer, labels=Labels(), extra={}))
    return records
