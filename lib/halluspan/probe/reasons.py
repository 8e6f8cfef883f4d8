"""Why a span is wrong: its kind, and the passage that says otherwise.

Both are read from the residuals that the head reads, and are trained with the adapters. The
pointer is one attention from the span to the evidence's tokens. It starts out as their resemblance.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import nn
from torch.nn.functional import softplus

from halluspan.data.records import Record, SpanKind
from halluspan.datasets.wrong_spans import wrong_spans
from halluspan.features.matching import Seen
from halluspan.features.nearest import Place, Resemblance, residuals, span_rows
from halluspan.features.windows import Example, Window

POINTER_WIDTH = 64
SHARPNESS = 4
"""What one block's cosine weighs before training."""


class Reasons(nn.Module):
    def __init__(self, blocks: int, width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(0.02 * torch.randn(blocks, width, POINTER_WIDTH))
        self.keys = nn.Parameter(self.queries.detach().clone())
        self.contradiction = nn.Parameter(torch.zeros(blocks, width))

    def forward(self, block: int, seen: Seen) -> torch.Tensor:
        """For each answer token: its logit of a contradiction, then a score per evidence token."""
        centred = (values := seen.values.float()) - values.mean(0)
        states = centred * (centred.square().mean(0) + 1e-6).rsqrt()
        own, evidence = states[slice(*seen.window.answer)], states[slice(*seen.window.evidence)]
        learnt = own @ self.queries[block] @ self.keys[block].T / POINTER_WIDTH**0.5
        scores = (learnt + own * SHARPNESS / own.shape[1]) @ evidence.T
        return torch.column_stack([own @ self.contradiction[block], scores])


def can_teach(records: Iterator[Record]) -> bool:
    """With one kind or none among its labels, a detector could only guess."""
    kinds = {span.kind for record in records for span in wrong_spans(record)}
    return {"contradicted", "unsupported"} <= kinds


class Explanation(Resemblance):
    """Watches one pass over some examples, as `Resemblance` does for a detector without reasons."""

    def __init__(self, names: list[str], reasons: Reasons) -> None:
        super().__init__(names)
        self._hooks, self._reasons = residuals(names), reasons
        self._read: defaultdict[Window, dict[str, torch.Tensor]] = defaultdict(dict)

    def keep(self, name: str, seen: Seen) -> None:
        if name in self._hooks:
            self._read[seen.window][name] = self._reasons(self._hooks.index(name), seen)

    def explain(
        self, example: Example, start: int, end: int
    ) -> tuple[SpanKind | None, Place | None]:
        if not (judged := self._judge(example, start, end)):
            return None, None
        place = self.place(example, start, end) if judged[0] > 0 else None
        return "contradicted" if place else "unsupported", place

    def place(self, example: Example, start: int, end: int) -> Place | None:
        judged = self._judge(example, start, end)
        if judged and judged[1].any():
            return example.passages.spans[int(judged[1].argmax())]
        return None

    def loss(self, examples: Sequence[Example]) -> torch.Tensor | float:
        """The cross-entropy of each labelled span's kind, and of its passage if that was read."""
        losses = []
        for example in examples:
            for span in wrong_spans(example.record):
                if not span.kind or not (judged := self._judge(example, span.start, span.end)):
                    continue
                contradiction, chances = judged
                losses.append(softplus(contradiction * (1 if span.kind == "unsupported" else -1)))
                right = [
                    n for n, place in enumerate(example.passages.spans) if span.rests_on(place)
                ]
                if (chance := chances[right].sum()) > 0:
                    losses.append(-(chance + 1e-6).log())
        return sum(losses)

    def _judge(
        self, example: Example, start: int, end: int
    ) -> tuple[torch.Tensor, torch.Tensor] | None:
        """A span's logit of a contradiction, and each passage's chance of being its evidence."""
        logits, chances = [], self._reasons.keys.new_zeros(len(example.passages))
        for number, rows in span_rows(example, start, end):
            read = torch.stack([one[rows] for one in self._read[example.windows[number]].values()])
            logits.append(read[..., 0].sum(0))
            passages = torch.tensor(example.sentences[number], dtype=torch.long, device=read.device)
            attention = read[..., 1:].sum(0).mean(0).softmax(0)
            chances = chances.index_add(0, passages, attention * len(logits[-1]))
        if not logits:
            return None
        tokens = torch.cat(logits)
        return tokens.mean(), chances / len(tokens)
