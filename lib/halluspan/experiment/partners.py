"""Join trained detectors into one that averages them, and give it a calibrated score."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from halluspan.datasets.registry import dataset
from halluspan.detector import Detector, normalised
from halluspan.errors import InputError
from halluspan.experiment.steps import predict_all
from halluspan.files import detector_folder
from halluspan.probe.calibration import HeldOut, fit_answer_score
from halluspan.probe.config import RunConfig, TrainingConfig
from halluspan.probe.decoding import AnswerScore
from halluspan.probe.saved import Probe
from halluspan.probe.training_set import group_of, in_development

ANSWERS = 100
"""The most of one dataset. A score has three numbers to fit."""


def with_partners(
    detector: Detector, partners: Sequence[str], score_on: Sequence[str], start: Path | None = None
) -> Detector:
    """It keeps its rule for spans. Its score is fitted on the datasets `score_on`, which count
    alike: on those of their training answers that every member kept out of its training.

    `start` is where the detector's first weights are kept, if their name alone would not find them.
    """
    config = detector.probe.config.changed(partners=partners)
    joined = Detector(replace(detector.probe, config=config))
    if not score_on:
        return joined
    members = _trainings(config, start)
    members += [training for one in joined.partners for training in _trainings(one.probe.config)]
    seen = {  # by question or source, since datasets overlap
        group_of(record)
        for one in members
        for name in one.mix
        for record in dataset(name).load("train")
        if not in_development(record, one)
    }
    held_out = []
    for name in score_on:
        unseen = [normalised(r) for r in dataset(name).load("train") if group_of(r) not in seen]
        if not unseen:
            raise InputError(f"score_on: these detectors trained on all of {name}.")
        drawn = random.Random(0).sample(unseen, min(len(unseen), ANSWERS))
        raws = zip(drawn, predict_all(joined, drawn)[0], strict=True)
        held_out += [HeldOut(record, raw, name, ANSWERS / len(drawn)) for record, raw in raws]
    decoder = joined.probe.decoder.changed(answer=AnswerScore())
    return joined.with_decoder(decoder.changed(answer=fit_answer_score(held_out, decoder)))


def _trainings(config: RunConfig, start: Path | None = None) -> list[TrainingConfig]:
    """A detector's own, and that of each one that it went on from."""
    found, seen = [config.training], set()
    while config.start and (folder := detector_folder(start or config.start)) not in seen:
        config, start = Probe.load(folder).config, None
        found.append(config.training)
        seen.add(folder)
    return found
