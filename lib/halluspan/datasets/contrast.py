"""Contrast cases: answers whose every wording is right with one evidence and wrong with another.

A head learns a dataset's style before it learns to read, and style cannot solve these. Context
and answer hold slots, `⟦n|A|B⟧`. With the same side in both, the answer is right; with different
sides, exactly the answer's slot is wrong. docs/data.md says how to write one.
All are model-written and model-labelled.
"""

import json
import random
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from halluspan.data.records import GROUP_COLUMN, Labels, Record, Split
from halluspan.datasets.sample import BUNDLED

HELD_OUT_EVERY = 5
"""Every fifth line of a file is never trained on, so new cases go at its end."""
SLOT = re.compile(r"⟦(\d+)\|([^|⟦⟧]*)\|([^|⟦⟧]*)⟧")


@dataclass(frozen=True)
class Case:
    id: str
    lang: str
    genre: str
    question: str
    context: str
    answer: str
    kinds: tuple[str, ...] = ()
    """What kind of error each slot makes, in the order of their numbers; not all cases say."""

    @property
    def slots(self) -> list[int]:
        return sorted(int(slot[1]) for slot in SLOT.finditer(self.answer))

    def render(self, in_context: Collection[int], in_answer: Collection[int], name: str) -> Record:
        """The record with side B in the slots that are named, and side A in the others."""
        context = SLOT.sub(lambda slot: slot[3 if int(slot[1]) in in_context else 2], self.context)
        answer, spans, kinds, done = "", [], [], 0
        for slot in SLOT.finditer(self.answer):
            number = int(slot[1])
            answer += self.answer[done : slot.start()]
            text, done = slot[3 if number in in_answer else 2], slot.end()
            if text.strip() and (number in in_context) != (number in in_answer):
                start = len(answer) + len(text) - len(text.lstrip())
                spans.append((start, start + len(text.strip())))
                named = dict(zip(self.slots, self.kinds, strict=False))
                kinds.append(named.get(number, "unnamed" if slot[3] else "added"))
            answer += text
        answer += self.answer[done:]
        extra = {GROUP_COLUMN: self.id, "genre": self.genre, "kind": "+".join(sorted(set(kinds)))}
        labels = Labels.from_hard(spans)
        return Record(answer, self.question, context, f"{self.id}-{name}", self.lang, labels, extra)

    def renderings(self, every_slot: bool = False) -> Iterator[Record]:
        """Two answers that differ in one or two slots, each with both contexts.

        `every_slot` goes on with further fours until each slot has had its turn.
        """
        rng = random.Random(self.id)
        waiting = rng.sample(self.slots, len(self.slots))
        if not waiting:
            yield self.render((), (), "0aa")
        optional = {int(slot[1]) for slot in SLOT.finditer(self.answer) if not slot[3]}
        turn = 0
        while waiting and (every_slot or not turn):
            count = rng.choice((1, 1, 2)) if len(waiting) < 3 else rng.choice((1, 2, 2))
            flipped, waiting = set(waiting[:count]), waiting[count:]
            base = {n for n in self.slots if rng.random() < (0.25 if n in optional else 0.5)}
            sides = {"a": base - (flipped & optional)}
            sides["b"] = sides["a"] ^ flipped
            # An answer that only leaves a claim out is right with both contexts: no contrast.
            for answer in "a" if every_slot and flipped <= optional else "ab":
                for context in "ab":
                    yield self.render(sides[context], sides[answer], f"{turn}{context}{answer}")
            turn += 1


def load_cases(split: Split, name: str = "contrast") -> list[Case]:
    """`brief` has cases of a few sentences, which teach as much for a quarter of the tokens."""
    cases = []
    for path in sorted((BUNDLED / name).glob("*.jsonl")):
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if (number % HELD_OUT_EVERY == 0) == (split == "test"):
                cases.append(Case(f"{name}-{path.stem}-{number}", **json.loads(line)))
    return cases


def load_contrast(split: Split, name: str = "contrast") -> list[Record]:
    cases = load_cases(split, name)
    return [record for case in cases for record in case.renderings(every_slot=split == "train")]
