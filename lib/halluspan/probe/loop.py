"""The training loop. Frozen features and adapters differ only in where activations come from."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from halluspan.data.records import true_runs
from halluspan.errors import HalluspanError
from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example
from halluspan.probe.adapting import Activations, Adapting
from halluspan.probe.config import TrainingConfig
from halluspan.probe.heads import NOT_A_NUMBER, Head, feature_vectors, passes
from halluspan.probe.resuming import Saved
from halluspan.probe.training_set import TrainingSet
from halluspan.progress import progress

RISING_STEPS = 80
"""Before a `cool_down`. The number is fixed, so a longer training begins as a shorter one does."""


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
    targets = targets.to(device)
    losses = binary_cross_entropy_with_logits(
        logits, targets[:, None].expand_as(logits), reduction="none"
    )
    total = losses.mean(1) @ weights.to(device)
    if config.peak:
        total += config.peak * sum(map(_peak_loss, logits.split(lengths), targets.split(lengths)))
    return total


def _peak_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Low if each wrong span has a likely token or, in a right answer, if no token is likely."""
    peaks = [-logits[a:b].amax(0) for a, b in true_runs((targets > 0.5).cpu().numpy())]
    return softplus(torch.stack(peaks or [logits.amax(0)])).mean()


def _targets(example: Example, config: TrainingConfig) -> np.ndarray:
    gold, length = example.record.gold, len(example.record.answer)
    values = gold.mask(length) if config.labels == "hard" else gold.probabilities(length)
    return to_tokens(values, example.offsets)


def _weight(examples: Sequence[Example], config: TrainingConfig) -> float:
    return sum(len(example) ** (1 - config.length_power) for example in examples)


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
    source: Activations | Adapting,
    config: TrainingConfig,
    rng: random.Random,
    state: Path | None = None,
) -> Iterator[float]:
    """Train in place, yielding each epoch's mean loss.

    Every few minutes all that changes is saved in the file `state`. The same call goes on from it.
    """
    live = source if isinstance(source, Adapting) else None
    adapters = live.weights if live else []
    rates = {
        weight: config.learning_rate * min(config.reach / max(weight.shape[1], 1), 1)
        for name, weight in head.named_parameters()
        if name in ("wide.weight", "narrow.weight")
    }
    groups = [([weight], rates.get(weight, config.learning_rate)) for weight in head.parameters()]
    groups += [(adapters, live.config.learning_rate)] if live else []
    optimiser = torch.optim.AdamW([{"params": p, "lr": lr} for p, lr in groups], fused=True)
    epochs = list(islice(data.epochs(config, rng), config.epochs))
    steps = [(epoch, start) for epoch in epochs for start in range(0, len(epoch), config.batch)]
    rising, falling = 0.1 * len(steps), 0.9 * len(steps)
    if live and live.config.cool_down:
        rising, falling = RISING_STEPS, live.config.cool_down * len(steps) / len(epochs)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rising, 1, (len(steps) - step) / falling)
    )
    parts = [head, torch.nn.ParameterList(adapters), optimiser, schedule]
    saved = Saved(state, parts, head.mean.device)
    total, done = saved.restore(), schedule.last_epoch
    loss = partial(token_losses, head, config=config)
    with live.working() if live else nullcontext():
        for epoch, start in progress("training", steps[done:], len(steps), done, hidden=not live):
            head.train()
            batch, weight = epoch[start : start + config.batch], _weight(epoch, config)
            scale = partial(_scaled, len(epoch), weight * config.batch)
            if isinstance(source, Adapting):
                total += source.backward(batch, head, loss, scale, schedule.last_epoch)
                torch.nn.utils.clip_grad_norm_(adapters, 1.0)
            else:
                for some in passes(batch):
                    scale(found := loss(some, source)).backward()
                    total += float(found.detach())
            if math.isnan(total):
                raise HalluspanError(NOT_A_NUMBER)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if start + config.batch >= len(epoch):
                yield total / weight
                total = 0.0
            saved.save_when_due(total)


def _scaled(examples: int, weight: float, loss: torch.Tensor) -> torch.Tensor:
    return loss * examples / weight
