"""IoU and Spearman per answer, as Mu-SHROOM's official scorer has them.

Decoder fitting calls the two measures millions of times, so they use numpy alone:
scipy's `spearmanr` spends most of its time on argument checks and a p-value.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from halluspan.data.records import Labels, Record

if TYPE_CHECKING:
    import pandas as pd

METRICS = ("iou", "spearman")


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
