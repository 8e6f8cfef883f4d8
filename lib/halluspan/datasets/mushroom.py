"""Mu-SHROOM's records, with the evidence that two of the task's teams recorded for them."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from halluspan.data.records import Record
from halluspan.datasets import download
from halluspan.errors import InputError
from halluspan.files import digest, file_digest
from halluspan.io.readers import read_records
from halluspan.io.values import literal

Split = Literal["train", "test", "unlabelled"]
FOLDERS: dict[Split, str] = {"train": "val/v2", "test": "test_labeled/v1", "unlabelled": "train/v1"}
_ID = re.compile(r"(val|tst)-([a-z]{2})-[0-9]{1,4}")
_VERSIONS = {"val": "v2", "tst": "v1"}
_SEARCHES = "ncl-uor/Modified-RefChecker/data/{}/context/exknowledge_m1/mushroom.{}.jsonl"
_NO_HITS = "Fail to retrirve related results."


def load_benchmark(split: Split) -> list[Record]:
    """`context` is the recorded evidence, and `extra["context_english"]` that of the question
    translated to English. The unlabelled split has no evidence, and ids of our making."""
    if split not in FOLDERS:
        raise InputError(f"Unknown split {split!r}. Choose from {', '.join(FOLDERS)}.")
    records = []
    for path in _files(split):
        for record in read_records(path, labelled=split != "unlabelled"):
            for key in ("model_output_tokens", "model_output_logits"):
                if isinstance(record.extra.get(key), str):  # Catalan: a Python list as text
                    record.extra[key] = literal(record.extra[key])
            if split == "unlabelled":
                records.append(replace(record, id=f"train-{record.lang}-{record.id}"))
            else:
                record.extra["context_english"] = recorded_evidence(record, "-translated-English")
                records.append(replace(record, context=recorded_evidence(record)))
    return records


def recorded_evidence(record: Record, variant: str = "") -> str:
    """What a search-backed LLM answered to the question of the benchmark record with this id."""
    part, lang = _parts_of_id(record)
    folder = f"{lang}-{part}{variant}.{_VERSIONS[part]}_perplexity-sonar-pro"
    path = download.evidence_folders() / folder / f"{record.id}{download.EVIDENCE_SUFFIX}"
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        raise InputError(f"No recorded evidence for id {record.id!r}: {path} is missing.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: damaged, it is not UTF-8 text.") from None


def recorded_search(record: Record) -> str:
    """The titles and snippets that Google gave NCL-UoR for this id, a hit a line; or nothing."""
    part, lang = _parts_of_id(record)
    name = _SEARCHES.format(part.replace("tst", "test"), f"{lang}-{part}.{_VERSIONS[part]}")
    known = _searches(download.data_root(), name) if name in download.PINNED["files"] else {}
    if record.id not in known:
        raise InputError(f"No recorded search for id {record.id!r}: Mu-SHROOM has no such record.")
    return "" if known[record.id] == _NO_HITS else known[record.id].replace(" || ", "\n")


@cache
def _searches(_root: Path, name: str) -> dict[object, str]:
    """These two fields alone are read, since the training files also hold labels."""
    rows = map(json.loads, download.pinned_file(name).read_bytes().splitlines())
    return {row["id"]: row["context_googlecse"] for row in rows}


def data_hashes() -> dict[str, str]:
    """Digests of the files in use, one per split and one for the evidence, for a manifest."""
    root, names = download.evidence_folders(), download.PINNED["evidence"]
    evidence = digest({name: download.folder_digest(root / name) for name in names})
    files = {split: {path.name: file_digest(path) for path in _files(split)} for split in FOLDERS}
    return {**{split: digest(own) for split, own in files.items()}, "evidence": evidence}


def _parts_of_id(record: Record) -> tuple[str, str]:
    if not (match := _ID.fullmatch(str(record.id))):
        raise InputError(
            f"No recorded evidence for id {record.id!r}: only Mu-SHROOM's labelled records have "
            "it, with ids such as 'tst-en-1'. Give a context, or choose another source."
        )
    return match[1], match[2]


def _files(split: Split) -> list[Path]:
    """By name: a clone of the source repository has other releases beside these."""
    names, folder = sorted(download.PINNED["files"]), f"mu-shroom/splits/{FOLDERS[split]}"
    return [download.pinned_file(name) for name in names if name.startswith(folder)]
