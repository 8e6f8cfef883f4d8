"""Join trained detectors into one that averages them, and give it a calibrated score."""

import random
from collections.abc import Sequence
from dataclasses import replace

from halluspan.datasets.registry import dataset
from halluspan.detector import Detector, normalised
from halluspan.errors import InputError
from halluspan.experiment.steps import predict_all
from halluspan.probe.calibration import HeldOut, fit_answer_score
from halluspan.probe.decoding import AnswerScore
from halluspan.probe.training_set import in_development

ANSWERS = 100
"""The most of one dataset. A score has three numbers to fit."""


def with_partners(detector: Detector, partners: Sequence[str], score_on: Sequence[str]) -> Detector:
    """It keeps its rule for spans. Its score is fitted on the datasets `score_on`, which count
    alike: on those of their training answers that every member kept out of its training."""
    config = detector.probe.config.changed(partners=partners)
    joined = Detector(replace(detector.probe, config=config))
    members = [one.probe.config.training for one in (joined, *joined.partners)]
    held_out = []
    for name in score_on:
        unseen = [
            normalised(record)
            for record in dataset(name).load("train")
            if all(in_development(record, one) for one in members if name in one.mix)
        ]
        if not unseen:
            raise InputError(f"score_on: these detectors trained on all of {name}.")
        drawn = random.Random(0).sample(unseen, min(len(unseen), ANSWERS))
        raws = zip(drawn, predict_all(joined, drawn)[0], strict=True)
        held_out += [HeldOut(record, raw, name, ANSWERS / len(drawn)) for record, raw in raws]
    if not held_out:
        return joined
    decoder = joined.probe.decoder.changed(answer=AnswerScore())
    return joined.with_decoder(decoder.changed(answer=fit_answer_score(held_out, decoder)))
