"""Fit a run's probe: cross-validate on frozen features, then train on everything."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import GroupKFold

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.extractor import Extractor
from halluspan.features.store import FeatureStore
from halluspan.features.windows import Example
from halluspan.metrics import score_records
from halluspan.probe import adapters
from halluspan.probe.augment import with_evidence
from halluspan.probe.config import RunConfig
from halluspan.probe.decoding import Decoder, HeldOut, fit_decoder
from halluspan.probe.heads import Head, derived_width, feature_vectors
from halluspan.probe.loop import TrainingSet, mean_loss, train
from halluspan.probe.pairs import training_pairs
from halluspan.probe.saved import Probe
from halluspan.progress import progress

log = logging.getLogger(__name__)
STANDARDISING_EXAMPLES = 160


@dataclass(frozen=True)
class Validation:
    decoder: Decoder
    held_out: list[HeldOut]
    curves: pd.DataFrame
    """fold, epoch, training_loss, held_out_loss"""

    def scores(self) -> pd.DataFrame:
        """id, lang, iou and spearman of each held-out prediction, and its kind of evidence."""
        labels = [self.decoder.labels(self._calibrated(one)) for one in self.held_out]
        scores = score_records([one.record for one in self.held_out], labels)
        return scores.assign(evidence=[one.evidence for one in self.held_out])

    def reliability(self) -> pd.DataFrame:
        """Predicted against observed share of marked characters, in tenths of the prediction."""
        given = [one for one in self.held_out if one.evidence == "given"]
        raw = np.concatenate([one.raw for one in given])
        observed = np.concatenate([one.record.gold.mask(len(one.raw)) for one in given])
        stages = {"raw": raw, "calibrated": np.concatenate(list(map(self._calibrated, given)))}
        points = pd.concat(
            pd.DataFrame(
                {"stage": stage, "bin": np.minimum(10 * p, 9).astype(int), "predicted": p}
            ).assign(observed=observed)
            for stage, p in stages.items()
        )
        bins = points.groupby(["stage", "bin"])
        return bins.mean().assign(characters=bins.size()).reset_index()

    def _calibrated(self, one: HeldOut) -> np.ndarray:
        return self.decoder.calibrate(one.raw, one.record.answer)


class Trainer:
    """One config and one set of labelled records. Features go through the store."""

    def __init__(self, config: RunConfig, records: Sequence[Record]) -> None:
        self.extractor = Extractor(config.features)
        self.store = FeatureStore(self.extractor)
        found = self.extractor.checkpoint
        self.config = config.changed(features={"backbone": found.name, "revision": found.revision})
        prepare = self.extractor.prepare
        records = with_evidence(records, config.evidence)
        kinds = list(config.training.chances)
        views = zip(*(map(prepare, with_evidence(records, kind)) for kind in kinds), strict=True)
        twins = list(map(prepare, training_pairs(records))) if config.training.pairs else []
        self.data = TrainingSet(
            [dict(zip(kinds, view, strict=True)) for view in views if view[0]],
            list(zip(twins[::2], twins[1::2], strict=True)),
        )
        if len({self._group(views["given"]) for views in self.data.records}) < 2:
            by = config.training.folds_by
            raise InputError(f"Cross-validation needs answers that differ in their {by}.")
        self.examples = [e for views in self.data.records for e in views.values()] + twins

    def cross_validate(self) -> Validation:
        """Out-of-fold predictions, and the decoder that suits them. The backbone stays frozen."""
        settings = self.config.training
        held_out, curves = [], []
        folds = list(self.folds())
        for fold, (kept, left) in enumerate(progress("folds", folds)):
            head, rng = self._start(kept)
            given = [views["given"] for views in left.records]
            for epoch, loss in enumerate(train(head, kept, self._stored, settings, rng), 1):
                curves.append((fold, epoch, loss, mean_loss(head, given, self._stored, settings)))
            # Each prediction weighs as its kind does in training; a pair counts as one record.
            cases = [(e, "pair", settings.pairs / 2) for pair in left.pairs for e in pair]
            for views in left.records:
                cases += [(e, kind, settings.chances[kind]) for kind, e in views.items()]
            for example, kind, weight in cases:
                raw = head.predict(example, self.store.read(example))
                held_out.append(HeldOut(example.record, raw, kind, weight))
        columns = ["fold", "epoch", "training_loss", "held_out_loss"]
        decoder = fit_decoder(held_out, self.config.decoding)
        return Validation(decoder, held_out, pd.DataFrame(curves, columns=columns))

    def folds(self) -> Iterator[tuple[TrainingSet, TrainingSet]]:
        """The same folds for every seed and config, so that their scores pair up."""
        settings = self.config.training
        groups = [self._group(views["given"]) for views in self.data.records]
        count = len(set(groups))
        count = count if settings.folds_by == "language" else min(count, settings.folds)
        splits = GroupKFold(count, shuffle=True, random_state=0).split(groups, groups=groups)
        fold_of = {groups[i]: fold for fold, (_, left) in enumerate(splits) for i in left}
        for number, (right, _) in enumerate(self.data.pairs):
            fold_of.setdefault(self._group(right), number % count)

        def part(fold: int, inside: bool) -> TrainingSet:
            def chosen(example: Example) -> bool:
                return (fold_of[self._group(example)] == fold) == inside

            return TrainingSet(
                [views for views in self.data.records if chosen(views["given"])],
                [pair for pair in self.data.pairs if chosen(pair[0])],
            )

        for fold in range(count):
            yield self._thinned(part(fold, False)), part(fold, True)

    def fit(self, decoder: Decoder, data: TrainingSet | None = None) -> Probe:
        """Train on all the records, or on `data`, adapting the backbone if the config says so."""
        data = data or self._thinned(self.data)
        head, rng = self._start(data)
        settings, lora = self.config.training, self.config.adapter
        first = settings.changed(epochs=lora.warm_up) if lora else settings
        for epoch, loss in enumerate(train(head, data, self._stored, first, rng), 1):
            log.debug("head, epoch %d: loss %.4f", epoch, loss)
        if not lora:
            return Probe(self.config, head.eval(), decoder, {})

        live = Extractor(self.config.features, adapt=partial(adapters.attach, lora))
        model = live.reader.backend.model
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        joint = settings.changed(
            epochs=lora.epochs, batch=lora.batch, learning_rate=lora.head_learning_rate
        )
        with progress("adapters") as bar:

            def advance(steps: int) -> None:
                bar.total = steps
                bar.update()

            losses = train(
                head, data, live.activations, joint, rng, weights, lora.learning_rate, advance
            )
            for epoch, loss in enumerate(losses, 1):
                log.info("Adapters, epoch %d of %d: loss %.4f", epoch, lora.epochs, loss)
        return Probe(self.config, head.eval(), decoder, adapters.factors(model))

    def _start(self, data: TrainingSet) -> tuple[Head, random.Random]:
        self.store.fill(self.examples)
        torch.manual_seed(self.config.seed)
        rng = random.Random(self.config.seed)
        some = data.draw(self.config.training, rng)[:STANDARDISING_EXAMPLES]

        def vectors(example: Example) -> torch.Tensor:
            return feature_vectors([example], self._stored([example])).to(self.extractor.device)

        derived = derived_width(self.config.features, self.extractor.checkpoint.blocks)
        head = Head(self.config.head, vectors(some[0]).shape[1], derived).to(self.extractor.device)
        head.standardise(map(vectors, some))
        return head, rng

    def _stored(self, examples: Sequence[Example]) -> list[torch.Tensor]:
        return [self.store.read(example) for example in examples]

    def _group(self, example: Example) -> str:
        record = example.record
        if self.config.training.folds_by == "language":
            return record.lang
        return " ".join(record.question.casefold().split()) or record.context or record.answer

    def _thinned(self, data: TrainingSet) -> TrainingSet:
        order = np.random.default_rng(self.config.seed).permutation(len(data.records))
        kept = sorted(order[: max(round(self.config.training.share * len(order)), 1)])
        return TrainingSet([data.records[i] for i in kept], data.pairs)
