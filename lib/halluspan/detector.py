"""The detector: a backbone and a trained probe, from records to marked spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
import torch

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.features.nearest import Resemblance
from halluspan.features.windows import Example
from halluspan.files import DETECTORS, detector_folder
from halluspan.io.readers import make_record, read_records
from halluspan.probe.config import check_threshold
from halluspan.probe.decoding import Decoder
from halluspan.probe.saved import Probe
from halluspan.result import Result, Span, has_evidence
from halluspan.settings import Precision
from halluspan.text import composed, nfc


class Detector:
    """Threads may share one: each caller gets the result that it would get alone."""

    def __init__(
        self, probe: Probe, device: str | None = None, precision: Precision | None = None
    ) -> None:
        self.probe, self.extractor = probe, probe.extractor(device, precision)
        probe.head.to(self.extractor.device)
        self.partners = [
            Detector.load(DETECTORS.get(name, name), device=device, precision=precision)
            for name in probe.config.partners
        ]

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        device: str | None = None,
        precision: Precision | None = None,
    ) -> "Detector":
        """`grounded`, which is the default, `mushroom` or `xlmr`; or a folder that was saved."""
        folder = detector_folder(path)
        detector = cls(Probe.load(folder), device, precision)
        extractor = detector.extractor
        width = extractor.width + sum(extractor.text_widths.values())
        if width != (trained := len(detector.probe.head.mean)):
            raise InputError(
                f"{folder}: the head was trained on {trained} features, but the backbone "
                f"{extractor.checkpoint.name} gives {width}."
            )
        return detector

    @property
    def needs_evidence(self) -> bool:
        """It compares an answer with its evidence, and so flags most right ones that have none."""
        return self.probe.config.features.prompt == "entailment"

    def with_decoder(self, decoder: Decoder) -> "Detector":
        """Another detector on the same loaded model."""
        other = copy(self)
        other.probe = replace(self.probe, decoder=decoder)
        return other

    def save(self, path: str | Path) -> None:
        self.probe.save(Path(path).expanduser())

    def detect(
        self,
        question: str | None,
        answer: str,
        context: str | Sequence[str] | None = None,
        *,
        threshold: float | None = None,
        guess: bool = False,
    ) -> Result:
        """Check one answer. A lower `threshold` marks more; by default the fitted rule decides."""
        record = replace(make_record(answer, question, context), id=1)
        return next(self.stream([record], threshold=threshold, guess=guess))

    def detect_batch(
        self,
        records: Any,
        *,
        threshold: float | None = None,
        columns: Mapping[str, str] | None = None,
        guess: bool = False,
    ) -> list[Result]:
        """Check a list of dicts, a DataFrame or a file: whatever `read_records` takes."""
        checked = list(read_records(records, columns=columns, needs_context=True))
        return list(self.stream(checked, threshold=threshold, guess=guess))

    def stream(
        self, records: Iterable[Record], *, threshold: float | None = None, guess: bool = False
    ) -> Iterator[Result]:
        """Results in input order, holding only a few records at a time.

        A detector that needs evidence refuses a record without any, unless asked to `guess`.
        """
        check_threshold(threshold)
        if self.needs_evidence and not guess:
            checked = map(_with_evidence, records)
            records = checked if isinstance(records, Iterator) else list(checked)
        decoder, (given, read) = self.probe.decoder.at(threshold), tee(records)
        return (
            self._result(record, decoder, *found)
            for found, record in zip(self.predict(map(normalised, read)), given, strict=True)
        )

    def predict(
        self, records: Iterable[Record]
    ) -> Iterator[tuple[Example, np.ndarray, Resemblance]]:
        """The head's own probability for each character, before the decoder."""
        for group in self.extractor.groups(map(self.extractor.prepare, records)):
            resemblance = Resemblance(self.extractor.names)
            with torch.no_grad():
                activations = self.extractor.activations(group, share=resemblance.keep)
            own = self.probe.head.predict_all(group, activations)
            partners = [list(one.predict(e.record for e in group)) for one in self.partners]
            for example, raw, *others in zip(group, own, *partners, strict=True):
                resemblance.partners[example] = [(read, watched) for read, _, watched in others]
                mean = np.mean([raw, *(theirs for _, theirs, _ in others)], axis=0)
                yield example, mean, resemblance

    def _result(
        self,
        record: Record,
        decoder: Decoder,
        example: Example,
        raw: np.ndarray,
        resemblance: Resemblance,
    ) -> Result:
        result = decode(record, raw, decoder)
        if not result.spans or result.guessing:
            return result
        places = places_in_nfc(record.answer)
        context = None if example.record.context == record.context else composed(record.context)
        spans = []
        for span in result.spans:
            if place := resemblance.place(example, places[span.start], places[span.end - 1] + 1):
                start, end = context.origin(*place) if context else place
                text = record.context[start:end]
                span = replace(span, evidence=text, evidence_start=start, evidence_end=end)
            spans.append(span)
        return replace(result, spans=spans)


def _with_evidence(record: Record) -> Record:
    if not has_evidence(record):
        raise InputError(
            f"The record with id {record.id!r} has no context to check its answer against. "
            "Give one, or pass guess=True for a guess, which flags most right answers too."
        )
    return record


def normalised(record: Record) -> Record:
    """What the model reads: the record in NFC, so that an accent's spelling changes nothing."""
    answer, question, context = map(nfc, (record.answer, record.question, record.context))
    return replace(record, answer=answer, question=question, context=context)


def places_in_nfc(text: str) -> np.ndarray:
    """Where each character of the text is in its NFC form."""
    places = np.arange(len(text))
    return places if nfc(text) == text else np.searchsorted(composed(text).ends, places, "right")


def decode(record: Record, raw: np.ndarray, decoder: Decoder) -> Result:
    """From the head's probabilities for the normalised record, to spans of the record as given."""
    found, places = decoder.calibrate(raw, nfc(record.answer)), places_in_nfc(record.answer)
    labels = Labels.from_arrays(decoder.mask(found)[places], decoder.soft(found)[places])
    spans = []
    for start, end in labels.hard:
        probability = round(float(found[places[start] : places[end - 1] + 1].mean()), 4)
        spans.append(Span(start, end, record.answer[start:end], probability))
    return Result(record, spans, found[places], labels, decoder.score(found))
