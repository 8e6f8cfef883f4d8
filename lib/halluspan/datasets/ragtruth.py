"""RAGTruth (Niu et al. 2024; MIT): LLMs' answers over retrieved passages, with annotators' spans.

Its own two files are read if they are in the data folder. Otherwise two pinned copies serve:
RAGLens has the whole question-answering test set, and FaithJudge a mixture of training and test
answers. Of that mixture only the sources in TRAINING_SOURCES are ever trained on.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from halluspan.data.records import GROUP_COLUMN, Labels, Record, Split
from halluspan.datasets.download import PINNED, data_root, pinned_file
from halluspan.errors import InputError

Task = Literal["qa", "summary", "data2txt"]
TRAINING_SOURCES = set(PINNED["ragtruth_training_sources"]["faithjudge"].split())
_OWN_FILES = ("ragtruth/dataset/source_info.jsonl", "ragtruth/dataset/response.jsonl")
_QA_TEST = "raglens/data/RAGTruth/QA-test.jsonl"
_MIXTURE = "faithjudge/eval_data/ragtruth_{}.jsonl"


def load_ragtruth(split: Split, task: Task = "qa") -> list[Record]:
    """The training answers of every task, or the test answers of one."""
    if own := _own_files():
        return list(_from_own_files(own[0], own[1], split, task))
    if split == "test" and task == "qa":
        rows = enumerate(_rows(pinned_file(_QA_TEST)))
        return [
            _record("qa", f"test{n // 6}", n % 6, r["context"], r["output"], r["hall_info"], r)
            for n, r in rows
        ]
    return [
        _record(kind, row["source_id"], n, row["source"], one["response"], one["labels"], one)
        for kind in (("qa", "summary") if split == "train" else (task,))
        for row in _rows(pinned_file(_MIXTURE.format(kind)))
        if (str(row["source_id"]) in TRAINING_SOURCES) == (split == "train")
        for n, one in enumerate(row["responses"])
    ]


def _own_files() -> list[Path]:
    paths = [data_root() / name for name in _OWN_FILES]
    if any(map(Path.is_file, paths)) and (missing := [p for p in paths if not p.is_file()]):
        raise InputError(f"{missing[0]} is missing: RAGTruth needs both of its files.")
    return paths if paths[0].is_file() else []


def _from_own_files(sources: Path, responses: Path, split: Split, task: Task) -> Iterator[Record]:
    known = {str(row["source_id"]): row for row in _rows(sources)}
    for line, row in enumerate(_rows(responses), 1):
        try:
            source = known[str(row["source_id"])]
            kind = source["task_type"].lower()
            if row["split"] == split and (split == "train" or kind == task):
                parts = source["source_info"], row["response"], row["labels"]
                yield _record(kind, row["source_id"], row["id"], *parts, row)
        except KeyError as key:
            raise InputError(f"{responses}, line {line}: no field or source {key}.") from None


def _record(
    task: str, source_id: object, name: object, source: Any, answer: str, spans: Any, row: Any
) -> Record:
    if task == "qa":
        question, context = source["question"], source["passages"]
    else:
        question, context = "", source if isinstance(source, str) else json.dumps(source)
    labels = Labels.from_hard(sorted((span["start"], span["end"]) for span in spans))
    group = f"ragtruth-{task}-{source_id}"
    extra = {GROUP_COLUMN: group, "model_id": row.get("model"), "task": task}
    return Record(answer, question, context, f"{group}-{name}", "en", labels, extra)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield json.loads(line)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: not valid JSON: {error}") from None
