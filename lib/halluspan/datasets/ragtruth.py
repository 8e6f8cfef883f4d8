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
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.errors import InputError

Task = Literal["qa", "summary", "data2txt"]
TRAINING_SOURCES = set(PINNED["ragtruth_training_sources"]["faithjudge"].split())
_KINDS = {"Conflict": "contradicted", "Baseless Info": "unsupported"}


def load_ragtruth(split: Split, task: Task = "qa") -> list[Record]:
    """The training answers of every task, or the test answers of one."""
    own = [data_root() / f"ragtruth/dataset/{name}.jsonl" for name in ("source_info", "response")]
    if any(map(Path.is_file, own)):
        return list(from_own_files(own[0], own[1], split, task))
    if split == "test" and task == "qa":
        return list(_from_raglens())
    return [
        _record(kind, row["source_id"], n, row["source"], one["response"], one["labels"], one)
        for kind in (("qa", "summary") if split == "train" else (task,))
        for row in _rows(pinned_file(f"faithjudge/eval_data/ragtruth_{kind}.jsonl"))
        if (str(row["source_id"]) in TRAINING_SOURCES) == (split == "train")
        for n, one in enumerate(row["responses"])
    ]


def _from_raglens() -> Iterator[Record]:
    for n, row in enumerate(_rows(pinned_file("raglens/data/RAGTruth/QA-test.jsonl"))):
        spans = [span | span["meta"] for span in row["hall_info"]]
        yield _record("qa", f"test{n // 6}", n % 6, row["context"], row["output"], spans, row)


def from_own_files(sources: Path, responses: Path, split: Split, task: Task) -> Iterator[Record]:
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
    found = sorted((span["start"], span["end"], span.get("label_type", "")) for span in spans)
    labels = Labels.from_hard((start, end) for start, end, _ in found)
    wrong = [{"start": a, "end": b, "kind": _KINDS.get(c.partition(" ")[2])} for a, b, c in found]
    group = f"ragtruth-{task}-{source_id}"
    extra = {GROUP_COLUMN: group, "model_id": row.get("model"), "task": task, WRONG_SPANS: wrong}
    return Record(answer, question, context, f"{group}-{name}", "en", labels, extra)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path} is missing: RAGTruth needs both of its files.")
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            yield json.loads(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: not valid JSON: {error}") from None
