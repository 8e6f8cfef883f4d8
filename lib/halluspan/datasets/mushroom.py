"""Mu-SHROOM's records, with the evidence that two of the task's teams recorded for them.

The files come from `HALLUSPAN_DATA`, or else from a checked download. Both have the layout
of the source repositories, so one reader serves them.
"""

import json
import logging
import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from halluspan.data.records import Record
from halluspan.datasets import download
from halluspan.errors import HalluspanError, InputError
from halluspan.files import digest, file_digest
from halluspan.io.readers import read_records
from halluspan.io.values import literal

Split = Literal["train", "test", "unlabelled"]
FOLDERS: dict[Split, str] = {"train": "val/v2", "test": "test_labeled/v1", "unlabelled": "train/v1"}
_ID = re.compile(r"(val|tst)-([a-z]{2})-[0-9]{1,4}")
_VERSIONS = {"val": "v2", "tst": "v1"}
_SEARCHES = "ncl-uor/Modified-RefChecker/data/{}/context/exknowledge_m1/mushroom.{}.jsonl"
_NO_HITS = "Fail to retrirve related results."

log = logging.getLogger(__name__)


def load_benchmark(split: Split) -> list[Record]:
    """The records of a split, its files in sorted order.

    `context` is the recorded evidence, and `extra["context_english"]` that of the question
    translated to English. The unlabelled split has no evidence, and ids of our making.
    """
    if split not in FOLDERS:
        raise InputError(f"Unknown split {split!r}. Choose from {', '.join(FOLDERS)}.")
    records = []
    for path in _files(split):
        if file_digest(path) != download.PINNED["splits"][f"{FOLDERS[split]}/{path.name}"]:
            log.warning("%s differs from the pinned release: scores are not comparable.", path)
        for record in read_records(path, labelled=split != "unlabelled"):
            for key in ("model_output_tokens", "model_output_logits"):
                if isinstance(record.extra.get(key), str):  # Catalan: a Python list as text
                    record.extra[key] = literal(record.extra[key])
            if split == "unlabelled":
                records.append(replace(record, id=f"train-{record.lang}-{record.id}"))
            else:
                record.extra["context_english"] = _evidence(record, "-translated-English")
                records.append(replace(record, context=recorded_evidence(record)))
    return records


def recorded_evidence(record: Record) -> str:
    """What a search-backed LLM answered to the question of the benchmark record with this id."""
    return _evidence(record, "")


def recorded_search(record: Record) -> str:
    """The titles and snippets that Google gave NCL-UoR for this id, a hit a line; or nothing."""
    part, lang = _parts_of_id(record)
    name = _SEARCHES.format(part.replace("tst", "test"), f"{lang}-{part}.{_VERSIONS[part]}")
    known = _searches(download.pinned_file(name)) if name in download.PINNED["files"] else {}
    if record.id not in known:
        raise InputError(f"No recorded search for id {record.id!r}: Mu-SHROOM has no such record.")
    return "" if known[record.id] == _NO_HITS else known[record.id].replace(" || ", "\n")


@cache
def _searches(path: Path) -> dict[object, str]:
    """These two fields alone are read, since the training files also hold labels."""
    rows = map(json.loads, path.read_bytes().splitlines())
    return {row["id"]: row["context_googlecse"] for row in rows}


def data_hashes() -> dict[str, str]:
    """Digests of the files in use, one per split and one for the evidence, for a manifest."""
    hashes: dict[str, str] = {
        split: digest({path.name: file_digest(path) for path in _files(split)}) for split in FOLDERS
    }
    contexts = _folder(download.CONTEXTS, download.fetch_evidence)
    folders = {
        name: download.folder_digest(contexts / name) for name in download.PINNED["evidence"]
    }
    return hashes | {"evidence": digest(folders)}


def _parts_of_id(record: Record) -> tuple[str, str]:
    if not (match := _ID.fullmatch(str(record.id))):
        raise InputError(
            f"No recorded evidence for id {record.id!r}: only Mu-SHROOM's labelled records have "
            "it, with ids such as 'tst-en-1'. Give a context, or choose another source."
        )
    return match[1], match[2]


def _evidence(record: Record, variant: str) -> str:
    part, lang = _parts_of_id(record)
    folder = f"{lang}-{part}{variant}.{_VERSIONS[part]}_perplexity-sonar-pro"
    contexts = _folder(download.CONTEXTS, download.fetch_evidence)
    path = contexts / folder / f"{record.id}{download.EVIDENCE_SUFFIX}"
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        raise InputError(f"No recorded evidence for id {record.id!r}: {path} is missing.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: damaged, it is not UTF-8 text.") from None


def _files(split: Split) -> list[Path]:
    """By name: a clone of the source repository has other releases beside these."""
    folder = _folder(download.SPLITS, download.fetch_splits)
    names = sorted(name for name in download.PINNED["splits"] if name.startswith(FOLDERS[split]))
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise HalluspanError(
            f"{folder / missing[0]} is missing. Restore it, or unset HALLUSPAN_DATA to download it."
        )
    return [folder / name for name in names]


def _folder(name: str, fetch: Callable[[Path], None]) -> Path:
    root = download.data_root()
    if not os.environ.get("HALLUSPAN_DATA"):
        _fetch_once(fetch, root)
    elif not (root / name).is_dir():
        raise HalluspanError(
            f"HALLUSPAN_DATA is {root}, but there is no {name}/ in it. Point it at a folder "
            "that holds mu-shroom/ and ucsc/, or unset it to download them."
        )
    return root / name


@cache
def _fetch_once(fetch: Callable[[Path], None], root: Path) -> None:
    fetch(root)
