"""The passage of the evidence that a span is about.

A wrong year shares no word with the right one, but the backbone represents the two alike. So the
nearest passage is the one with the token that most resembles the span. Where a detector averages
several backbones, their resemblances are added.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

import torch

from halluspan.data.records import SpanKind
from halluspan.features.kinds import source_of
from halluspan.features.matching import Seen
from halluspan.features.windows import Example, Window

Place = tuple[int, int]


def residuals(names: list[str]) -> list[str]:
    """The residual streams that these features are read from."""
    return [name for name in dict.fromkeys(map(source_of, names)) if "hook_resid_post" in name]


def span_rows(example: Example, start: int, end: int) -> Iterator[tuple[int, slice]]:
    """The windows that speak for a span of the answer, each with the rows of its tokens."""
    edges = example.edges
    first = bisect_right(example.offsets[:, 1], start)
    last = bisect_left(example.offsets[:, 0], end)
    for n in range(bisect_right(edges, first) - 1, bisect_left(edges, last)):
        if first < last:
            yield n, slice(max(first - edges[n], 0), last - edges[n])


class Resemblance:
    """Watches one pass over some examples, at the last residual that is read.

    The cosines are those of `hook_match`, and stay on the device until a span needs them.
    """

    def __init__(self, names: list[str]) -> None:
        self._hooks = residuals(names)[-1:]
        self._cosines: dict[Window, torch.Tensor] = {}
        self.partners: dict[Example, list[tuple[Example, Resemblance]]] = {}
        """For an example, the same record as each other backbone read it."""

    def keep(self, name: str, seen: Seen) -> None:
        start, end = seen.window.evidence
        if name in self._hooks and start < end:
            self._cosines[seen.window] = seen.cosines[:, start:end]

    def explain(
        self, example: Example, start: int, end: int
    ) -> tuple[SpanKind | None, Place | None]:
        """A span's kind, which resemblance cannot tell, and its evidence."""
        return None, self.place(example, start, end)

    def place(self, example: Example, start: int, end: int) -> Place | None:
        """Where in the context the evidence of a span is. Words decide if no residual was read."""
        votes: defaultdict[Place, float] = defaultdict(float)
        for read, watched in [(example, self), *self.partners.get(example, [])]:
            for place, vote in watched._votes(read, start, end).items():
                votes[place] += vote
        if votes:
            return max(votes, key=votes.__getitem__)
        number = example.passages.closest(example.record.question, example.record.answer[start:end])
        return None if number is None else example.passages.spans[number]

    def _votes(self, example: Example, start: int, end: int) -> dict[Place, float]:
        """How much each passage that was read resembles the span."""
        found: dict[Place, float] = {}
        for n, rows in span_rows(example, start, end):
            if (cosines := self._cosines.get(example.windows[n])) is not None:
                votes = cosines[rows].sum(0).tolist()
                for number, vote in zip(example.sentences[n], votes, strict=True):
                    place = example.passages.spans[number]
                    found[place] = max(found.get(place, vote), vote)
        return found
