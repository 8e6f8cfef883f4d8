"""What to search for, and the planner that needs no LLM."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from halluspan.data.records import Record
from halluspan.text import WORD, sentence_spans, sentences, visible

_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|</?s>")
_BULLET = re.compile(r"^[-*+•#]+\s+")


class Plan(NamedTuple):
    claims: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()


class Usage(NamedTuple):
    """What the LLM's server counted. Replies from the cache add nothing."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


def plan_by_rules(record: Record) -> Plan:
    """The answer's sentences are the claims. The queries are the question and those claims."""
    claims = distinct(_BULLET.sub("", part) for part in sentences(sendable(record.answer, True)))
    return Plan(claims, distinct([sendable(record.question), *claims]))


def sendable(text: str, is_answer: bool = False) -> str:
    """The visible text without a chat model's end marks, or surrogates, which UTF-8 lacks."""
    return _SPECIAL_TOKEN.sub("\n", visible(text, is_answer).text).encode(errors="ignore").decode()


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    """The texts that hold a word, each on one line and only once."""
    return tuple(dict.fromkeys(" ".join(text.split()) for text in texts if WORD.search(text)))


def text_runs(text: str, length: int, units: Iterable[tuple[int, int]] = ()) -> list[str]:
    """`text` in runs of whole `units` or else sentences, each within `length` and with a word."""
    bounds: list[tuple[int, int]] = []
    for start, end in units or sentence_spans(text):
        joins = bounds and end - bounds[-1][0] <= length
        bounds.append((bounds.pop()[0] if joins else start, end))
    return [text[start:end] for start, end in bounds if WORD.search(text, start, end)]
