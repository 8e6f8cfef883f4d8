"""VitaminC's test split (Schuster et al. 2021; CC BY-SA 3.0), as contrast cases to train on.

It pairs two claims with two revisions of a Wikipedia sentence, and has no spans. Where each
revision supports one claim and refutes the other, the words in which the claims differ are the
span. The text is tokenised, and is put back together here.
"""

import json
import random
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from halluspan.data.records import GROUP_COLUMN, Record, Split
from halluspan.datasets.contrast import Case
from halluspan.datasets.download import pinned_file

CASES = {"real": 500, "synthetic": 500}
LONGEST_CHANGE = 4
COMPARISONS = 0.1
"""The share of "more than" claims that is kept: they are most of the real ones."""
_COMPARISON = re.compile(r"\b(than|over|under|above|below|before|after)\b")
_SPELLINGS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "\ufffd": " ", "|": "/"}
_LOOSE = re.compile(r" (?=[.,;:%!?)\]]|'s\b|n't\b|'')|(?<=[(\[$]) |(?<=``) ")


def load(split: Split) -> list[Record]:
    """It has no test split here: that is what is trained on."""
    records = []
    for part, count in CASES.items() if split == "train" else ():
        cases = sorted(_cases(part), key=lambda pair: pair[0].id)
        for case, page in random.Random(0).sample(cases, min(count, len(cases))):
            for record in case.renderings():
                records.append(replace(record, extra={GROUP_COLUMN: f"vitaminc-{page}"}))
    return records


def _cases(part: str) -> Iterator[tuple[Case, str]]:
    by_case: dict[str, list[dict[str, Any]]] = {}
    with zipfile.ZipFile(pinned_file(f"vitaminc/static/vitaminc_{part}.zip")) as archive:
        for row in map(json.loads, archive.read(f"vitaminc_{part}/test.jsonl").splitlines()):
            by_case.setdefault(row["case_id"], []).append(row)
    for name, rows in by_case.items():
        if sorted(row["label"] for row in rows) != ["REFUTES"] * 2 + ["SUPPORTS"] * 2:
            continue
        one, other = (row for row in rows if row["label"] == "SUPPORTS")
        a, b = (_plain(row["claim"]).split() for row in (one, other))
        changes = [c for c in SequenceMatcher(None, a, b, False).get_opcodes() if c[0] != "equal"]
        if len(changes) != 1 or changes[0][0] != "replace" or one["evidence"] == other["evidence"]:
            continue
        _, start, end, other_start, other_end = changes[0]
        common = _COMPARISON.search(one["claim"]) and random.Random(name).random() > COMPARISONS
        if max(end - start, other_end - other_start) > LONGEST_CHANGE or common:
            continue
        sides = (_joined(" ".join(side)) for side in (a[start:end], b[other_start:other_end]))
        answer = _joined(" ".join([*a[:start], "⟦1|{}|{}⟧".format(*sides), *a[end:]]))
        title, *evidence = (
            _joined(_plain(text)) for text in (one["page"], one["evidence"], other["evidence"])
        )
        context = "{}\n⟦1|{}|{}⟧".format(title, *evidence)
        yield Case(f"vitaminc-{name}", "en", "claim", "", context, answer), title


def _plain(text: str) -> str:
    for spelling, character in _SPELLINGS.items():
        text = text.replace(spelling, character)
    return text


def _joined(text: str) -> str:
    return _LOOSE.sub("", text).replace("``", '"').replace("''", '"')
