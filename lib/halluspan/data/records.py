"""The record that every step passes on, and its labels as spans or per-character values."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

LANGUAGES = tuple("ar ca cs de en es eu fa fi fr hi it sv zh".split())  # noqa: SIM905
NO_LANGUAGE = "und"
GROUP_COLUMN = "fold_group"
"""Records that agree in this column stay in one fold. Without it, their question decides."""
SOURCES_COLUMN = "evidence_sources"
"""The file or address of each block of a context that was retrieved."""

Split = Literal["train", "test"]
SpanKind = Literal["contradicted", "unsupported"]


class SoftSpan(NamedTuple):
    start: int
    end: int
    prob: float


@dataclass(frozen=True)
class Span:
    """A stretch of an answer that a detector marks."""

    start: int
    """The offset of its first character in the answer, in code points."""
    end: int
    """The offset after its last character."""
    text: str
    """Those characters of the answer."""
    probability: float
    """The mean over its characters."""
    evidence: str | None = None
    """The sentence or row of the context that contradicts the span. An unsupported span has none.
    Where `kind` is None, it is the nearest one, whether that agrees or not."""
    evidence_start: int | None = None
    """Where that starts in the record's context."""
    evidence_end: int | None = None
    """Where it ends."""
    kind: SpanKind | None = None
    """None from a detector that cannot tell."""
    source: str | None = None
    """The file or address of the evidence, if halluspan retrieved it."""


@dataclass(frozen=True)
class Labels:
    """Gold or predicted spans. Offsets count code points of the answer, end excluded."""

    hard: tuple[tuple[int, int], ...] = ()
    soft: tuple[SoftSpan, ...] = ()

    @classmethod
    def from_hard(cls, spans: Iterable[tuple[int, int]]) -> "Labels":
        hard = tuple((start, end) for start, end in spans)
        return cls(hard, tuple(SoftSpan(start, end, 1.0) for start, end in hard))

    @classmethod
    def from_soft(cls, spans: Iterable[SoftSpan]) -> "Labels":
        soft = tuple(spans)
        likely = cls(hard=tuple((s.start, s.end) for s in soft if s.prob > 0.5))
        return cls(true_runs(likely.mask(max((s.end for s in soft), default=0))), soft)

    @classmethod
    def from_arrays(cls, mask: np.ndarray, probabilities: np.ndarray) -> "Labels":
        edges = np.flatnonzero(np.diff(probabilities, prepend=-1, append=-1)).tolist()
        soft = (
            SoftSpan(start, end, float(probabilities[start]))
            for start, end in zip(edges, edges[1:], strict=False)  # noqa: RUF007
            if probabilities[start] > 0
        )
        return cls(true_runs(mask), tuple(soft))

    def mask(self, length: int) -> np.ndarray:
        marked = np.zeros(length, dtype=bool)
        for start, end in self.hard:
            marked[start:end] = True
        return marked

    def probabilities(self, length: int) -> np.ndarray:
        """One value per character; a later span overwrites an earlier one."""
        values = np.zeros(length)
        for start, end, prob in self.soft:
            values[start:end] = prob
        return values

    def as_json(self) -> dict[str, Any]:
        return {
            "hard_labels": [list(span) for span in self.hard],
            "soft_labels": [span._asdict() for span in self.soft],
        }


@dataclass(frozen=True)
class Record:
    """One answer to check. The answer is never stripped or normalised: labels index it."""

    answer: str
    question: str = ""
    context: str = ""
    id: str | int = ""
    lang: str = NO_LANGUAGE
    labels: Labels | None = None
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """The source's other columns. No model reads them."""

    @property
    def gold(self) -> Labels:
        if self.labels is None:
            raise ValueError(f"record {self.id!r} has no labels")
        return self.labels


def true_runs(mask: np.ndarray) -> tuple[tuple[int, int], ...]:
    """The (start, end) of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))
