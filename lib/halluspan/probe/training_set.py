"""What a run trains on: its own records, the pairs and further datasets; in folds and epochs."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle, groupby, islice

import numpy as np

from halluspan.data.records import GROUP_COLUMN, Record
from halluspan.datasets.registry import dataset
from halluspan.errors import InputError
from halluspan.features.windows import Example
from halluspan.files import digest
from halluspan.probe.augment import with_evidence
from halluspan.probe.config import TrainingConfig, Variant
from halluspan.probe.pairs import training_pairs

Unit = tuple[Record, ...]
"""One answer with each of its evidences. They share a step, where only reading tells them apart."""
DECODER_UNITS = 300
"""The most of one further dataset that a decoder is fitted on. Its few numbers need no more."""


@dataclass(frozen=True)
class TrainingSet:
    records: list[dict[Variant, Example]]
    """Each record under each kind of evidence; `given` is the run's own."""
    pairs: list[tuple[Example, Example]]
    mixed: dict[str, list[Unit]] = field(default_factory=dict)
    prepare: Callable[[Record], Example] | None = None
    """For the further datasets, of which a run may draw only a part."""
    _prepared: dict[int, Example] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls, records: Sequence[Record], config: TrainingConfig, prepare: Callable[[Record], Example]
    ) -> "TrainingSet":
        kinds = list(config.chances)
        views = zip(*(map(prepare, with_evidence(records, kind)) for kind in kinds), strict=True)
        twins = list(map(prepare, training_pairs(records))) if config.pairs else []
        mixed = {}
        for name in config.mix:
            units = groupby(dataset(name).load("train"), lambda r: (_group(r, config), r.answer))
            mixed[name] = [tuple(unit) for _, unit in units]
        own = [dict(zip(kinds, view, strict=True)) for view in views if view[0]]
        if len({_group(views["given"].record, config) for views in own}) < 2:
            raise InputError(
                f"Cross-validation needs answers that differ in their {config.folds_by}."
            )
        return cls(own, list(zip(twins[::2], twins[1::2], strict=True)), mixed, prepare)

    def examples(self) -> list[Example]:
        own = (views.values() for views in self.records)
        return list(self._examples(chain(own, self.pairs, *self.mixed.values())))

    def all_records(self) -> Iterator[Record]:
        yield from (views["given"].record for views in self.records)
        yield from chain(*chain(*self.mixed.values()))

    def _examples(self, units: Iterable[Iterable[Example | Record]]) -> Iterator[Example]:
        for one in chain(*units):
            if isinstance(one, Example):
                yield one
            elif self.prepare:
                if id(one) not in self._prepared:
                    self._prepared[id(one)] = self.prepare(one)
                yield from filter(len, [self._prepared[id(one)]])

    def weighted(self, config: TrainingConfig) -> Iterator[tuple[Example, str, float]]:
        """Each example with its kind, and its weight when a decoder is fitted."""
        for pair in self.pairs:  # a pair counts as one record
            yield from ((example, "pair", config.pairs / 2) for example in pair)
        for views in self.records:
            yield from ((example, kind, config.chances[kind]) for kind, example in views.items())
        for name, units in self.mixed.items():
            drawn = random.Random(0).sample(range(len(units)), min(len(units), DECODER_UNITS))
            vote = config.mix[name].vote * max(len(self.records), 1)
            examples = list(self._examples(units[number] for number in sorted(drawn) if vote))
            yield from ((example, name, vote / len(examples)) for example in examples)

    def epochs(
        self, config: TrainingConfig, rng: random.Random, most: int | None = None
    ) -> Iterator[list[Example]]:
        """In each: every record under one kind of evidence, and a draw of the rest."""
        turns = {name: cycle(rng.sample(units, len(units))) for name, units in self.mixed.items()}
        chances, records = config.chances, self.records if config.own else []
        while True:
            kinds = rng.choices(list(chances), list(chances.values()), k=len(records))
            drawn: list[Sequence[Example | Record]] = []
            drawn += [(views[kind],) for views, kind in zip(records, kinds, strict=True)]
            for pair in rng.sample(self.pairs, round(config.pairs * len(self.pairs))):
                drawn += [(example,) for example in pair]
            for name, units in self.mixed.items():
                drawn += islice(turns[name], round(config.mix[name].passes * len(units)))
            rng.shuffle(drawn)
            yield list(islice(self._examples(drawn), most))

    def folds(self, config: TrainingConfig) -> Iterator[tuple["TrainingSet", "TrainingSet"]]:
        """What is kept and what is left out: the same for every seed, so that scores pair up."""
        from sklearn.model_selection import GroupKFold

        if config.development:
            yield self._split(lambda record: in_development(record, config))
            return
        groups = [_group(views["given"].record, config) for views in self.records]
        count = len(set(groups))
        count = count if config.folds_by == "language" else min(count, config.folds)
        splits = GroupKFold(count, shuffle=True, random_state=0).split(groups, groups=groups)
        fold_of = {groups[i]: fold for fold, (_, left) in enumerate(splits) for i in left}
        for number, (right, _) in enumerate(self.pairs):
            fold_of.setdefault(_group(right.record, config), number % count)
        for unit in chain(*self.mixed.values()):
            group = _group(unit[0], config)
            fold_of.setdefault(group, int(_lot("fold", group) * count))
        for fold in range(count):
            yield self._split(lambda record: fold_of[_group(record, config)] == fold)  # noqa: B023

    def thinned(self, config: TrainingConfig, seed: int) -> "TrainingSet":
        """The shares that the config asks for. A smaller share lies within a larger one."""
        order = np.random.default_rng(seed).permutation(len(self.records))
        kept = sorted(order[: max(round(config.share * len(order)), 1)])
        mixed: dict[str, list[Unit]] = {name: [] for name in self.mixed}
        for name, units in self.mixed.items():
            for group, own in groupby(units, lambda unit: _group(unit[0], config)):
                if _lot(seed, group) < config.mix[name].share:
                    mixed[name] += islice(own, config.mix[name].answers)
        return replace(self, records=[self.records[i] for i in kept], mixed=mixed)

    def _split(self, is_left: Callable[[Record], bool]) -> tuple["TrainingSet", "TrainingSet"]:
        def part(left: bool) -> TrainingSet:
            def chosen(record: Record) -> bool:
                return is_left(record) == left

            return replace(
                self,
                records=[views for views in self.records if chosen(views["given"].record)],
                pairs=[pair for pair in self.pairs if chosen(pair[0].record)],
                mixed={name: [u for u in own if chosen(u[0])] for name, own in self.mixed.items()},
            )

        kept, left = part(False), part(True)
        if not kept.records or not left.records:
            raise InputError("Too few questions for a development split: set it to 0, for folds.")
        return kept, left


def group_of(record: Record) -> str:
    """Records of one group are never on both sides of a split."""
    question = " ".join(record.question.casefold().split())
    return str(record.extra.get(GROUP_COLUMN) or question or record.context or record.answer)


def in_development(record: Record, config: TrainingConfig) -> bool:
    return _lot("development", _group(record, config)) < config.development


def _group(record: Record, config: TrainingConfig) -> str:
    return record.lang if config.folds_by == "language" else group_of(record)


def _lot(purpose: object, group: str) -> float:
    """A number from 0 to 1 that a group keeps, whatever other records there are."""
    return int(digest(purpose, group)[:8], 16) / 16**8
