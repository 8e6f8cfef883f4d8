"""Heads: from the feature vectors of some answers to one logit per token."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from halluspan.backbone.device import cpu_floats, works
from halluspan.backbone.linear import PackedLinear
from halluspan.errors import HalluspanError, InputError
from halluspan.features.tokens import to_characters
from halluspan.features.windows import Example
from halluspan.files import in_package
from halluspan.probe.config import HeadConfig

PASS_TOKENS = 768
"""Padded answer tokens per pass, which bounds memory whatever a batch holds."""
PASS_VALUES = 2**27
"""The same for the widest features on a GPU: half a gigabyte in fp32."""
CACHED_VALUES = 2**19
NOT_A_NUMBER = "The head gives NaN: a feature is NaN or infinite, or training has diverged."


def passes(examples: Sequence[Example], tokens: int = PASS_TOKENS) -> Iterator[list[Example]]:
    """Examples of like length together."""
    waiting = sorted(examples, key=len, reverse=True)
    while waiting:
        count = max(tokens // len(waiting[0]), 1)
        yield waiting[:count]
        waiting = waiting[count:]


def feature_vectors(
    examples: Sequence[Example], activations: Iterable[torch.Tensor]
) -> torch.Tensor:
    """The tokens of all the examples, one row each: activations, then text features."""
    rows = torch.cat(list(activations))
    overlap = torch.from_numpy(np.concatenate([example.text_features for example in examples]))
    return torch.cat([rows, overlap.to(rows.device)], 1) if overlap.numel() else rows


class PerToken(nn.Linear):
    """The paper's second layer: each token is classified alone."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config.hidden, 1)

    def forward(self, hidden: torch.Tensor, lengths: list[int]) -> torch.Tensor:  # type: ignore[override]
        return super().forward(hidden)


