"""The passage of the evidence that a span is about.

A wrong year shares no word with the right one, but the backbone represents the two alike. So the
nearest passage is the one with the token that most resembles the span.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import torch

from halluspan.features.kinds import source_of
from halluspan.features.matching import Seen
from halluspan.features.windows import Example, Window


class Resemblance:
    """Watches one pass over some examples, at the last residual that is read.

    The cosines are those of `hook_match`, and stay on the device until a span needs them.
    """

    def __init__(self, names: list[str]) -> None:
        self._hooks = [name for name in map(source_of, names) if "hook_resid_post" in name][-1:]
        self._cosines: dict[Window, torch.Tensor] = {}

    def watch(self, name: str, seen: Seen) -> None:
        start, end = seen.window.evidence
        if name in self._hooks and start < end:
            self._cosines[seen.window] = seen.cosines[:, start:end]

    def nearest(self, example: Example, spans: Sequence[tuple[int, int]]) -> list[int | None]:
        """For each span, the number of a passage. Words decide if no residual was read."""
        edges = [0, *accumulate(w.answer[1] - w.answer[0] for w in example.windows)]
        found = []
        for start, end in spans:
            first = bisect_right(example.offsets[:, 1], start)
            last = bisect_left(example.offsets[:, 0], end)
            candidates = []
            for n in range(bisect_right(edges, first) - 1, bisect_left(edges, last)):
                if first < last and (cosines := self._cosines.get(example.windows[n])) is not None:
                    votes = cosines[max(first - edges[n], 0) : last - edges[n]].sum(0)
                    candidates.append((float(votes.max()), example.sentences[n][votes.argmax()]))
            text = example.record.answer[start:end]
            found.append(
                max(candidates)[1]
                if candidates
                else example.passages.closest(example.record.question, text)
            )
        return found
