"""Windows for an entailment model: `question, evidence [SEP] a part of the answer`.

A part is a few whole sentences, and gets the evidence for those alone. Where the evidence says
nearly the same words, a little of it is enough; the less it does, the more the window takes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import regex

from halluspan.data.records import Record
from halluspan.features.activations import BEFORE_BATCH
from halluspan.features.config import FeatureConfig
from halluspan.features.passages import DIRECT, Passages
from halluspan.features.structure import is_title, prose
from halluspan.features.tokens import Tokens
from halluspan.features.windows import (
    NO_FEATURES,
    OVERLAP_PASSAGES,
    Example,
    Window,
    equal_parts,
    shortened,
)
from halluspan.text import INVISIBLE, WORD, Rewritten, ends_sentence, rewritten

LONGEST_TITLE = 20
"""Tokens of a heading or a table's header that a part repeats, for what it refers to."""
FOUND, FILLED = (0.4, 0.8), (0.92, 0.2)
"""The share of a claim's terms that is found, and how full the window must then be."""
SHORTEST_CUT = 24
"""A passage that does not fit is cut only if this many of its tokens do."""

_SOURCE = (
    r"(?i:docs?|documents?|sources?|passages?|ref|chunk|context|quelle|fuente|来源|文档)[ _:]{0,2}"
)
_NUMBERS = r"[1-9]\d{0,2}(?:(?:[,;，–-] ?| and | & )\d{1,3}){0,9}"
_NUMBERED = regex.compile(r"^[ \t]*+\**(\d{1,2})[.)]\**[ \t]+", regex.M)
_MARKUP = regex.compile(
    rf" ?(?:\[(?:\^|{_SOURCE}){_NUMBERS}\]|\({_SOURCE}{_NUMBERS}\)|【[\w:]+†[^】\n]{{0,60}}】)"
    rf"|{_NUMBERED.pattern}|(?<=\d)\*\*(?=\d)(*SKIP)(*FAIL)"
    rf"|(?= ?[\[【])(?<=(?P<lead>\w*+)[:=]?) ?[\[【](?P<numbers>{_NUMBERS})[\]】]"
    r"|^[ \t]*+(?:#{1,6}|[-*+•·]|>(?![ \t]*+[-−+~.\p{Sc}]{0,2}\d))[ \t]+"
    r"|^[ \t|:]*+--[ \t|:-]*+$\n?|^```\w*$|`|\*\*++|(?<![\w*])\*(?=\S)|(?<=\S)\*(?!\w)"
    rf"|{INVISIBLE.pattern}",
    regex.M,
)
_LABEL = regex.compile(rf"(?:^[^\w\n]{{0,4}}[\[【]|\b{_SOURCE})(\d{{1,3}})\b", regex.M)
_VALUE = regex.compile(r"\b(\p{L}++)[:=]? [\[(]?\d")
_VALUES = regex.compile(r"\b(\w++)[:=]? [\[(]?\d++(?:[,;] |[–-]| to )\d")
_LIST = regex.compile(r"(?<![.。\]])\[\d++[,;，]")


def without_markup(answer: str, context: str = "") -> Rewritten:
    """Citation marks and Markdown are no claims. A lone "3." may be a date, so it stays."""
    items = {int(number) for number in _NUMBERED.findall(answer)}
    cites = _citations(answer, context) if "[" in answer or "【" in answer else None

    def kept(mark: regex.Match[str]) -> str:
        lone = mark[1] and not {int(mark[1]) - 1, int(mark[1]) + 1} & items
        return mark[0] if lone or (cites and mark["numbers"] and not cites(mark)) else ""

    return rewritten(answer, _MARKUP, kept)


def _citations(answer: str, context: str) -> Callable[[regex.Match[str]], bool]:
    """Tells whether numbers in square brackets cite passages, or are values to be checked.

    They cite if they could number the context's passages, unless they are code or all that is
    said, or the context has values after the same word.
    """
    says_more = WORD.search(_MARKUP.sub("", answer))
    labels, blocks = set(map(int, _LABEL.findall(context))), context.count("\n\n") + 1
    one, several = (set(leads.findall(context.casefold())) for leads in (_VALUE, _VALUES))
    highest = 0 if _LIST.search(context) else min(max(blocks, 10), 20)

    def cites(mark: regex.Match[str]) -> bool:
        numbers, lead = list(map(int, regex.findall(r"\d+", mark["numbers"]))), mark["lead"]
        if not says_more or answer.count("`", 0, mark.start()) % 2:
            return False
        if highest and ends_sentence(answer[max(mark.start() - 80, 0) : mark.start()]):
            return True
        labelled = labels.issuperset(numbers)
        if len(numbers) == 1:
            return labelled or numbers[0] <= (blocks if lead.casefold() in one else 99)
        likely = numbers == sorted(set(numbers)) and numbers[-1] <= highest
        return (labelled or likely) and lead.casefold() not in several

    return cites


