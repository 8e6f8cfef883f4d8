"""Fit a decoder on predictions for answers that the head never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from halluspan.data.records import Record
from halluspan.metrics import count_records, iou, spearman
from halluspan.probe.config import DecodingConfig
from halluspan.probe.decoding import AnswerScore, Decoder, log_length

THRESHOLDS = np.arange(0.1, 0.901, 0.025).round(3).tolist()
LOWEST_BAR = 0.3
"""Behind a gate, no threshold is lower: one doubtful word must not let in the whole answer."""
GATES = np.arange(0, 0.99, 0.01).round(2).tolist()
FLOORS = (0, 0.05, 0.1, 0.15, 0.2)
RELATIVE_FLOORS = (0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)


class HeldOut(NamedTuple):
    """A prediction by a head that never saw the record."""

    record: Record
    raw: np.ndarray
    evidence: str
    """The kind of evidence it was made with, `pair`, or the further dataset that it is from."""
    weight: float

    @property
    def gold(self) -> np.ndarray:
        return self.record.gold.mask(len(self.raw))

    def probabilities(self, decoder: Decoder) -> np.ndarray:
        return decoder.calibrate(self.raw, self.record.answer)


@dataclass(frozen=True)
class Validation:
    decoder: Decoder
    held_out: list[HeldOut]
    curves: pd.DataFrame

    def scores(self) -> pd.DataFrame:
        """Each held-out prediction's scores and counts, and its kind of evidence."""
        found = [one.probabilities(self.decoder) for one in self.held_out]
        labels, scores = list(map(self.decoder.labels, found)), list(map(self.decoder.score, found))
        counts = count_records([one.record for one in self.held_out], labels, scores)
        return counts.assign(evidence=[one.evidence for one in self.held_out])

    def reliability(self) -> pd.DataFrame:
        """Predicted against observed share of marked characters, in tenths of the prediction."""
        given = [one for one in self.held_out if one.evidence == "given"]
        observed = np.concatenate([one.gold for one in given])
        stages = {
            "raw": np.concatenate([one.raw for one in given]),
            "calibrated": np.concatenate([one.probabilities(self.decoder) for one in given]),
        }
        points = pd.concat(
            pd.DataFrame(
                {"stage": stage, "bin": np.minimum(10 * p, 9).astype(int), "predicted": p}
            ).assign(observed=observed)
            for stage, p in stages.items()
        )
        bins = points.groupby(["stage", "bin"])
        return bins.mean().assign(characters=bins.size()).reset_index()


def fit_decoder(held_out: Sequence[HeldOut], config: DecodingConfig) -> Decoder:
    """Calibration first, then the rule, threshold and gate for IoU, then the floor for Spearman."""
    decoder = Decoder(by_word=config.by_word, by_sentence=config.by_sentence)
    if config.calibrate:
        decoder = decoder.changed(**_scaling(held_out))
    if config.answer_score:
        decoder = decoder.changed(answer=AnswerScore(extent=config.extent, least=config.least))
        score = fit_answer_score(at_rate(held_out, config.error_rate), decoder)
        decoder = decoder.changed(answer=score)
    decoder = fit_rule(held_out, decoder, config)
    if not config.floor:
        return decoder
    given = [
        (one.record.gold.probabilities(len(one.raw)), one.probabilities(decoder))
        for one in held_out
        if one.evidence == "given"
    ]
    return max(
        (decoder.changed(floor=a, relative_floor=r) for a in FLOORS for r in RELATIVE_FLOORS),
        key=lambda candidate: sum(spearman(gold, candidate.soft(p)) for gold, p in given),
    )


def at_rate(held_out: Sequence[HeldOut], rate: float | None) -> Sequence[HeldOut]:
    """The same answers, weighted so that this share of them is wrong."""
    wrong = [one.gold.any() for one in held_out]
    share = np.average(wrong, weights=[one.weight for one in held_out])
    if not rate or not 0 < share < 1:
        return held_out
    return [
        one._replace(weight=one.weight * (rate / share if is_wrong else (1 - rate) / (1 - share)))
        for one, is_wrong in zip(held_out, wrong, strict=True)
    ]


