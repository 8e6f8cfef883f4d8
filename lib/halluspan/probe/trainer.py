"""Fit a probe: a head on frozen features, then adapters, and a decoder on held-out answers."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.extractor import Extractor
from halluspan.features.nearest import residuals
from halluspan.features.store import FeatureStore
from halluspan.features.windows import Example
from halluspan.files import detector_folder
from halluspan.probe import adapters
from halluspan.probe.adapting import Adapting
from halluspan.probe.augment import with_evidence
from halluspan.probe.calibration import HeldOut, Validation, fit_decoder
from halluspan.probe.config import RunConfig, TrainingConfig
from halluspan.probe.decoding import Decoder
from halluspan.probe.heads import Head, feature_vectors
from halluspan.probe.loop import mean_loss, train
from halluspan.probe.reasons import Reasons, can_teach
from halluspan.probe.saved import Probe
from halluspan.probe.training_set import TrainingSet
from halluspan.progress import progress

log = logging.getLogger(__name__)
STANDARDISING_EXAMPLES = 160
Predict = Callable[[list[Record]], tuple[list[Record], list[np.ndarray]]]
"""Gives the records as they were read, and each one's raw probabilities."""


class Trainer:
    """One config and one set of labelled records. Features go through the store."""

    def __init__(
        self, config: RunConfig, records: Sequence[Record], start: Path | None = None
    ) -> None:
        """`start` is where `config.start` is kept, if its name alone would not find it."""
        self.start = Probe.load(detector_folder(start or config.start)) if config.start else None
        self._adapter = self.start.adapter if self.start else {}
        self._retain = config.retain if self.start else 0
        merge = partial(adapters.merge, self._adapter) if self._adapter else None
        self.extractor = Extractor(config.features, adapt=merge)
        tag = self.start.digest() if self.start and merge else ""
        self.store = FeatureStore(self.extractor, adapter=tag)
        found = self.extractor.checkpoint
        self.config = config.changed(features={"backbone": found.name, "revision": found.revision})
        if self.start:
            _check_fit(self.config, self.start.config)
        records = with_evidence(records, config.evidence)
        self.data = TrainingSet.of(records, config.training, self.extractor.prepare)

    @cached_property
    def examples(self) -> list[Example]:
        return self.data.examples()

    def folds(self) -> Iterator[tuple[TrainingSet, TrainingSet]]:
        for kept, left in self.data.folds(self.config.training):
            yield kept.thinned(self.config.training, self.config.seed), left

    def cross_validate(self) -> Validation:
        """Out-of-fold predictions, and the decoder that suits them. The backbone stays frozen."""
        settings = self.config.training
        held_out, curves = [], []
        self.store.fill(self.stored_examples())
        for fold, (kept, left) in enumerate(progress("folds", list(self.folds()))):
            head, rng = self._first_head(kept, settings)
            given = [views["given"] for views in left.records]
            for epoch, loss in enumerate(train(head, kept, self._stored, settings, rng), 1):
                curves.append((fold, epoch, loss, mean_loss(head, given, self._stored, settings)))
            head = self._retaining(head)
            for example, kind, weight in left.weighted(settings):
                raw = head.predict(example, self.store.read(example))
                held_out.append(HeldOut(example.record, raw, kind, weight))
        return self._validation(held_out, curves)

    def develop(self, predict: Predict) -> Validation:
        """The same for a finished probe, from the development split that it never saw."""
        [(_, left)] = self.folds()
        examples, kinds, weights = zip(*left.weighted(self.config.training), strict=True)
        records, raws = predict([example.record for example in examples])
        held_out = list(map(HeldOut, records, raws, kinds, weights))
        return self._validation(held_out, [])

    def _validation(self, held_out: list[HeldOut], losses: Sequence[object]) -> Validation:
        curves = pd.DataFrame(losses, columns=["fold", "epoch", "training_loss", "held_out_loss"])
        return Validation(fit_decoder(held_out, self.config.decoding), held_out, curves)

    def fit(self, decoder: Decoder, state: Path | None = None) -> Probe:
        """Train on all but any development split; with adapters if the config asks.

        Training is saved in the folder `state` as it goes, and a second call goes on from there.
        """
        files = [state and state / f"{stage}.pt" for stage in ("head", "adapters")]
        probe = self._fit(decoder, *files)
        for file in filter(None, files):
            file.unlink(missing_ok=True)
        return probe

    def _fit(self, decoder: Decoder, head_state: Path | None, state: Path | None) -> Probe:
        settings, lora, data = self.config.training, self.config.adapter, self._kept()
        few, first = self._before_adapters(data)
        self.store.fill(few.examples())
        head, rng = self._first_head(few, first)
        for loss in train(head, few, self._stored, first, rng, state=head_state):
            log.debug("An epoch of the head ended at a loss of %.4f", loss)
        reasons = deepcopy(self.start.reasons) if self.start else None
        if not lora:
            kept = self.start and self.start.config.adapter
            config = self.config.changed(adapter=kept)
            return Probe(config, self._retaining(head), decoder, self._adapter, reasons)

        taught, blocks = None, len(residuals(self.extractor.names))
        if lora.reasons and blocks and can_teach(data.all_records()):
            reasons = taught = reasons or Reasons(blocks, self.extractor.checkpoint.hidden)
        live = Adapting(self.config.features, lora, self._adapter, taught)
        joint = settings.changed(
            epochs=lora.epochs, batch=lora.batch, learning_rate=lora.head_learning_rate
        )
        for loss in train(head, data, live, joint, rng, state):
            log.info("An epoch with adapters ended at a loss of %.4f", loss)
        factors = adapters.towards(adapters.factors(live.model), self._adapter, self._retain)
        return Probe(self.config, self._retaining(head), decoder, factors, reasons)

    def _retaining(self, head: Head) -> Head:
        if self.start:
            for weight, first in zip(head.parameters(), self.start.head.parameters(), strict=True):
                weight.data.lerp_(first.data.to(weight), self._retain)
        return head.eval()

    def stored_examples(self) -> list[Example]:
        """Those whose frozen features a run reads."""
        if not self.config.training.development:
            return self.examples
        [(kept, left)] = self.folds()
        if self.config.adapter:
            return self._before_adapters(kept)[0].examples()
        return kept.examples() + [example for example, _, _ in left.weighted(self.config.training)]

    def _kept(self) -> TrainingSet:
        if self.config.training.development:
            return next(self.folds())[0]
        return self.data.thinned(self.config.training, self.config.seed)

    def _before_adapters(self, data: TrainingSet) -> tuple[TrainingSet, TrainingConfig]:
        """What the head alone trains on, and how."""
        settings, lora = self.config.training, self.config.adapter
        first = settings.changed(epochs=lora.warm_up) if lora else settings
        if not lora or not lora.warm_up_examples:
            return data, first
        drawn = next(data.epochs(settings, random.Random(self.config.seed), lora.warm_up_examples))
        few = TrainingSet([{"given": one} for one in drawn], [])
        return few, first.changed(variants=None, own=True)

    def _first_head(
        self, data: TrainingSet, settings: TrainingConfig
    ) -> tuple[Head, random.Random]:
        torch.manual_seed(self.config.seed)
        rng, device = random.Random(self.config.seed), self.extractor.device
        if self.start:
            return deepcopy(self.start.head).to(device), rng
        some = next(data.epochs(settings, rng, STANDARDISING_EXAMPLES))

        def vectors(example: Example) -> torch.Tensor:
            return feature_vectors([example], self._stored([example])).to(device)

        layers = self.config.features.layers or range(self.extractor.checkpoint.blocks)
        width, derived = vectors(some[0]).shape[1], self.extractor.derived_width
        head = Head(self.config.head, width, derived, len(layers)).to(device)
        head.standardise(map(vectors, some))
        return head, rng

    def _stored(self, examples: Sequence[Example]) -> list[torch.Tensor]:
        return [self.store.read(example) for example in examples]


def _check_fit(config: RunConfig, start: RunConfig) -> None:
    """Weights carry over only into the same shapes."""
    features = config.features.changed(precision=start.features.precision)
    shapes = [a and (a.layers, a.rank) for a in (config.adapter, start.adapter)]
    other_adapters = all(shapes) and shapes[0] != shapes[1]
    if features != start.features or config.head != start.head or other_adapters:
        raise InputError(
            f"Training from {config.start} cannot change its features, its head, "
            "or the layers and rank of its adapters."
        )
