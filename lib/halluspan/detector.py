"""The detector: a backbone and a trained probe, from records to marked spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.config import Precision
from halluspan.features.extractor import Extractor
from halluspan.features.nearest import Resemblance
from halluspan.features.windows import Example
from halluspan.files import SHIPPED_DETECTOR
from halluspan.io.readers import read_records
from halluspan.probe.adapters import merge
from halluspan.probe.config import check_threshold
from halluspan.probe.decoding import Decoder
from halluspan.probe.saved import Probe
from halluspan.result import Result, Span


class Detector:
    def __init__(
        self, probe: Probe, device: str | None = None, precision: Precision | None = None
    ) -> None:
        self.probe = probe
        features = probe.config.features
        self.extractor = Extractor(
            features.changed(precision=precision or features.precision),
            device,
            adapt=partial(merge, probe.adapter) if probe.adapter else None,
        )
        probe.head.to(self.extractor.device)

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        device: str | None = None,
        precision: Precision | None = None,
    ) -> "Detector":
        """The shipped detector, or one that `halluspan train` saved in the folder `path`."""
        folder = Path(path).expanduser() if path else SHIPPED_DETECTOR
        detector = cls(Probe.load(folder), device, precision)
        extractor = detector.extractor
        width = extractor.width + extractor.prepare(Record("a")).overlap.shape[1]
        if width != (trained := len(detector.probe.head.mean)):
            raise InputError(
                f"{folder}: the head was trained on {trained} features, but the backbone "
                f"{extractor.checkpoint.name} gives {width}."
            )
        return detector

    def save(self, path: str | Path) -> None:
        self.probe.save(Path(path).expanduser())

    def detect(
        self,
        question: str | None,
        answer: str,
        context: str | Sequence[str] | None = None,
        *,
        threshold: float | None = None,
    ) -> Result:
        """Check one answer. A lower `threshold` marks more; by default the fitted rule decides."""
        row = {"question": question, "answer": answer, "context": context}
        return self.detect_batch([row], threshold=threshold)[0]

    def detect_batch(
        self,
        records: Any,
        *,
        threshold: float | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> list[Result]:
        """Check a list of dicts, a DataFrame or a file: whatever `read_records` takes."""
        return list(self.stream(list(read_records(records, columns=columns)), threshold=threshold))

    def stream(
        self, records: Iterable[Record], *, threshold: float | None = None
    ) -> Iterator[Result]:
        """Results in input order, holding only a few records at a time."""
        check_threshold(threshold)
        decoder = self.probe.decoder
        if threshold is not None:
            decoder = decoder.changed(rule="threshold", threshold=threshold)
        return (_result(*found, decoder) for found in self.predict(records))

    def predict(
        self, records: Iterable[Record]
    ) -> Iterator[tuple[Example, np.ndarray, Resemblance]]:
        """The head's own probability for each character, before the decoder."""
        for group in self.extractor.groups(map(self.extractor.prepare, records)):
            resemblance = Resemblance(self.extractor.names)
            with torch.no_grad():
                activations = self.extractor.activations(group, watch=resemblance.watch)
            for example, own in zip(group, activations, strict=True):
                yield example, self.probe.head.predict(example, own), resemblance


def _result(
    example: Example, raw: np.ndarray, resemblance: Resemblance, decoder: Decoder
) -> Result:
    record, probabilities = example.record, decoder.calibrate(raw, example.record.answer)
    labels = decoder.labels(probabilities)
    spans = []
    for start, end in labels.hard:
        nearest = resemblance.nearest(example, start, end)
        probability = round(float(probabilities[start:end].mean()), 4)
        spans.append(Span(start, end, record.answer[start:end], probability, nearest))
    return Result(record, spans, probabilities, labels)
