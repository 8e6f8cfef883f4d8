"""The three slow steps of a run: validate, train and predict. Each resumes from the cache."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halluspan.data.records import Labels, Record
from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.experiment.memo import Step, place, remembered
from halluspan.features.extractor import Extractor
from halluspan.features.store import FeatureStore
from halluspan.files import digest
from halluspan.probe.config import RunConfig
from halluspan.probe.decoding import Decoder
from halluspan.probe.saved import Probe
from halluspan.probe.trainer import Trainer
from halluspan.progress import progress

CHUNK = 128
"""Records predicted between two saves."""


def _arithmetic(extractor: Extractor) -> list[str]:
    return [extractor.checkpoint.revision, extractor.precision, extractor.device.type]


@dataclass
class Fitting:
    config: RunConfig
    records: Sequence[Record]

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.config, self.records)

    @cached_property
    def _inputs(self) -> str:
        rows = [
            (
                r.id,
                r.lang,
                r.question,
                r.answer,
                r.context,
                r.extra.get("context_english"),
                r.gold.as_json(),
            )
            for r in self.records
        ]
        return digest(rows, _arithmetic(Extractor(self.config.features)))

    def _key(self, step: str, unused: str) -> object:
        return step, self._inputs, self.config.model_dump(exclude={unused})

    def validation(self) -> Step:
        """`decoder`, and the columns of the tables `validation`, `curves` and `calibration`."""

        def compute() -> dict[str, object]:
            found = self.trainer.cross_validate()
            return {
                "decoder": found.decoder.model_dump(),
                "validation": found.scores().to_dict("list"),
                "curves": found.curves.to_dict("list"),
                "calibration": found.reliability().to_dict("list"),
            }

        return remembered(self._key("validation", unused="adapter"), compute)

    def probe(self) -> tuple[Probe, Step]:
        """The probe, trained on all the records; the step's value is its features' seconds."""
        key = self._key("probe", unused="decoding")

        def compute() -> float:
            self.trainer.fit(Decoder()).save(place(key))
            return sum(self.trainer.store.seconds.values())

        decoder = Decoder(**self.validation()["value"]["decoder"])
        step = remembered(key, compute)
        try:
            found = Probe.load(place(key))
        except InputError:
            step = remembered(key, compute, fresh=True)
            found = Probe.load(place(key))
        config = found.config.changed(decoding=self.config.decoding.model_dump())
        return Probe(config, found.head, decoder, found.adapter), step


def predict(
    detector: Detector, records: Sequence[Record], store_limit: float = 0
) -> tuple[list[Labels], float]:
    """Labels for the records, and the seconds they took.

    Frozen features are stored for other runs to share if they fit in `store_limit` bytes and on
    the disk. Otherwise, and always with adapters, they stream through the head.
    """
    probe, extractor = detector.probe, detector.extractor
    store = FeatureStore(extractor)
    stored = False
    if store_limit and not probe.adapter:
        size = sum(len(extractor.tokens.ids(r.answer)) for r in records) * probe.head.split * 2
        stored = size <= min(store_limit, store.free_bytes() / 2)

    def raw(chunk: Sequence[Record]) -> Iterator[np.ndarray]:
        if not stored:
            return (probabilities for _, probabilities, _ in detector.predict(chunk))
        examples = [extractor.prepare(record) for record in chunk]
        store.fill(examples)
        return (probe.head.predict(example, store.read(example)) for example in examples)

    weights = hashlib.sha256(probe.weights()).hexdigest()
    model = (weights, extractor.config.model_dump(exclude={"precision"}), _arithmetic(extractor))
    labels, seconds = [], 0.0
    for start in progress("predicting", range(0, len(records), CHUNK)):
        chunk = records[start : start + CHUNK]
        key = ("predictions", model, [(r.question, r.answer, r.context) for r in chunk])
        step = remembered(key, lambda: [p.round(6).tolist() for p in raw(chunk)])  # noqa: B023
        seconds += step["seconds"]
        for record, values in zip(chunk, step["value"], strict=True):
            labels.append(
                probe.decoder.labels(probe.decoder.calibrate(np.array(values), record.answer))
            )
    return labels, seconds
