"""The column in which a labelled record may say why each of its spans is wrong."""

from pydantic import NonNegativeInt

from halluspan.data.records import Record, SpanKind
from halluspan.errors import InputError
from halluspan.io.values import parsed
from halluspan.settings import Settings

WRONG_SPANS = "wrong_spans"


class WrongSpan(Settings):
    start: NonNegativeInt
    end: NonNegativeInt
    kind: SpanKind | None = None
    evidence: tuple[int, int] | None = None
    """The offsets in the context of the sentence that says otherwise."""
    fact: tuple[int, int] | None = None
    """Those of its deciding words."""

    def rests_on(self, place: tuple[int, int]) -> bool:
        """Whether this part of the context holds any of the deciding words."""
        start, end = self.fact or self.evidence or (0, 0)
        return place[0] < end and start < place[1]


def wrong_spans(record: Record) -> list[WrongSpan]:
    spans = parsed(record.extra.get(WRONG_SPANS)) or []
    source = f"The record with id {record.id!r}, {WRONG_SPANS}"
    if not isinstance(spans, list):
        raise InputError(f"{source}: expected a list of objects with start, end and kind.")
    return [WrongSpan.parse(span, source) for span in spans]
