"""Refit a detector's decoder on a user's labelled answers. The model's weights stay as they are."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.model_selection import GroupKFold

from halluspan.data.records import Labels, Record
from halluspan.detector import Detector, normalised
from halluspan.errors import InputError
from halluspan.evidence.retrieve import ERROR_COLUMN
from halluspan.io.readers import read_records
from halluspan.metrics import count_records, pooled
from halluspan.probe.calibration import HeldOut, fit_answer_score, fit_rule
from halluspan.probe.config import DecodingConfig
from halluspan.probe.decoding import AnswerScore, Decoder
from halluspan.probe.training_set import group_of
from halluspan.progress import progress
from halluspan.result import has_evidence

log = logging.getLogger(__name__)

ENOUGH, ENOUGH_OF_EACH, FOLDS = 50, 15, 5
_VERDICTS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | {"": None, "none": None}
_VERDICTS |= dict.fromkeys(("false", "no", "0", "0.0"), False)
_SAY = "write true or false in a column named wrong"
_AIMS = ("answer_recall", "answer_f1", "span_f1")

Figures = dict[str, float | None]


def calibrate_detector(
    records: Any,
    detector: Detector | str | Path | None = None,
    *,
    false_alarms: float | None = None,
    columns: Mapping[str, str] | None = None,
    guess: bool = False,
) -> tuple[Detector, dict[str, Figures]]:
    """A new detector, and its pooled figures `before` and, cross-validated, `after`.

    It flags as many answers as it can while marking at most `false_alarms` of the right ones;
    by default, as many as gives the best answer F1. If that proves worse, it stays as it was.
    """
    if false_alarms is not None and not 0 <= false_alarms < 1:
        raise InputError(f"The false alarms are a share from 0 to under 1, not {false_alarms}.")
    given = map(_labelled, read_records(records, columns=columns))
    labelled = [record for record in given if normalised(record).answer.strip()]
    groups = list(map(group_of, labelled))
    _check_size(labelled, len(set(groups)), false_alarms)
    old = detector if isinstance(detector, Detector) else Detector.load(detector)
    if not guess:
        check_evidence(labelled, old.needs_evidence)
    predictions = progress("answers", old.predict(labelled), len(labelled))
    held_out = [HeldOut(example.record, raw, "given", 1) for example, raw, _ in predictions]

    decoder = old.probe.decoder
    refits: dict[int, Decoder] = {}
    folds = GroupKFold(min(FOLDS, len(set(groups))), shuffle=True, random_state=0)
    for kept, left in folds.split(groups, groups=groups):
        refits |= dict.fromkeys(left, _refit([held_out[i] for i in kept], decoder, false_alarms))
    was = _figures(held_out, [decoder] * len(held_out))
    now = _figures(held_out, [refits[i] for i in range(len(held_out))])
    gains = {name: (now[name] or 0) - (was[name] or 0) for name in was}
    # What was asked for, first things first: the rate until it is kept, and then the recall.
    aims = [gains[name] for name in (_AIMS[1:] if false_alarms is None else _AIMS)]
    if false_alarms is not None and (was["false_alarms"] or 0) > false_alarms:
        aims.insert(0, -gains["false_alarms"])
    if aims < [0] * len(aims):
        log.warning("Cross-validation shows a refit to be worse, so the detector stays as it was.")
    else:
        decoder = _refit(held_out, decoder, false_alarms)
        if falls := [name for name in _AIMS if gains[name] < 0]:
            log.warning("The price of this calibration is a lower %s.", " and ".join(falls))
    return old.with_decoder(decoder), {"before": was, "after": now}


def verdict(record: Record) -> bool | None:
    """What the record's column `wrong` says, if anything."""
    cells = (cell for name, cell in record.extra.items() if name.strip().casefold() == "wrong")
    if (cell := str(next(cells, None)).strip().casefold()) not in _VERDICTS:
        raise InputError(f"The record with id {record.id!r} has the verdict {cell!r}: {_SAY}.")
    return _VERDICTS[cell]


