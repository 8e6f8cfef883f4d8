"""IoU and Spearman per answer, as Mu-SHROOM's official scorer has them, and pooled figures.

Decoder fitting calls the two measures millions of times, so they use numpy alone:
scipy's `spearmanr` spends most of its time on argument checks and a p-value.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from halluspan.data.records import Labels, Record, true_runs

if TYPE_CHECKING:
    import pandas as pd

METRICS = ("iou", "spearman")
COUNTS = ("gold", "predicted", "shared", "spans", "touched", "score")


def iou(gold_mask: np.ndarray, predicted_mask: np.ndarray) -> float:
    """Intersection over union of two boolean masks; 1 when both are empty."""
    union = np.count_nonzero(gold_mask | predicted_mask)
    return float(np.count_nonzero(gold_mask & predicted_mask) / union) if union else 1.0


def spearman(gold_probs: np.ndarray, predicted_probs: np.ndarray) -> float:
    """Rank correlation. With a constant side: 1 if both are constant, else 0."""
    if not len(gold_probs):
        return 1.0
    gold, predicted = _centred_ranks(gold_probs), _centred_ranks(predicted_probs)
    if gold is None or predicted is None:
        return float(gold is predicted)
    return float(gold @ predicted / ((gold @ gold) * (predicted @ predicted)) ** 0.5)


def _centred_ranks(values: np.ndarray) -> np.ndarray | None:
    """Twice the tie-averaged ranks, less their mean; None if constant to 8 decimals."""
    ordered = np.sort(values)
    if round(float(ordered[0]), 8) == round(float(ordered[-1]), 8):
        return None
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return ranks - float(len(values))


def score_records(records: Sequence[Record], predictions: Sequence[Labels]) -> "pd.DataFrame":
    """One row per record: id, lang, iou, spearman. Predictions align by position."""
    import pandas as pd

    rows = []
    for record, predicted in zip(records, predictions, strict=True):
        gold, length = record.gold, len(record.answer)
        overlap = iou(gold.mask(length), predicted.mask(length))
        correlation = spearman(gold.probabilities(length), predicted.probabilities(length))
        rows.append((record.id, record.lang, overlap, correlation))
    return pd.DataFrame(rows, columns=["id", "lang", *METRICS])


def summarise(scores: "pd.DataFrame") -> dict[str, Any]:
    """The mean of each language, and the mean of those: every language weighs the same."""
    languages = {
        str(lang): {**{name: float(rows[name].mean()) for name in METRICS}, "n": len(rows)}
        for lang, rows in scores.groupby("lang")
    }
    mean = {name: float(np.mean([row[name] for row in languages.values()])) for name in METRICS}
    return {"mean": mean, "languages": languages}


def count_records(
    records: Sequence[Record], predictions: Sequence[Labels], scores: Sequence[float | None]
) -> "pd.DataFrame":
    """`score_records` with the COUNTS: marked characters, and gold spans and those touched."""
    rows = []
    for record, labels, score in zip(records, predictions, scores, strict=True):
        gold, predicted = (side.mask(len(record.answer)) for side in (record.gold, labels))
        touched = [predicted[start:end].any() for start, end in true_runs(gold)]
        marked = gold.sum(), predicted.sum(), (gold & predicted).sum()
        rows.append((*marked, len(touched), sum(touched), np.nan if score is None else score))
    counts = dict(zip(COUNTS, map(list, zip(*rows, strict=True)), strict=False))
    return score_records(records, predictions).assign(**counts)


def pooled(counts: "pd.DataFrame") -> dict[str, float | None]:
    """Figures over all answers together, as RAGTruth has them. One that is undefined is None."""
    gold, predicted, shared = counts.gold.sum(), counts.predicted.sum(), counts.shared.sum()
    wrong, flagged = counts.gold > 0, counts.predicted > 0
    ranks, errors = counts.score.rank(), wrong.sum()
    above = ranks[wrong].sum() - errors * (errors + 1) / 2
    pairs = 0 if ranks.isna().any() else errors * (~wrong).sum()
    ratios = {
        "span_precision": (shared, predicted),
        "span_recall": (shared, gold),
        "span_f1": (2 * shared, gold + predicted),
        "answer_f1": (2 * (wrong & flagged).sum(), errors + flagged.sum()),
        "answer_auroc": (above, pairs),
        "false_alarms": ((flagged & ~wrong).sum(), (~wrong).sum()),
    }
    return {name: float(part / whole) if whole else None for name, (part, whole) in ratios.items()}