class InSequence(nn.Module):
    """Each token is classified with its neighbours, and with the answer as a whole.

    Two one-way LSTMs over padded answers give what a bidirectional one over packed answers
    would, and only the padded form has a fused CPU kernel.
    """

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.ahead = nn.LSTM(config.hidden, config.hidden // 2, batch_first=True)
        self.back = nn.LSTM(config.hidden, config.hidden // 2, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.out = nn.Linear(3 * config.hidden + config.hidden // 2 * 2, 1)

    def forward(self, hidden: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        answers = hidden.split(lengths)
        ahead, _ = self.ahead(pad_sequence(list(answers), batch_first=True))
        back, _ = self.back(pad_sequence([answer.flip(0) for answer in answers], batch_first=True))
        rows = []
        for own, left, right, n in zip(answers, ahead, back, lengths, strict=True):
            # A maximum is several times a mean; unscaled, it would dominate the first steps.
            whole = torch.cat([own.mean(0), own.amax(0) / 4]).expand(n, -1)
            rows.append(torch.cat([own, left[:n], right[:n].flip(0), whole], dim=1))
        return self.out(self.dropout(torch.cat(rows)))


class LayerMix(PerToken):
    """The paper's head on a learnt, weighted mean of the blocks, in place of them all."""

    mixes_blocks = True


KINDS: dict[str, type[nn.Module]] = {
    "mlp": PerToken,
    "sequence": InSequence,
    "layer_mix": LayerMix,
}
"""Each is made from a HeadConfig. It gets the hidden units of the tokens of a few answers, with
each answer's length, and gives a logit per token."""
SHIPPED = {name: kind for name, kind in KINDS.items() if in_package(kind)}


class Head(nn.Module):
    """Standardise, a linear layer with a ReLU, then one of KINDS; for each member."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, config: HeadConfig, width: int, derived: int, blocks: int = 1) -> None:
        """The last `derived` of the `width` features are derived; the rest are from `blocks`."""
        super().__init__()
        if config.kind not in KINDS:
            raise InputError(f"head.kind: {config.kind} is none of {', '.join(KINDS)}.")
        self.config, self.split = config, width - derived
        self.blocks = blocks if getattr(KINDS[config.kind], "mixes_blocks", False) else 1
        if self.split % self.blocks:
            raise InputError(f"The head {config.kind} needs the same hooks from every block.")
        self.mix = nn.Parameter(torch.zeros(self.blocks, 1)) if self.blocks > 1 else None
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        units = config.hidden * config.members
        # One layer in two parts: thousands of activations need a lower learning rate than the
        # few dozen derived features, which they would otherwise drown.
        self.wide = nn.Linear(self.split // self.blocks, units)
        self.narrow = nn.Linear(derived, units, bias=False) if derived else None
        self.dropout = nn.Dropout(config.dropout)
        self.members = nn.ModuleList(KINDS[config.kind](config) for _ in range(config.members))

    def standardise(self, batches: Iterable[torch.Tensor]) -> None:
        count, total, squares = 0, torch.zeros_like(self.mean), torch.zeros_like(self.mean)
        for rows in batches:
            if not count:
                self.mean.copy_(rows.float().mean(0))  # summing around it keeps fp32 accurate
            centred = rows - self.mean
            count, total, squares = (
                count + len(rows),
                total + centred.sum(0),
                squares + (centred**2).sum(0),
            )
        self.mean += total / count
        deviation = (squares / count - (total / count) ** 2).clamp_min(0).sqrt()
        self.scale.copy_(torch.where(deviation > 1e-5, 1 / deviation, 0))

    def forward(self, rows: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        """Logits, one column per member."""
        rows = self._standardised(rows)
        weight = self.wide.weight
        if self.training:  # one mask per pass: one per token would cost more than the layer
            weight = weight * self.dropout(torch.ones_like(weight[:1]))
        wide = rows[:, : self.split]
        if self.mix is not None:  # scaled, or a few hundred small steps would hardly move it
            wide = (wide.unflatten(1, (self.blocks, -1)) * (10 * self.mix).softmax(0)).sum(1)
        frozen = not self.training and not torch.is_grad_enabled()
        if frozen and wide.is_cpu and works(PackedLinear, wide.dtype):
            hidden = PackedLinear(self.wide, wide.dtype)(wide.contiguous()).float()
        else:
            hidden = nn.functional.linear(wide, weight.to(wide.dtype)).float() + self.wide.bias
        if self.narrow is not None:
            hidden = hidden + self.narrow(rows[:, self.split :].float())
        parts = self.dropout(hidden.relu()).chunk(len(self.members), dim=1)
        logits = [member(part, lengths) for member, part in zip(self.members, parts, strict=True)]
        return torch.column_stack(logits)

    def _standardised(self, rows: torch.Tensor) -> torch.Tensor:
        """On a CPU, a few rows at a time stay in its cache, and training uses its fast floats."""
        dtype = cpu_floats() if rows.is_cpu and self.training else torch.float32
        parts = rows.split(max(CACHED_VALUES // rows.shape[1], 1) if rows.is_cpu else len(rows))
        copies = (part.to(torch.float32, copy=True) for part in parts)
        scaled = (part.sub_(self.mean).mul_(self.scale).clamp_(-6, 6).to(dtype) for part in copies)
        return next(scaled) if len(parts) == 1 else torch.cat(list(scaled))

    def predict(self, example: Example, activations: torch.Tensor) -> np.ndarray:
        """One probability per character of the answer."""
        return self.predict_all([example], [activations])[0]

    @torch.no_grad()
    def predict_all(
        self, examples: Sequence[Example], activations: Iterable[torch.Tensor]
    ) -> list[np.ndarray]:
        """A GPU takes many answers a pass. A CPU gains nothing by it, and so takes them one by
        one, which keeps an answer's last digits free of its neighbours."""
        device, own = self.mean.device, dict(zip(examples, activations, strict=True))
        tokens = dict.fromkeys(examples, np.zeros(0))
        most = 0 if device.type == "cpu" else min(4 * PASS_TOKENS, PASS_VALUES // len(self.mean))
        for some in passes(list(filter(len, own)), most):
            rows = feature_vectors(some, (own[example].to(device) for example in some))
            lengths = list(map(len, some))
            found = self.eval()(rows, lengths).sigmoid().mean(1).cpu()
            if found.isnan().any():  # it would pass for an answer with nothing to mark
                raise HalluspanError(NOT_A_NUMBER)
            tokens.update(zip(some, (part.numpy() for part in found.split(lengths)), strict=True))
        return [to_characters(tokens[e], e.offsets, len(e.record.answer)) for e in examples]