def fit_answer_score(
    held_out: Sequence[HeldOut], decoder: Decoder, known: AnswerScore | None = None
) -> AnswerScore:
    """The drift from the right answers, unless it is `known`; then the chance from all."""
    score = known or decoder.answer or AnswerScore()
    found = [one.probabilities(decoder) for one in held_out]
    wrong = np.array([one.gold.any() for one in held_out])
    weights = np.array([one.weight for one in held_out])
    lengths = np.array(list(map(log_length, found)))[~wrong]
    if not known and len(lengths) >= 20 and lengths.std() > 0.25:
        doubts = np.array(list(map(score.changed(drift=0, least=None).doubt, found)))[~wrong]
        drift = np.polyfit(lengths, doubts, 1, w=weights[~wrong] ** 0.5)[0]
        score = score.changed(drift=max(drift, 0))
    scaling = _platt(np.array(list(map(score.doubt, found))), wrong, weights, 10)
    return score.changed(gate=0, **scaling)


def fit_rule(held_out: Sequence[HeldOut], decoder: Decoder, config: DecodingConfig) -> Decoder:
    """The best mean IoU among the choices that keep within the limit on false alarms."""
    found = [(one.gold, one.probabilities(decoder)) for one in held_out]
    weights = np.array([one.weight for one in held_out])
    clean = np.array([not gold.any() for gold, _ in found])
    right = weights * clean * [bool(decoder.answer) or one.evidence == "pair" for one in held_out]
    scores = np.array([decoder.score(p) for _, p in found])
    gates = GATES if decoder.answer else [0]
    if decoder.answer and config.error_rate and not clean.all():
        # The gate alone spares right answers. A threshold raised for that would cut spans short.
        gates = [_gate(at_rate(held_out, config.error_rate), scores, config.false_alarms)]
        weights = weights * ~clean
    merits = {}
    for rule in config.rules:
        for threshold in (t for t in THRESHOLDS if t >= LOWEST_BAR or not decoder.answer):
            ungated = Decoder(rule=rule, threshold=threshold)
            ious = np.array([iou(gold, ungated.mask(p)) for gold, p in found])
            for gate in gates:
                gated = np.where(scores >= gate, ious, clean)
                alarms = 1 - np.average(gated, weights=right) if right.any() else 0
                excess = max(round(alarms - config.false_alarms, 9), 0)
                merits[rule, threshold, gate] = -excess, np.average(gated, weights=weights)
    rule, threshold, gate = max(merits, key=merits.__getitem__)
    return decoder.changed(rule=rule, threshold=threshold, answer=decoder.answer and {"gate": gate})


def _gate(held_out: Sequence[HeldOut], scores: np.ndarray, false_alarms: float) -> float:
    """The gate for the best F1 over answers, raised until few enough right answers pass it.

    For calibrated scores, F1 is highest at a gate of half that F1. This is steadier than the best
    gate itself, which a few answers decide.
    """
    weights = np.array([one.weight for one in held_out])
    wrong = weights * [one.gold.any() for one in held_out]
    right, gates = weights - wrong, np.array(GATES)
    flagged = scores >= gates[:, None]
    half_f1 = (flagged @ wrong / (flagged @ weights + wrong.sum() + 1e-9)).max()
    allowed = (gates >= half_f1) & (flagged @ right <= false_alarms * right.sum())
    return float(gates[allowed].min(initial=1))


def _scaling(held_out: Sequence[HeldOut]) -> dict[str, float]:
    logits = logit(np.concatenate([one.raw for one in held_out]).clip(1e-3, 1 - 1e-3))
    lengths = np.array([len(one.raw) for one in held_out])
    weights = np.repeat([one.weight for one in held_out] / lengths, lengths)
    return _platt(logits, np.concatenate([one.gold for one in held_out]), weights, 100)


def _platt(x: np.ndarray, y: np.ndarray, weights: np.ndarray, trust: float) -> dict[str, float]:
    """A slope and an intercept; neither where the data cannot tell them."""
    from sklearn.linear_model import LogisticRegression

    if y.all() or not y.any():
        return {}
    model = LogisticRegression(C=trust).fit(x[:, None], y, sample_weight=weights)
    slope, intercept = float(model.coef_[0, 0]), float(model.intercept_[0])
    # A head that learnt nothing: never turn its ranking round.
    return {"slope": slope, "intercept": intercept} if slope > 0 else {}
