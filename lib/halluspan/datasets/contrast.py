"""Contrast cases: answers whose every wording is right with one evidence and wrong with another.

A head learns a dataset's style before it learns to read, and style cannot solve these. Context
and answer hold slots, `⟦n|A|B⟧`. With the same side in both, the answer is right; with different
sides, exactly the answer's slot is wrong. docs/data.md says how to write one.
"""

import json
import random
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from halluspan.data.records import GROUP_COLUMN, Labels, Record, Split
from halluspan.datasets.sample import BUNDLED
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.text import sentence_spans, words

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
    deciding: str = ""
    """The slot of the context that says otherwise, where the answer's words do not show which."""

    @property
    def slots(self) -> list[int]:
        return sorted(int(slot[1]) for slot in SLOT.finditer(self.answer))

    def render(self, in_context: Collection[int], in_answer: Collection[int], name: str) -> Record:
        """The record with side B in the slots that are named, and side A in the others."""
        context = _filled(self.context, in_context)
        wrong, kinds, named = [], set(), dict(zip(self.slots, self.kinds, strict=False))
        for slot in SLOT.finditer(self.answer):
            start, end = _place(slot, in_answer)
            if start < end and ((number := int(slot[1])) in in_context) != (number in in_answer):
                wrong.append({"start": start, "end": end} | self._reason(slot, in_context, context))
                kinds.add(named.get(number, "unnamed" if slot[3] else "added"))
        extra = {GROUP_COLUMN: self.id, "genre": self.genre, "kind": "+".join(sorted(kinds))}
        labels = Labels.from_hard((span["start"], span["end"]) for span in wrong)
        texts = _filled(self.answer, in_answer), self.question, context
        return Record(*texts, f"{self.id}-{name}", self.lang, labels, extra | {WRONG_SPANS: wrong})

    def _reason(self, slot: re.Match[str], sides: Collection[int], context: str) -> dict[str, Any]:
        """Of the slot's places in the context, the first with its sides the same way round says
        otherwise. In the others they have traded places."""
        a, b = set(words(slot[2])), set(words(slot[3]))

        def agreement(other: re.Match[str]) -> tuple[bool, int]:
            first, second = set(words(other[2])), set(words(other[3]))
            shared = len(a & first) + len(b & second) - len(a & second) - len(b & first)
            return other[0] == self.deciding, shared

        places = (other for other in SLOT.finditer(self.context) if other[1] == slot[1])
        start, end = _place(max(places, key=agreement), sides)
        if context[start:end] in ("", "null"):
            return {"kind": "unsupported"}
        around = [span for span in sentence_spans(context) if span[0] < end and start < span[1]]
        evidence = [around[0][0], around[-1][1]]
        return {"kind": "contradicted", "evidence": evidence, "fact": [start, end]}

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


def _filled(text: str, sides: Collection[int]) -> str:
    return SLOT.sub(lambda slot: slot[3 if int(slot[1]) in sides else 2], text)


def _place(slot: re.Match[str], sides: Collection[int]) -> tuple[int, int]:
    """Where a slot stands once its text is filled, without its outer white space."""
    before, text = _filled(slot.string[: slot.start()], sides), _filled(slot[0], sides)
    start = len(before) + len(text) - len(text.lstrip())
    return start, start + len(text.strip())


def load_cases(split: Split, name: str = "contrast") -> list[Case]:
    cases = []
    for path in sorted((BUNDLED / name).glob("*.jsonl")):
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if (number % HELD_OUT_EVERY == 0) == (split == "test"):
                cases.append(Case(f"{name}-{path.stem}-{number}", **json.loads(line)))
    return cases


def load_contrast(split: Split, name: str = "contrast") -> list[Record]:
    cases = load_cases(split, name)
    return [record for case in cases for record in case.renderings(every_slot=split == "train")]