@dataclass
class _Part:
    title: list[int]
    ids: list[int]
    sentences: list[str]


class PartPrompter:
    """Turns records into examples for one tokenizer and config."""

    def __init__(self, tokens: Tokens, config: FeatureConfig) -> None:
        self.tokens, self.config = tokens, config
        self._separator = tokens.suffix or tokens.ids("\n\n")
        self._stop = tokens.ids("a;")[-1]
        self._room = config.window - len(tokens.prefix + self._separator + tokens.suffix)

    def __call__(self, record: Record) -> Example:
        question = shortened(self.tokens.ids(INVISIBLE.sub("", record.question)), self._room // 4)
        passages = Passages(record.context, whole=True)

        @cache
        def ids(number: int) -> list[int]:
            text = INVISIBLE.sub("", passages.texts[number])
            closed = ends_sentence(text) or text.endswith(":")
            return self.tokens.ids(f" {text}" if closed else f" {text}.")

        parts, offsets = self._parts(without_markup(record.answer, record.context))
        short = self.config.short_context
        is_short = short and len(record.context) <= 10 * short
        whole = {number: ids(number) for number in range(len(passages) if is_short else 0)}
        windows, sources, relevant = [], [], set()
        for part in parts:
            BEFORE_BATCH.get()()  # a long record takes seconds to lay out
            room = self._room - len(question) - len(part.title) - len(part.ids)
            fits = 0 < sum(map(len, whole.values())) <= min(short, room)
            claims = record.question, part.sentences
            chosen = whole if fits else _evidence(passages, ids, *claims, room)
            ranking = passages.ranking(record.question, " ".join(part.sentences))
            relevant.update([*chosen, *ranking[:OVERLAP_PASSAGES]])
            sources.append([number for number in sorted(chosen) for _ in chosen[number]])
            evidence = [token for number in sorted(chosen) for token in chosen[number]]
            windows.append(self._window(question, evidence, part))
        return Example(
            record, tuple(windows), offsets, NO_FEATURES, passages, tuple(sources), relevant
        )

    def _parts(self, plain: Rewritten) -> tuple[list[_Part], np.ndarray]:
        """The parts, and where in the answer each of their tokens stands."""
        most = int(self._room * self.config.answer_share)
        parts: list[_Part] = []
        offsets = []
        for sentence in prose(plain.text, 0, len(plain.text)):
            ids, places = self.tokens.encode(" " + plain.text[sentence.start : sentence.end])
            offsets += [plain.origin(*place) for place in places.clip((1, 2)) + sentence.start - 1]
            # Tokenizers drop a line break, which is all that ends an item of a list.
            if ids and sentence.text[-1:].isalnum() and plain.text.startswith("\n", sentence.end):
                ids.append(self._stop)
                offsets.append(plain.origin(sentence.end, sentence.end + 1))
            if parts and len(parts[-1].ids) + len(ids) <= most:
                parts[-1].ids += ids
                parts[-1].sentences.append(sentence.text)
                continue
            lead = sentence.lead.text if sentence.lead and is_title(sentence.lead) else ""
            title = self.tokens.ids(lead)
            title = title if len(title) <= min(LONGEST_TITLE, self._room // 8) else []
            for first, last in equal_parts(len(ids), self._room // 2):
                parts.append(_Part(title, ids[first:last], [sentence.text]))
        return parts, np.array(offsets, dtype=np.int64).reshape(-1, 2)

    def _window(self, question: list[int], evidence: list[int], part: _Part) -> Window:
        asked = self.tokens.prefix + question
        premise = asked + evidence
        before = premise + self._separator + part.title
        return Window(
            tuple(before + part.ids + self.tokens.suffix),
            evidence=(len(asked), len(premise)),
            question=(len(self.tokens.prefix), len(asked)),
            answer=(len(before), len(before) + len(part.ids)),
        )


def _evidence(
    passages: Passages, ids: Callable[[int], list[int]], question: str, claims: list[str], room: int
) -> dict[int, list[int]]:
    """The tokens of each chosen passage. The claims take turns, so that each gets its best."""
    chosen: dict[int, list[int]] = {}
    searches = [passages.covering(question, claim) for claim in claims]

    def left() -> int:
        return room - sum(map(len, chosen.values()))

    def take(number: int | None) -> None:
        if number is None or number in chosen:
            return
        if len(ids(number)) <= left() or left() > SHORTEST_CUT:
            chosen[number] = ids(number)[: left()]

    for turn in range(OVERLAP_PASSAGES):
        for search in list(searches):
            number, found = next(search, (None, 1))
            take(number)
            enough = turn + 1 >= DIRECT and 1 - left() / room >= np.interp(found, FOUND, FILLED)
            if number is None or enough:
                searches.remove(search)
        if turn == 0:  # a sentence keeps its subject
            for best in list(chosen):
                take(passages.leads[best])
    return chosen
