"""From character probabilities to spans. calibration.py fits the rules."""

from itertools import pairwise

import numpy as np
import regex
from scipy.special import expit, logit

from halluspan.data.records import Labels
from halluspan.probe.config import Rule
from halluspan.settings import Settings
from halluspan.text import sentence_spans

SHORT, LONG = 100, 2000
"""The lengths, in characters, between which the score allows for an answer's length."""
WIDEST = 300
"""The most characters that count towards the extent of an answer's doubt."""
_WORD = regex.compile(r"[[\p{L}\p{M}\d]--\p{Han}]{2,}", regex.V1)
_GAP = regex.compile(r"\s+")


def log_length(probabilities: np.ndarray) -> float:
    return float(np.log(np.clip(len(probabilities), SHORT, LONG) / SHORT))


class AnswerScore(Settings):
    """The chance that an answer holds an error, from its likeliest characters."""

    extent: float = 0
    """The weight of how many characters are doubtful. A baseless sentence has no sharp peak."""
    drift: float = 0
    """How much the doubt of a right answer rises with its length, for having more tries."""
    least: float | None = None
    """The least that those two add together, so that length never hides a sure error."""
    slope: float = 1
    intercept: float = 0
    gate: float = 0
    """An answer with a lower chance gets no span."""

    def doubt(self, probabilities: np.ndarray) -> float:
        """The likeliest character's log-odds, raised for the extent and lowered for the length."""
        peak = logit(np.clip(probabilities.max(initial=0), 1e-4, 1 - 1e-4))
        extent = np.log1p(np.square(np.sort(probabilities)[-WIDEST:]).sum())
        added = self.extent * extent - self.drift * log_length(probabilities)
        return float(peak + (added if self.least is None else max(added, self.least)))

    def chance(self, probabilities: np.ndarray) -> float:
        odds = self.slope * self.doubt(probabilities) + self.intercept
        return float(expit(odds)) if probabilities.any() else 0.0


class Decoder(Settings):
    by_word: bool = False
    by_sentence: bool = False
    slope: float = 1
    intercept: float = 0
    """Platt scaling, to the chance that most annotators mark the character."""
    rule: Rule = "threshold"
    threshold: float = 0.5
    """No span unless some character reaches this. Under `threshold`, all that do are marked."""
    floor: float = 0
    relative_floor: float = 0
    """Soft labels leave out what is under `floor`, or under this share of the answer's highest."""
    answer: AnswerScore | None = None

    def at(self, threshold: float | None) -> "Decoder":
        """A user's threshold replaces the fitted rule and the gate."""
        if threshold is None:
            return self
        answer = self.answer and {"gate": 0}
        return self.changed(rule="threshold", threshold=threshold, answer=answer)

    def calibrate(self, raw: np.ndarray, answer: str) -> np.ndarray:
        raw = raw.copy()
        for word in _WORD.finditer(answer if self.by_word else ""):
            raw[slice(*word.span())] = raw[slice(*word.span())].mean()
        for gap in _GAP.finditer(answer if self.answer else ""):  # no span ends in white space
            start, end = gap.span()
            raw[start:end] = min(raw[start - 1], raw[end]) if 0 < start < end < len(raw) else 0
        for (_, end), (start, _) in pairwise(sentence_spans(answer) if self.by_sentence else ()):
            raw[min(end, start - 1) : start] = 0  # with no space between them, the full stop
        return expit(self.slope * logit(raw.clip(0, 1)) + self.intercept)

    def score(self, probabilities: np.ndarray) -> float:
        if self.answer:
            return self.answer.chance(probabilities)
        return float(probabilities.max(initial=0))

    def mask(self, probabilities: np.ndarray) -> np.ndarray:
        reached = probabilities >= self.threshold
        if self.answer and self.answer.gate and self.score(probabilities) < self.answer.gate:
            return np.zeros_like(reached)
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
