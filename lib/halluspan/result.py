"""What a detector says about one answer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from halluspan.data.records import Labels, Record
from halluspan.highlight import Highlight


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    text: str
    probability: float
    """The mean over its characters."""
    evidence: str | None = None
    """The sentence of the context nearest to the span, whether it agrees or not."""


@dataclass(frozen=True, eq=False)
class Result:
    record: Record = field(repr=False)
    spans: list[Span]
    probabilities: np.ndarray = field(repr=False)
    """One per character of the answer, with no floor and no threshold."""
    labels: Labels = field(repr=False)
    """The spans, and the floored probabilities, as Mu-SHROOM labels."""

    @property
    def score(self) -> float:
        """How likely the answer is to hold a hallucination: its highest character probability."""
        return float(self.probabilities.max(initial=0))

    def as_json(self) -> dict[str, Any]:
        """A Mu-SHROOM submission line, with the answer's score and the spans in full."""
        return {
            "id": self.record.id,
            "lang": self.record.lang,
            **self.labels.as_json(),
            "score": round(self.score, 4),
            "spans": [vars(span) for span in self.spans],
        }

    def to_html(self) -> str:
        """The highlighted answer as a standalone page."""
        return self.__rich__().page()

    def _repr_html_(self) -> str:
        return self.__rich__().html()

    def __rich__(self) -> Highlight:
        """What `rich.print(result)` shows in a terminal."""
        return Highlight(self.record, self.spans, self.score)
