"""Training records again with the kinds of evidence that users bring."""

import random
from collections.abc import Sequence
from dataclasses import replace

from halluspan.data.records import Record
from halluspan.probe.config import Variant
from halluspan.text import sentences


def with_evidence(records: Sequence[Record], variant: Variant) -> list[Record]:
    """The same records, in order, with their evidence changed. No seed: runs share the result.

    - `english`: the record's `context_english` column, where it has one.
    - `unrelated`: the evidence of another question, in the same language if there is one.
    - `snippets`: half of its sentences, shuffled among unrelated ones, as search returns them.
    """
    donors: dict[str | None, list[Record]] = {}
    for record in records:
        if record.context:
            donors.setdefault(record.lang, []).append(record)
            donors.setdefault(None, []).append(record)

    def context(record: Record) -> str:
        if variant == "given":
            return record.context
        if variant == "none":
            return ""
        if variant == "english":
            return record.extra.get("context_english") or record.context
        rng = random.Random(f"{variant} {record.id}")
        pools = (donors[key] for key in (record.lang, None) if key in donors)
        drawn = (other for pool in pools for other in rng.choices(pool, k=8))
        unrelated = next((o.context for o in drawn if _differ(o, record)), "")
        if variant == "unrelated":
            return unrelated
        own = sentences(record.context)
        mixed = rng.sample(own, (len(own) + 1) // 2) + sentences(unrelated)[:3]
        return "\n".join(rng.sample(mixed, len(mixed)))

    return [replace(record, context=context(record)) for record in records]


def _differ(one: Record, other: Record) -> bool:
    same_question = bool(one.question) and one.question == other.question
    return not same_question and one.context != other.context
