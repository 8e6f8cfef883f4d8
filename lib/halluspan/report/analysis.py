"""Where a run goes wrong, as tidy DataFrames. They hold ids, offsets and scores, never text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.io.predictions import read_predictions
from halluspan.metrics import iou, score_records
from halluspan.report.outcomes import Results
from halluspan.report.stats import estimates
from halluspan.text import WORD

PREDICTIONS = "predictions.jsonl.gz"
LENGTHS = {"under 100": 0, "100 to 249": 100, "250 to 499": 250, "500 to 999": 500, "1,000+": 1000}
"""Bands of answer length, by their least number of characters."""
SPAN_TYPES = ("number", "name", "word", "phrase", "passage", "punctuation")
_PHRASE_WORDS = 5


def predictions_file(results_dir: Path) -> Path:
    """That of the run `best`, else of any run that has one; else where `best` would keep it."""
    expected = results_dir / "runs" / "best" / PREDICTIONS
    if not any(results_dir.glob(f"runs/*/{PREDICTIONS}")):
        return expected
    kept = (run.folder / PREDICTIONS for run in Results.load(results_dir).runs.values())
    return next((path for path in kept if path.exists()), expected)


@dataclass(frozen=True, repr=False)
class Analysis:
    records: Sequence[Record]
    predictions: Sequence[Labels]

    @classmethod
    def load(cls, records: Sequence[Record], predictions: str | Path) -> "Analysis":
        """Labelled records, and a submission file that holds the same ids."""
        return cls(records, read_predictions(predictions, records))

    def answers(self) -> pd.DataFrame:
        """One row per answer. `missed`, `extra` and IoU are the shares of the union."""
        rows = []
        for record, predicted in zip(self.records, self.predictions, strict=True):
            length = len(record.answer)
            gold, marked = record.gold.mask(length), predicted.mask(length)
            union = max((gold | marked).sum(), 1)
            rows.append(
                {
                    "missed": (gold & ~marked).sum() / union,
                    "extra": (marked & ~gold).sum() / union,
                    "model": record.extra.get("model_id"),
                    "characters": length,
                    "gold_share": gold.sum() / max(length, 1),
                    "predicted_share": marked.sum() / max(length, 1),
                }
            )
        table = score_records(self.records, self.predictions).join(pd.DataFrame(rows))
        edges = [*LENGTHS.values(), np.inf]
        return table.assign(length=pd.cut(table.characters, edges, False, list(LENGTHS)))

    def spans(self) -> pd.DataFrame:
        """One row per gold or predicted span. `covered` is the share that the other side marks."""
        rows = []
        for record, predicted in zip(self.records, self.predictions, strict=True):
            sides = {"gold": (record.gold, predicted), "predicted": (predicted, record.gold)}
            for side, (own, other) in sides.items():
                marked = other.mask(len(record.answer))
                for start, end in own.hard:
                    if start < end:
                        kind, covered = (
                            span_type(record.answer[start:end]),
                            marked[start:end].mean(),
                        )
                        rows.append((record.id, record.lang, side, start, end, kind, covered))
        columns = ["id", "lang", "side", "start", "end", "type", "covered"]
        table = pd.DataFrame(rows, columns=columns)
        return table.assign(type=pd.Categorical(table.type, SPAN_TYPES))

    def reliability(self) -> pd.DataFrame:
        """The soft labels against the gold marks, in tenths, with calibration.csv's columns."""
        pairs = list(zip(self.records, self.predictions, strict=True))
        predicted = np.concatenate([labels.probabilities(len(r.answer)) for r, labels in pairs])
        observed = np.concatenate([r.gold.mask(len(r.answer)) for r in self.records])
        points = pd.DataFrame({"predicted": predicted, "observed": observed})
        bins = points.groupby(np.minimum(10 * points.predicted, 9).astype(int).rename("bin"))
        return bins.mean().assign(characters=bins.size(), stage="test set").reset_index()

    def agreement(self) -> pd.DataFrame:
        """One row per answer that has several annotators, each of whom is left out in turn.

        `annotator` is the mean IoU of the one left out with the majority of the rest, and
        `detector` that of the prediction with those same majorities.
        """
        rows = []
        for record, predicted in zip(self.records, self.predictions, strict=True):
            people = (record.extra.get("annotations") or {}).values()
            length = len(record.answer)
            marks = np.array([Labels.from_hard(spans).mask(length) for spans in people])
            if len(marks) < 2:
                continue
            majorities = 2 * (marks.sum(0) - marks) > len(marks) - 1
            human = np.mean(list(map(iou, majorities, marks)))
            machine = np.mean([iou(majority, predicted.mask(length)) for majority in majorities])
            rows.append((record.id, record.lang, len(marks), human, machine))
        return pd.DataFrame(rows, columns=["id", "lang", "annotators", "annotator", "detector"])

    def find(self, record_id: str | int) -> tuple[Record, Labels]:
        """A record and its prediction."""
        for record, predicted in zip(self.records, self.predictions, strict=True):
            if str(record.id) == str(record_id):
                return record, predicted
        raise InputError(f"No record has the id {record_id!r}; they look like {record.id!r}.")


def span_type(text: str) -> str:
    """By surface form alone. Scripts without capitals have no `name`; German nouns count as one."""
    words = WORD.findall(text)
    if not words:
        return "punctuation"
    if len(words) > _PHRASE_WORDS:
        return "passage"
    if any(word[0].isdecimal() for word in words):
        return "number"
    if words[0][0].isupper() and words[-1][0].isupper():
        return "name"
    return "word" if len(words) == 1 else "phrase"


def errors_by(answers: pd.DataFrame, column: str, at_least: int = 1) -> pd.DataFrame:
    """Mean IoU (`value`) with its interval, and the other means, for each value of `column`."""
    answers = answers[answers.groupby(column, observed=True).id.transform("size") >= at_least]
    if answers.empty:
        return pd.DataFrame(columns=[column, "value", "low", "high", "n"])
    groups = estimates(answers, ["iou"], column).iloc[:-1].drop(columns="metric")
    means = answers.groupby(column, observed=True)[["spearman", "missed", "extra", "gold_share"]]
    return groups.join(means.mean().rename(index=str), on=column)


def coverage_by_type(spans: pd.DataFrame) -> pd.DataFrame:
    """Per type of span: how much of a gold span is found, and how much of a predicted one holds."""
    sides = {"gold": "found", "predicted": "confirmed"}
    columns: dict[str, pd.Series] = {}
    for side, name in sides.items():
        covered = spans[spans.side == side].groupby("type", observed=False).covered
        columns |= {f"{side}_spans": covered.size(), name: covered.mean()}
    return pd.DataFrame(columns)
