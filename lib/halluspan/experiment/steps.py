"""The three slow steps of a run: validate, train and predict. Each resumes from the cache."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from halluspan.data.records import GROUP_COLUMN, Labels, Record, SoftSpan, Span
from halluspan.datasets.registry import dataset
from halluspan.datasets.sample import load_pairs
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.detector import Detector, decode, normalised
from halluspan.errors import InputError
from halluspan.experiment import memo
from halluspan.experiment.memo import Step, place, remembered
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import all_shipped
from halluspan.features.store import FeatureStore
from halluspan.files import detector_folder, digest, file_digest
from halluspan.probe import heads
from halluspan.probe.config import RunConfig
from halluspan.probe.decoding import Decoder
from halluspan.probe.saved import CONFIG_FILE, Probe
from halluspan.probe.trainer import Trainer
from halluspan.progress import progress
from halluspan.result import Result

CHUNK = 128
"""Records predicted between two saves."""


def records_digest(records: Iterable[Record]) -> str:
    """A hash of all that the built-in training and scoring read, for a manifest."""

    def parts(r: Record) -> tuple[object, ...]:
        columns = r.extra.get("context_english"), r.extra.get(GROUP_COLUMN)
        why = [r.extra[WRONG_SPANS]] if r.extra.get(WRONG_SPANS) else []
        return r.id, r.lang, r.question, r.answer, r.context, r.gold.as_json(), *columns, *why

    return digest(list(map(parts, records)))


def _arithmetic(config: RunConfig, extractor: Extractor) -> str | None:
    """A hash of the code that decides a result. None if a head or feature comes from outside."""
    own_head = heads.KINDS.get(config.head.kind) is heads.SHIPPED.get(config.head.kind)
    if own_head and all_shipped([*config.features.hooks, "overlap"]):
        return digest(extractor.arithmetic, memo.code_digest())
    return None


def _readable(records: Iterable[Record]) -> str:
    """All that a prediction reads."""
    return digest([(r.lang, r.question, r.answer, r.context) for r in records])


@dataclass
class Fitting:
    config: RunConfig
    records: Sequence[Record]
    start: Path | None = None

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.config, self.records, self.start)

    @cached_property
    def _further(self) -> dict[str, list[Record]]:
        return {name: dataset(name).load("train") for name in self.config.training.mix}

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Of what is trained on besides the records: further datasets, and any first weights."""
        found = {name: records_digest(records) for name, records in self._further.items()}
        if self.config.start:
            folder = detector_folder(self.start or self.config.start)
            found["start"] = file_digest(folder / CONFIG_FILE)
        return found

    @cached_property
    def _inputs(self) -> str | None:
        arithmetic = _arithmetic(self.config, Extractor(self.config.features))
        pairs = load_pairs("training") if self.config.training.pairs else []
        read = records_digest([*self.records, *pairs]), self.hashes
        return arithmetic and digest(read, arithmetic)

    def _key(self, step: str, *unused: str) -> object:
        config = self.config.model_dump(exclude={"partners", "guess", *unused})
        return self._inputs and (step, self._inputs, config)

    def validation(self) -> Step:
        """`decoder`, and the columns of the tables `validation`, `curves` and `calibration`."""
        finished = self.config.training.development and self.config.adapter
        probe = self._trained[0] if finished else None

        def compute() -> dict[str, object]:
            trainer = self.trainer
            found = trainer.develop(partial(_alone, probe)) if probe else trainer.cross_validate()
            return {
                "decoder": found.decoder.model_dump(),
                "validation": found.scores().to_dict("list"),
                "curves": found.curves.to_dict("list"),
                "calibration": found.reliability().to_dict("list"),
            }

        return remembered(self._key("validation", "" if finished else "adapter"), compute)

    def probe(self) -> tuple[Probe, Step]:
        """The probe with its decoder; the step's value is its features' seconds."""
        decoder = Decoder(**self.validation()["value"]["decoder"])
        found, step = self._trained
        untrained = self.config.model_dump(include={"decoding", "partners", "guess"})
        return replace(found, config=found.config.changed(**untrained), decoder=decoder), step

    @cached_property
    def _trained(self) -> tuple[Probe, Step]:
        key = self._key("probe", "decoding")
        folder, made = place(key) if key else None, []

        def compute() -> float:
            made.append(self.trainer.fit(Decoder(), state=folder))
            if folder:
                made[0].save(folder)
            return sum(self.trainer.store.seconds.values())

        step = remembered(key, compute)
        if folder and not made:
            try:
                return Probe.load(folder), step
            except InputError:
                step = remembered(key, compute, fresh=True)
        return made[0], step


