"""Read `hard_labels` and `soft_labels`, and check them against their text."""

import re
from contextlib import suppress
from typing import Any

from halluspan.data.records import Labels, SoftSpan
from halluspan.errors import InputError, shown
from halluspan.io.values import LONGEST, by_row, literal

NO_LABELS = "it has neither hard_labels nor soft_labels. Write [] for an answer without spans"
_SOFT = ("start", "end", "prob")
_FORMS = {2: "[[start, end]]", 3: '[{"start": 0, "end": 4, "prob": 0.5}]'}


def parse_labels(values: dict[str, Any], length: int | None) -> Labels | None:
    """None if neither kind is given; a missing kind follows from the other, as when scoring."""
    hard, soft = _spans("hard_labels", values, _SOFT[:2]), _spans("soft_labels", values, _SOFT)
    for start, end, *_ in [*(hard or ()), *(soft or ())]:
        if start > end:
            raise InputError(f"the label {shown([start, end])} ends before it starts")
        if start < 0 or end > (LONGEST["answer"] if length is None else length):
            size = "" if length is None else f", which has {length} characters"
            raise InputError(f"the label {shown([start, end])} is outside the answer{size}")
    if soft is None:
        return None if hard is None else Labels.from_hard(hard)
    spans = tuple(SoftSpan(*span) for span in soft)
    return Labels.from_soft(spans) if hard is None else Labels(tuple(hard), spans)


def _spans(
    column: str, values: dict[str, Any], keys: tuple[str, ...]
) -> list[tuple[Any, ...]] | None:
    if isinstance(value := values.get(column), str):
        with suppress(InputError):
            value = literal(value)
    if (value := by_row(value)) is None or not str(value).strip():
        return None
    wrong = f"{column} must look like {_FORMS[len(keys)]}"
    if not isinstance(value, list):
        raise InputError(f"{wrong}, not {shown(value)}")
    spans = []
    for span in value:
        parts = [span.get(key) for key in keys] if isinstance(span, dict) else span
        numbers = list(map(_number, parts)) if isinstance(parts, list) else []
        if len(numbers) != len(keys) or None in numbers:
            raise InputError(f"{wrong}, but holds {shown(span)}")
        start, end, *prob = numbers
        if start != int(start) or end != int(end):
            raise InputError(f"{column}: the offsets of {shown(span)} are not whole numbers")
        if prob and not 0 <= prob[0] <= 1:
            raise InputError(f"{column}: the prob of {shown(span)} is not between 0 and 1")
        spans.append((int(start), int(end), *map(float, prob)))
    return spans


def _number(value: object) -> Any:
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value):
        return float(value)
    return value if type(value) in (int, float) else None
