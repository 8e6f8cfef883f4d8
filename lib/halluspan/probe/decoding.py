"""From character probabilities to spans, by rules fitted on out-of-fold predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import expit, logit

from halluspan.data.records import Labels, Record
from halluspan.metrics import iou, spearman
from halluspan.probe.config import DecodingConfig, Rule
from halluspan.settings import Settings

THRESHOLDS = np.arange(0.1, 0.901, 0.025).round(3).tolist()
FLOORS = (0, 0.05, 0.1, 0.15, 0.2)
RELATIVE_FLOORS = (0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
_WORD = regex.compile(r"[[\p{L}\p{M}\d]--\p{Han}]{2,}", regex.V1)


class Decoder(Settings):
    by_word: bool = False
    slope: float = 1
    intercept: float = 0
    """Platt scaling, to the chance that most annotators mark the character."""
    rule: Rule = "threshold"
    threshold: float = 0.5
    """No span unless some character reaches this. Under `threshold`, all that do are marked."""
    floor: float = 0
    relative_floor: float = 0
    """Soft labels leave out what is under `floor`, or under this share of the answer's highest."""

    def calibrate(self, raw: np.ndarray, answer: str) -> np.ndarray:
        raw = raw.copy()
        for word in _WORD.finditer(answer if self.by_word else ""):
            raw[slice(*word.span())] = raw[slice(*word.span())].mean()
        return expit(self.slope * logit(raw.clip(0, 1)) + self.intercept)

    def mask(self, probabilities: np.ndarray) -> np.ndarray:
        reached = probabilities >= self.threshold
        if self.rule == "threshold" or not reached.any():
            return reached
        # Mark the k likeliest characters, for the k with the best expected IoU.
        ranked = -np.sort(-probabilities)
        hits = ranked.cumsum()
        expected = hits / (np.arange(1, len(ranked) + 1) + hits[-1] - hits)
        return probabilities >= ranked[expected.argmax()]

    def soft(self, probabilities: np.ndarray) -> np.ndarray:
        lowest = max(self.floor, self.relative_floor * probabilities.max(initial=0))
        kept = (probabilities >= lowest) | self.mask(probabilities)
        return np.where(kept, probabilities.round(4), 0)

    def labels(self, probabilities: np.ndarray) -> Labels:
        return Labels.from_arrays(self.mask(probabilities), self.soft(probabilities))


class HeldOut(NamedTuple):
    """A prediction by a head that never saw the record."""

    record: Record
    raw: np.ndarray
    evidence: str
    """The kind of evidence it was made with, or `pair`."""
    weight: float


def fit_decoder(held_out: Sequence[HeldOut], config: DecodingConfig) -> Decoder:
    """Calibration first, then the rule and threshold for IoU, then the floor for Spearman."""
    masks = [one.record.gold.mask(len(one.raw)) for one in held_out]
    decoder = _calibration(held_out, masks) if config.calibrate else Decoder()
    decoder = decoder.changed(by_word=config.by_word)
    calibrated = [decoder.calibrate(one.raw, one.record.answer) for one in held_out]
    weights = [one.weight for one in held_out]
    right = [one.evidence == "pair" and not one.record.gold.hard for one in held_out]

    def merit(candidate: Decoder) -> tuple[float, float]:
        ious = np.array([iou(m, candidate.mask(p)) for m, p in zip(masks, calibrated, strict=True)])
        alarms = 1 - ious[right].mean() if any(right) else 0
        return -max(alarms - config.false_alarms, 0), float(np.average(ious, weights=weights))

    candidates = [decoder.changed(rule=r, threshold=t) for r in config.rules for t in THRESHOLDS]
    decoder = max(candidates, key=merit)
    if not config.floor:
        return decoder
    given = [
        (one.record.gold.probabilities(len(p)), p)
        for one, p in zip(held_out, calibrated, strict=True)
        if one.evidence == "given"
    ]
    return max(
        (decoder.changed(floor=a, relative_floor=r) for a in FLOORS for r in RELATIVE_FLOORS),
        key=lambda candidate: sum(spearman(gold, candidate.soft(p)) for gold, p in given),
    )


def _calibration(held_out: Sequence[HeldOut], masks: list[np.ndarray]) -> Decoder:
    from sklearn.linear_model import LogisticRegression

    marked = np.concatenate(masks)
    if marked.all() or not marked.any():
        return Decoder()
    logits = logit(np.concatenate([one.raw for one in held_out]).clip(1e-3, 1 - 1e-3))
    lengths = np.array([len(mask) for mask in masks])
    weights = np.repeat([one.weight for one in held_out] / lengths, lengths)
    model = LogisticRegression(C=100).fit(logits[:, None], marked, sample_weight=weights)
    if model.coef_[0, 0] <= 0:  # a head that learnt nothing: never turn its ranking round
        return Decoder()
    return Decoder(slope=model.coef_[0, 0], intercept=model.intercept_[0])
