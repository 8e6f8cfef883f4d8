"""Right answers, and their twins with one fact changed, for training.

Nearly every answer of the benchmark holds a hallucination, so a model that sees nothing else
expects one. Both sources here come with long evidence as well as short, or the length of the
evidence would give the label away.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

import regex

from halluspan.data.records import Labels, Record
from halluspan.datasets.sample import load_pairs
from halluspan.features.passages import uncluttered
from halluspan.text import sentences

_NUMBER = regex.compile(r"\d+")
_NAME = regex.compile(r"(?<=\p{Ll}{2},? )\p{Lu}\p{Ll}{2,}(?: \p{Lu}\p{Ll}{2,})*")


def training_pairs(records: Sequence[Record]) -> list[Record]:
    """The bundled pairs, and pairs made from every third record's evidence; right one first."""
    evidenced = [record for record in records if record.context]
    written = load_pairs("training")
    pairs = []
    for number, twins in enumerate(zip(written[::2], written[1::2], strict=True)):
        context = twins[0].context
        if number % 3 == 0 and evidenced:
            rng = random.Random(number)
            donors = [r for r in evidenced if r.lang == twins[0].lang] or evidenced
            lines = sentences(rng.choice(donors).context)[:8]
            lines.insert(rng.randint(0, len(lines)), context)
            context = "\n".join(lines)
        pairs += [replace(twin, context=context) for twin in twins]
    for record in evidenced[::3]:
        pairs += _from_evidence(record, evidenced)
    return pairs


def _from_evidence(record: Record, others: Sequence[Record]) -> list[Record]:
    """The evidence's opening as a right answer, and the same with a number or name swapped."""
    rng = random.Random(str(record.id))
    right = " ".join(map(uncluttered, sentences(record.context)[: rng.randint(1, 2)]))
    facts = [*_NUMBER.finditer(right), *_NAME.finditer(right)]
    facts = [fact for fact in facts if fact[0] not in record.question]
    if not facts:
        return []
    fact = rng.choice(facts)
    if fact[0].isdecimal():
        zero = ord(fact[0][-1]) - int(fact[0][-1])  # keeps the script of the digits
        swapped = fact[0][:-1] + chr(zero + (int(fact[0][-1]) + rng.randint(1, 9)) % 10)
    else:
        donors = rng.choices([other for other in others if other.lang == record.lang], k=5)
        names = [name for other in donors for name in _NAME.findall(other.context)]
        if not (names := [name for name in names if name not in record.context]):
            return []
        swapped = rng.choice(names)
    wrong = right[: fact.start()] + swapped + right[fact.end() :]
    changed = Labels.from_hard([(fact.start(), fact.start() + len(swapped))])
    return [
        replace(record, id=f"{record.id}-right", answer=right, labels=Labels()),
        replace(record, id=f"{record.id}-wrong", answer=wrong, labels=changed),
    ]
