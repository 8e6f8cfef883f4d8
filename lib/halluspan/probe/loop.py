"""The training loop. Frozen features and adapters differ only in where activations come from."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example
from halluspan.probe.config import TrainingConfig, Variant
from halluspan.probe.heads import Head, feature_vectors

Activations = Callable[[Sequence[Example]], list[torch.Tensor]]
PASS_TOKENS = 768
"""Padded answer tokens per backward pass, which bounds memory whatever the batch holds."""


@dataclass(frozen=True)
class TrainingSet:
    records: list[dict[Variant, Example]]
    """Each record under each kind of evidence; `given` is the run's own."""
    pairs: list[tuple[Example, Example]]

    def draw(self, config: TrainingConfig, rng: random.Random) -> list[Example]:
        """One epoch: every record under one kind of evidence, and some of the pairs."""
        chances = config.chances
        kinds = rng.choices(list(chances), list(chances.values()), k=len(self.records))
        drawn = [views[kind] for views, kind in zip(self.records, kinds, strict=True)]
        for pair in rng.sample(self.pairs, round(config.pairs * len(self.pairs))):
            drawn += pair
        rng.shuffle(drawn)
        return drawn


def token_losses(
    head: Head, examples: Sequence[Example], activations: Activations, config: TrainingConfig
) -> torch.Tensor:
    """The weighted sum of the tokens' cross-entropies."""
    device, lengths = head.mean.device, [len(example) for example in examples]
    rows = feature_vectors(examples, (part.to(device) for part in activations(examples)))
    logits = head(rows, lengths)
    targets = torch.from_numpy(np.concatenate([_targets(e, config) for e in examples]))
    per_answer = np.array(lengths, np.float32) ** -config.length_power
    weights = torch.from_numpy(np.repeat(per_answer, lengths))
    losses = binary_cross_entropy_with_logits(
        logits, targets.to(device)[:, None].expand_as(logits), reduction="none"
    )
    return losses.mean(1) @ weights.to(device)


def _targets(example: Example, config: TrainingConfig) -> np.ndarray:
    gold, length = example.record.gold, len(example.record.answer)
    values = gold.mask(length) if config.labels == "hard" else gold.probabilities(length)
    return to_tokens(values, example.offsets)


def _weight(examples: Sequence[Example], config: TrainingConfig) -> float:
    return sum(len(example) ** (1 - config.length_power) for example in examples)


def passes(examples: Sequence[Example]) -> Iterator[list[Example]]:
    """Examples of like length together, within PASS_TOKENS."""
    waiting = sorted(examples, key=len, reverse=True)
    while waiting:
        count = max(PASS_TOKENS // len(waiting[0]), 1)
        yield waiting[:count]
        waiting = waiting[count:]


@torch.no_grad()
def mean_loss(
    head: Head, examples: Sequence[Example], activations: Activations, config: TrainingConfig
) -> float:
    head.eval()
    total = sum(float(token_losses(head, some, activations, config)) for some in passes(examples))
    return total / _weight(examples, config)


def train(
    head: Head,
    data: TrainingSet,
    activations: Activations,
    config: TrainingConfig,
    rng: random.Random,
    adapters: Sequence[torch.nn.Parameter] = (),
    adapter_rate: float = 0,
    on_step: Callable[[int], object] = lambda steps: None,
) -> Iterator[float]:
    """Train in place, yielding each epoch's mean loss."""
    others = [weight for name, weight in head.named_parameters() if name != "wide.weight"]
    wide_rate = config.learning_rate * min(config.reach / head.split, 1)
    groups = [
        (others, config.learning_rate),
        ([head.wide.weight], wide_rate),
        (adapters, adapter_rate),
    ]
    optimiser = torch.optim.AdamW([{"params": p, "lr": lr} for p, lr in groups if p], fused=True)
    epochs = [data.draw(config, rng) for _ in range(config.epochs)]
    steps = sum(math.ceil(len(epoch) / config.batch) for epoch in epochs)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))
    )
    for epoch in epochs:
        head.train()
        total, weight = 0.0, _weight(epoch, config)
        for start in range(0, len(epoch), config.batch):
            for some in passes(epoch[start : start + config.batch]):
                loss = token_losses(head, some, activations, config)
                (loss * len(epoch) / (weight * config.batch)).backward()
                total += float(loss.detach())
            if adapters:
                torch.nn.utils.clip_grad_norm_(adapters, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            on_step(steps)
        yield total / weight
