"""The sentence of the evidence that a span is about.

A wrong year shares no word with the right one, but the backbone represents the two alike. So the
nearest sentence is the one with the token that most resembles the span.
"""

from bisect import bisect_left, bisect_right

import numpy as np
import torch

from halluspan.features.activations import source_of
from halluspan.features.matching import answer_cosines
from halluspan.features.windows import Example, Window


class Resemblance:
    """Watches one pass over some examples, at the last residual that is read."""

    def __init__(self, names: list[str]) -> None:
        self._hooks = [name for name in map(source_of, names) if "hook_resid" in name][-1:]
        self._cosines: dict[Window, np.ndarray] = {}

    def watch(self, name: str, window: Window, activation: torch.Tensor) -> None:
        if name in self._hooks and window.evidence[0] < window.evidence[1]:
            cosines = answer_cosines(activation, window)[:, slice(*window.evidence)]
            self._cosines[window] = cosines.cpu().numpy()

    def nearest(self, example: Example, start: int, end: int) -> str | None:
        """The sentence as the context has it. Words decide if no residual was read."""
        first = bisect_right(example.offsets[:, 1], start)
        last = bisect_left(example.offsets[:, 0], end)
        candidates = []
        for window, sentences in zip(example.windows, example.sentences, strict=True):
            size = window.answer[1] - window.answer[0]
            if first < size and last > max(first, 0) and window in self._cosines:
                votes = self._cosines[window][max(first, 0) : last].sum(0)
                candidates.append((votes.max(), sentences[votes.argmax()]))
            first, last = first - size, last - size
        if candidates:
            return example.passages.originals[max(candidates)[1]]
        return example.passages.nearest(example.record.question, example.record.answer[start:end])