def _alone(probe: Probe, records: list[Record]) -> tuple[list[Record], list[np.ndarray]]:
    detector = Detector(replace(probe, config=probe.config.changed(partners=())))
    return list(map(normalised, records)), predict_all(detector, records)[0]


def explain_all(detector: Detector, records: Sequence[Record]) -> list[Result]:
    """Results with each span's kind and evidence. Unlike predictions, they need the decoder."""
    probe = detector.probe
    arithmetic = _arithmetic(probe.config, detector.extractor)
    config = probe.config.model_dump(include={"features", "partners"})
    made_by = probe.digest(), config, probe.decoder.model_dump(), arithmetic

    def compute(chunk: Sequence[Record]) -> list[object]:
        return [
            (list(map(vars, one.spans)), one.probabilities.tolist(), one.labels.soft, one.score)
            for one in detector.stream(chunk, guess=True)
        ]

    found, _ = _in_chunks(arithmetic and ("results", *made_by), compute, records)
    results = []
    for record, (spans, probabilities, soft, score) in zip(records, found, strict=True):
        hard = tuple((span["start"], span["end"]) for span in spans)
        labels = Labels(hard, tuple(starmap(SoftSpan, soft)))
        spans = [Span(**span) for span in spans]
        results.append(Result(record, spans, np.array(probabilities), labels, score))
    return results


def detect_all(
    detector: Detector, records: Sequence[Record], store_limit: float = 0
) -> tuple[list[Result], float]:
    """Results for the records, without their spans' evidence, and the seconds they took.

    Frozen features are stored for other runs to share if they fit in `store_limit` bytes and on
    the disk. Otherwise, and always with adapters, they stream through the head.
    """
    raws, seconds = predict_all(detector, records, store_limit)
    pairs = zip(records, raws, strict=True)
    return [decode(record, raw, detector.probe.decoder) for record, raw in pairs], seconds


def predict_all(
    detector: Detector, records: Sequence[Record], store_limit: float = 0
) -> tuple[list[np.ndarray], float]:
    """The same before the decoder: the mean of the detector's and its partners' probabilities."""
    members = [_predicted(one, records, store_limit) for one in (detector, *detector.partners)]
    views = zip(*(raws for raws, _ in members), strict=True)
    return [np.mean(raws, axis=0) for raws in views], sum(seconds for _, seconds in members)


def _predicted(
    detector: Detector, records: Sequence[Record], store_limit: float
) -> tuple[list[np.ndarray], float]:
    """One head's probabilities without its partners', so that an average reuses its members'."""
    detector = copy(detector)
    detector.partners = []
    probe, extractor = detector.probe, detector.extractor
    store = FeatureStore(extractor) if store_limit and not probe.adapter else None
    if store:
        size = sum(len(extractor.tokens.ids(r.answer)) for r in records) * probe.head.split * 2
        store = store if size <= min(store_limit, store.free_bytes() / 2) else None

    def compute(chunk: Sequence[Record]) -> list[list[float]]:
        return [found.raw.round(6).tolist() for found in detector.predict(chunk, store)]

    features = extractor.config.model_dump(exclude={"precision"})
    arithmetic, weights = _arithmetic(probe.config, extractor), probe.digest()
    key = arithmetic and ("predictions", weights, features, arithmetic)
    raws, seconds = _in_chunks(key, compute, records)
    return list(map(np.array, raws)), seconds


def _in_chunks(
    key: Sequence[object] | None,
    compute: Callable[[Sequence[Record]], Sequence[object]],
    records: Sequence[Record],
) -> tuple[list[Any], float]:
    """A value for each record, and the seconds that they took. Each chunk is remembered."""
    values, seconds = [], 0.0
    for start in progress("predicting", range(0, len(records), CHUNK)):
        chunk = records[start : start + CHUNK]
        step = remembered(key and (*key, _readable(chunk)), partial(compute, chunk))
        seconds += step["seconds"]
        values += step["value"]
    return values, seconds
