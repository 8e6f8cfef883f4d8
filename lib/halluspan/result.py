"""What a detector says about one answer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from halluspan.data.records import SOURCES_COLUMN, Labels, Record, Span
from halluspan.files import DETECTORS, detector_folder, read_json
from halluspan.highlight import Highlight
from halluspan.io.values import parsed
from halluspan.page import single_page
from halluspan.text import PLACEHOLDER


def has_evidence(record: Record) -> bool:
    return not PLACEHOLDER.fullmatch(record.context)


def needs_evidence(saved: object) -> bool:
    """Whether a detector or a partner of it compares answers with their evidence, and so flags
    most right ones that have none. `saved` is its detector.json, so that torch is not needed."""
    match saved:
        case {"config": {"guess": True}}:
            return False
        case {"config": {"features": {"prompt": "entailment"}}}:
            return True
        case {"config": {"partners": [*names]}}:
            folders = (detector_folder(DETECTORS.get(name, name)) for name in names)
            return any(needs_evidence(read_json(folder / "detector.json")) for folder in folders)
    return False


def source_at(record: Record, place: int) -> str | None:
    """Where this character of the context came from, if the sources still fit its blocks."""
    sources, context = parsed(record.extra.get(SOURCES_COLUMN)), record.context
    if not isinstance(sources, list) or len(sources) != context.count("\n\n") + 1:
        return None
    return str(sources[context.count("\n\n", 0, place)] or "") or None


@dataclass(frozen=True, eq=False)
class Result:
    record: Record = field(repr=False)
    spans: list[Span]
    probabilities: np.ndarray = field(repr=False)
    """One per character of the answer, with no floor and no threshold."""
    labels: Labels = field(repr=False)
    """The spans, and the floored probabilities, as Mu-SHROOM labels."""
    score: float = field(repr=False)
    """The chance that the answer holds an error. A detector that was not fitted for that, such
    as `xlmr`, gives its highest character probability."""

    @property
    def flagged(self) -> bool:
        return bool(self.spans)

    @property
    def guessing(self) -> bool:
        """There was no evidence, so the detector could only mark what looks invented."""
        return not has_evidence(self.record)

    def as_json(self) -> dict[str, Any]:
        """A Mu-SHROOM submission line, with the answer's score and the spans in full."""
        return {
            "id": self.record.id,
            "lang": self.record.lang,
            **self.labels.as_json(),
            "score": round(self.score, 4),
            "flagged": self.flagged,
            "guessing": self.guessing,
            "spans": [vars(span) for span in self.spans],
        }

    def to_html(self) -> str:
        """The highlighted answer as a standalone page."""
        return single_page(self.__rich__())

    def _repr_html_(self) -> str:
        return self.__rich__().html()

    def __rich__(self) -> Highlight:
        """What `rich.print(result)` shows in a terminal."""
        return Highlight(self.record, self.spans, self.score, guessing=self.guessing)
