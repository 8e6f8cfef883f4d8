"""Our own cases again, with two of their context's names or numbers trading places.

The answer is the one sentence that states either. Its wrong value stands in the evidence, so
string matching cannot find it.
"""

import random
from collections import Counter
from dataclasses import replace
from itertools import permutations

import regex

from halluspan.data.records import GROUP_COLUMN, Record, Split
from halluspan.datasets.contrast import Case, load_cases
from halluspan.text import sentences

SOURCES = ("brief", "contrast", "tables")
LONGEST_CONTEXT = 700
NEAREST = 14
"""Characters between the two. Nearer ones are often a list, whose order says nothing."""
_NUMBER = r"(?<![\d\p{Latin}:.,/–-]|(?i:passage) |\[)\d++(?:[.,]\d++)*+(?![\p{Latin}:/–\]-]| \d)"
_NAME = r"(?<=\p{Ll},? )\p{Lu}\p{Ll}{2,}+(?: \p{Lu}\p{Ll}{2,}+)*+(?![\w'’-])"
_THING = regex.compile(f"{_NUMBER}|{_NAME}")


def load(split: Split) -> list[Record]:
    records = []
    for source in (case for name in SOURCES for case in load_cases(split, name)):
        if case := _traded(source):
            group = {GROUP_COLUMN: source.id}
            records += [replace(one, extra=one.extra | group) for one in case.renderings()]
    return records


def _traded(source: Case) -> Case | None:
    right, rng = source.render((), (), "right"), random.Random(source.id)
    context = right.context
    things = [
        thing
        for thing in _THING.finditer(context)
        if all(
            context.count(word) == 1 and word not in source.question for word in thing[0].split()
        )
        and (source.lang != "de" or not thing[0].isalpha())  # any noun has a capital
    ]
    choices = [
        (one, other, sentence)
        for sentence in sentences(right.answer)
        for stated in [Counter(_THING.findall(sentence))]
        for one, other in permutations(things, 2)
        if stated[one[0]] == sentence.count(one[0]) == 1
        and other[0] not in sentence
        and _sort(one) == _sort(other)
        and max(one.start() - other.end(), other.start() - one.end()) >= NEAREST
    ]
    if not choices or len(context) > LONGEST_CONTEXT:
        return None
    one, other, sentence = rng.choice(choices)
    slots = {one: f"⟦1|{one[0]}|{other[0]}⟧", other: f"⟦1|{other[0]}|{one[0]}⟧"}
    for thing in sorted(slots, key=lambda found: -found.start()):
        context = context[: thing.start()] + slots[thing] + context[thing.end() :]
    answer, kind = sentence.replace(one[0], slots[one]), "row" if one[0][0].isdigit() else "swap"
    return Case(f"traded-{source.id}", source.lang, source.genre, "", context, answer, (kind,))


def _sort(thing: regex.Match[str]) -> str:
    """Only things of one sort can stand in each other's place."""
    if regex.fullmatch(r"1[5-9]\d\d|20\d\d", thing[0]):
        return "year"
    if thing[0][0].isdigit():
        return f"number of {len(thing[0]) // 3}"
    return "full name" if " " in thing[0] else f"after {thing.string[: thing.start()].split()[-1]}"


if __name__ == "__main__":
    from export import export

    export("traded", load)
