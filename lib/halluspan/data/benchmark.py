"""Mu-SHROOM's records, with the evidence that UCSC recorded for their questions.

The files come from `HALLUSPAN_DATA`, or else from a checked download. Both have the layout
of the source repositories, so one reader serves them.
"""

import ast
import json
import logging
import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from halluspan.data import download
from halluspan.data.records import Labels, Record, SoftSpan
from halluspan.errors import HalluspanError, InputError
from halluspan.files import CHECKOUT, cache_dir, digest, file_digest

Split = Literal["train", "test", "unlabelled"]
FOLDERS: dict[Split, str] = {"train": "val/v2", "test": "test_labeled/v1", "unlabelled": "train/v1"}
_ID = re.compile(r"(val|tst)-([a-z]{2})-[0-9]{1,4}")
_VERSIONS = {"val": "v2", "tst": "v1"}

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
        _notice_changes(path)
        for number, record in enumerate(_read(path), 1):
            for key in ("model_output_tokens", "model_output_logits"):
                if isinstance(record.extra.get(key), str):  # Catalan: a Python list as text
                    record.extra[key] = ast.literal_eval(record.extra[key])
            if split == "unlabelled":
                records.append(replace(record, id=f"train-{record.lang}-{number}"))
            else:
                record.extra["context_english"] = _evidence(record, "-translated-English")
                records.append(replace(record, context=recorded_evidence(record)))
    return records


def _read(path):
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        labels = None
        if "hard_labels" in row:
            hard = tuple(map(tuple, row.pop("hard_labels")))
            labels = Labels(hard, tuple(SoftSpan(**span) for span in row.pop("soft_labels")))
        answer, question = row.pop("model_output_text"), row.pop("model_input")
        yield Record(answer, question, "", row.pop("id", ""), row.pop("lang").lower(), labels, row)


def recorded_evidence(record: Record) -> str:
    """What a search-backed LLM answered to the question of the benchmark record with this id."""
    return _evidence(record, "")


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


def _evidence(record: Record, variant: str) -> str:
    missing = f"No recorded evidence for id {record.id!r}"
    if not (match := _ID.fullmatch(str(record.id))):
        raise InputError(
            f"{missing}: only Mu-SHROOM's labelled records have it, with ids such as 'tst-en-1'. "
            "Give a context, or choose another source."
        )
    part, lang = match.groups()
    folder = f"{lang}-{part}{variant}.{_VERSIONS[part]}_perplexity-sonar-pro"
    contexts = _folder(download.CONTEXTS, download.fetch_evidence)
    path = contexts / folder / f"{record.id}{download.EVIDENCE_SUFFIX}"
    try:
        return path.read_text(encoding="utf-8")
    except FileNotFoundError:
        raise InputError(f"{missing}: {path} does not exist.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: damaged, it is not UTF-8 text.") from None


def _files(split: Split) -> list[Path]:
    return sorted(
        (_folder(download.SPLITS, download.fetch_splits) / FOLDERS[split]).glob("*.jsonl")
    )


def _notice_changes(path: Path) -> None:
    if file_digest(path) != download.PINNED["splits"].get("/".join(path.parts[-3:])):
        log.warning("%s is not the pinned release: scores will not match published ones.", path)


def _folder(name: str, fetch: Callable[[Path], None]) -> Path:
    if chosen := os.environ.get("HALLUSPAN_DATA"):
        folder = Path(chosen).expanduser() / name
        if not folder.is_dir():
            raise HalluspanError(
                f"HALLUSPAN_DATA is {chosen}, but there is no {name}/ in it. Point it at a folder "
                "that holds mu-shroom/ and ucsc/, or unset it to download them."
            )
        return folder
    root = (CHECKOUT if (CHECKOUT / "lib" / "halluspan").is_dir() else cache_dir()) / "data"
    _fetch_once(fetch, root)
    return root / name


@cache
def _fetch_once(fetch: Callable[[Path], None], root: Path) -> None:
    fetch(root)
