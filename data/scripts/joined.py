"""Long answers with one wrong word, made by joining contrast cases of one language and split.

A word that is plainly wrong alone is easily missed between right sentences.
"""

import random
import re
from dataclasses import replace

from halluspan.data.records import GROUP_COLUMN, LANGUAGES, Record, Split
from halluspan.datasets.contrast import SLOT, Case, load_cases
from halluspan.files import digest

SOURCES = ("contrast", "brief", "swaps")
LONGEST_SLOT = 16
"""In characters: a word or two."""
_CITED = re.compile(r"(?i)passage \d|\[\d\]")
"""Numbered passages: once two such cases are joined, "passage 1" names either."""


def load(split: Split) -> list[Record]:
    cases = [case for name in SOURCES for case in load_cases(split, name) if case.slots]
    cases = [case for case in cases if not _CITED.search(case.context)]
    # A development split takes the groups that come first in this order. Neighbours are joined, so
    # that all but one long answer of a language fall on the same side of it as their parts.
    cases.sort(key=lambda case: digest("development", case.id))
    records = []
    for lang in LANGUAGES:
        waiting, rng = [case for case in cases if case.lang == lang], random.Random(lang)
        while len(waiting) >= (count := rng.randint(3, 6)):
            parts, waiting = waiting[:count], waiting[count:]
            if case := _joined(parts, rng):
                columns = {GROUP_COLUMN: parts[0].id, "parts": [part.id for part in parts]}
                records += [replace(r, extra=r.extra | columns) for r in case.renderings()]
    return records


def _joined(parts: list[Case], rng: random.Random) -> Case | None:
    short = [
        (part, int(slot[1]))
        for part in parts
        for slot in SLOT.finditer(part.answer)
        if slot[3] and max(len(slot[2]), len(slot[3])) <= LONGEST_SLOT
    ]
    if not short:
        return None
    chosen, number = rng.choice(short)
    settled = [_settled(part, number if part is chosen else None, rng) for part in parts]
    between = rng.choice(["" if chosen.lang == "zh" else " ", "\n", "\n\n"])
    answer = between.join(part.answer.strip() for part in settled)
    question = "\n".join(part.question for part in settled if part.question)
    context = "\n\n".join(part.context for part in rng.sample(settled, len(settled)))
    return Case(f"joined-{chosen.id}", chosen.lang, "joined", question, context, answer, ("long",))


def _settled(case: Case, left_open: int | None, rng: random.Random) -> Case:
    """The case with one side of each other slot written in, the same in answer and context."""
    sides = {number: rng.choice((2, 3)) for number in case.slots}

    def fill(slot: re.Match[str]) -> str:
        return slot[0] if int(slot[1]) == left_open else slot[sides[int(slot[1])]]

    return replace(case, context=SLOT.sub(fill, case.context), answer=SLOT.sub(fill, case.answer))


if __name__ == "__main__":
    from export import export

    export("joined", load)
