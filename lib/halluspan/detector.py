"""The detector: a backbone and a trained probe, from records to marked spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.features.nearest import Resemblance
from halluspan.features.store import FeatureStore
from halluspan.features.windows import Example
from halluspan.files import DETECTORS, detector_folder
from halluspan.io.readers import make_record, read_records
from halluspan.probe.config import check_threshold
from halluspan.probe.decoding import Decoder
from halluspan.probe.reasons import Explanation
from halluspan.probe.saved import Probe
from halluspan.result import Result, Span, has_evidence, needs_evidence, source_at
from halluspan.settings import Precision
from halluspan.text import as_read, whole_sentence


class Prediction(NamedTuple):
    example: Example
    """Its record is the normalised one."""
    raw: np.ndarray
    """The head's probability for each character of that record's answer, before the decoder."""
    resemblance: Resemblance


class Detector:
    """Threads may share one: each caller gets the result that it would get alone."""

    def __init__(
        self, probe: Probe, device: str | None = None, precision: Precision | None = None
    ) -> None:
        self.probe, self.extractor = probe, probe.extractor(device, precision)
        self.needs_evidence = needs_evidence({"config": probe.config.model_dump()})
        for part in filter(None, (probe.head, probe.reasons)):
            part.to(self.extractor.device)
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
            _with_reasons(decode(record, prediction.raw, decoder), prediction)
            for prediction, record in zip(self.predict(read), given, strict=True)
        )

    def predict(
        self, records: Iterable[Record], store: FeatureStore | None = None
    ) -> Iterator[Prediction]:
        """The one way from records, with evidence or without, to raw probabilities.

        With a `store` of this detector's extractor, the activations are kept and read there.
        """
        head, extractor, (given, read) = self.probe.head, self.extractor, tee(records)
        examples = map(extractor.prepare, map(normalised, read))
        for group in [list(examples)] if store else extractor.groups(examples):
            names, reasons = extractor.names, self.probe.reasons
            resemblance = Explanation(names, reasons) if reasons else Resemblance(names)
            if store:
                store.fill(group)
                own = [head.predict(example, store.read(example)) for example in group]
            else:
                with torch.no_grad():
                    activations = extractor.activations(group, share=resemblance.keep)
                own = head.predict_all(group, activations)
            originals = list(islice(given, len(group)))
            partners = [list(partner.predict(originals)) for partner in self.partners]
            for example, raw, *others in zip(group, own, *partners, strict=True):
                resemblance.partners[example] = [(p.example, p.resemblance) for p in others]
                mean = np.mean([raw, *(other.raw for other in others)], axis=0)
                yield Prediction(example, mean, resemblance)


def _with_evidence(record: Record) -> Record:
    if not has_evidence(record):
        raise InputError(
            f"The record with id {record.id!r} has no context to check its answer against. "
            "Give one, or pass guess=True for a guess, which flags most right answers too."
        )
    return record


def normalised(record: Record) -> Record:
    """The record as a model reads it, with its labels moved along."""
    answer, labels, length = as_read(record.answer, True), record.labels, len(record.answer)
    if labels and answer.text != record.answer:
        mask, soft = labels.mask(length), labels.probabilities(length)
        labels = Labels.from_arrays(mask[answer.starts], soft[answer.starts])
    question, context = as_read(record.question).text, as_read(record.context).text
    return replace(record, answer=answer.text, question=question, context=context, labels=labels)


def decode(record: Record, raw: np.ndarray, decoder: Decoder) -> Result:
    """From the probabilities for the normalised record, to spans of the record as given."""
    answer = as_read(record.answer, True)
    found, places = decoder.calibrate(raw, answer.text), answer.places(len(record.answer))
    # What was not read has the place -1, and so the padding's zero.
    probabilities, mask, soft = (
        np.pad(values, (0, 1))[places]
        for values in (found, decoder.mask(found), decoder.soft(found))
    )
    labels, spans = Labels.from_arrays(mask, soft), []
    for start, end in labels.hard:
        probability = round(float(found[places[start] : places[end - 1] + 1].mean()), 4)
        spans.append(Span(start, end, record.answer[start:end], probability))
    return Result(record, spans, probabilities, labels, decoder.score(found))


def _with_reasons(result: Result, prediction: Prediction) -> Result:
    """The result with each span's kind, and its evidence at its place in the context as given."""
    if not result.spans or result.guessing:
        return result
    record, (example, _, resemblance) = result.record, prediction
    places = as_read(record.answer, True).places(len(record.answer))
    context, spans = as_read(record.context), []
    for span in result.spans:
        kind, place = resemblance.explain(example, places[span.start], places[span.end - 1] + 1)
        if place:
            start, end = context.origin(*whole_sentence(context.text, *place))
            text, source = record.context[start:end], source_at(record, start)
            span = replace(
                span, evidence=text, evidence_start=start, evidence_end=end, source=source
            )
        spans.append(replace(span, kind=kind))
    return replace(result, spans=spans)