def _labelled(record: Record) -> Record:
    """A verdict with no place is one span over the whole answer."""
    wrong, marked = verdict(record), bool(record.labels and record.labels.hard)
    if marked and wrong is False:
        raise InputError(f"The record with id {record.id!r} has marked spans, but false in wrong.")
    if wrong is None and not record.labels:
        raise InputError(f"The record with id {record.id!r} has no label: {_SAY}, or hard_labels.")
    if marked or wrong is None:
        return record
    return replace(record, labels=Labels.from_hard([(0, len(record.answer))] * wrong))


def check_evidence(records: Sequence[Record], needed: bool) -> None:
    """Refuse records that `detect` would not check: a fit on them would be a fit on guesses."""
    bare = [r for r in records if not has_evidence(r) and (needed or r.extra.get(ERROR_COLUMN))]
    if bare:
        cause = bare[0].extra.get(ERROR_COLUMN) or "this detector could only guess"
        raise InputError(
            f"{len(bare)} of {len(records)} records, such as id {bare[0].id!r}, have no context "
            f"({cause}). Give them one, or leave them out."
        )


def _check_size(records: Sequence[Record], groups: int, false_alarms: float | None) -> None:
    wrong = sum(bool(record.gold.hard) for record in records)
    right = len(records) - wrong
    if not right or (not wrong and false_alarms is None):
        raise InputError(
            f"These are {right} right and {wrong} wrong answers. Calibration needs both, "
            "or right ones and a rate of false alarms."
        )
    if groups < 2:
        raise InputError("Cross-validation needs answers that differ in their question.")
    least_right = max(ENOUGH_OF_EACH, math.ceil(1 / false_alarms) if false_alarms else 0)
    if len(records) < ENOUGH or wrong < ENOUGH_OF_EACH or right < least_right:
        log.warning(
            "Too little data to rely on: %d right and %d wrong answers. Give at least %d in all, "
            "with %d right and %d wrong ones.", right, wrong, ENOUGH, least_right, ENOUGH_OF_EACH,
        )  # fmt: skip


def _refit(held_out: Sequence[HeldOut], old: Decoder, false_alarms: float | None) -> Decoder:
    decoder = old.changed(answer=old.answer or AnswerScore())
    score = fit_answer_score(held_out, decoder, old.answer)
    decoder = decoder.changed(answer=score)
    placed = [one for one in held_out if not one.gold.all()]  # the others do not say where
    if sum(one.gold.any() for one in placed) >= ENOUGH_OF_EACH:
        decoder = fit_rule(placed, decoder, DecodingConfig(rules=(old.rule,)))

    scores = np.array([score.chance(one.probabilities(decoder)) for one in held_out])
    wrong = np.array([one.gold.any() for one in held_out])
    if false_alarms is not None and not wrong.all():
        # A new right answer tops the k-th highest of n with a chance of k / (n + 1).
        highest = np.sort(scores[~wrong])[::-1]
        gate = highest[max(int(false_alarms * (len(highest) + 1)), 1) - 1] + 1e-6
    else:
        order = np.argsort(-scores)
        f1 = wrong[order].cumsum() / (np.arange(1, len(order) + 1) + wrong.sum())
        gate = scores[order][f1.argmax() :][:2].mean()
    # An answer that passes the gate needs a span to show for it.
    peak = expit((logit(min(gate, 1 - 1e-6)) - score.intercept) / score.slope)
    peaks = np.array([one.probabilities(decoder).max(initial=0) for one in held_out])
    peak = peaks[scores >= gate].min(initial=peak)  # one may pass by its extent
    return decoder.changed(threshold=min(decoder.threshold, peak), answer={"gate": gate})


def _figures(held_out: Sequence[HeldOut], decoders: Sequence[Decoder]) -> Figures:
    found = [(d, one.probabilities(d)) for one, d in zip(held_out, decoders, strict=True)]
    labels, scores = [d.labels(p) for d, p in found], [d.score(p) for d, p in found]
    counts = count_records([one.record for one in held_out], labels, scores)
    placed, wrong = counts[[not one.gold.all() for one in held_out]], counts.gold > 0
    spans = {name: value for name, value in pooled(placed).items() if name.startswith("span")}
    recall = float((counts.predicted[wrong] > 0).mean()) if wrong.any() else None
    known = spans if placed.gold.any() else dict.fromkeys(spans)
    return pooled(counts) | known | {"answer_recall": recall}
