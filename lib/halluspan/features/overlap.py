"""Word overlap between the answer, the evidence and the question.

A small encoder is poor at noticing that a name or number is simply absent from the evidence.
String matching is good at it, and costs next to nothing.
"""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from halluspan.data.records import Record
from halluspan.features.passages import Passages
from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example
from halluspan.text import WORD, fold, grams, sentence_spans, words

_PER_WORD = (
    "word", "number", "capitalised", "length", "repeated",
    "in_evidence", "grams_in_evidence", "short_grams_in_evidence",
    "left_pair_in_evidence", "right_pair_in_evidence",
    "in_question", "grams_in_question", "pair_in_question",
    "new_number", "new_name", "in_best_for_question", "in_best_for_sentence",
)  # fmt: skip
_PER_PLACE = ("sentence_overlap", "first_sentence", "position", "distance")
_PER_ANSWER = (
    "answer_overlap", "question_overlap", "has_evidence", "answer_length",
    "newest_number", "newest_name", "best_sentence_overlap",
)  # fmt: skip
OVERLAP_FEATURES = _PER_WORD + _PER_PLACE + _PER_ANSWER
LOCAL_FEATURES = (*_PER_WORD, "sentence_overlap", "question_overlap", "has_evidence")
"""Those that say nothing of the answer's length, or of a word's place in it."""


class Vocabulary:
    """The words, word pairs and character n-grams of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        sequences = [words(text) for text in texts]
        self.words = {word for sequence in sequences for word in sequence}
        self.pairs = {pair for sequence in sequences for pair in pairwise(sequence)}
        self._grams = {gram for word in self.words for size in (3, 4) for gram in grams(word, size)}

    def share(self, word: str, size: int = 4) -> float:
        """How much of the word is found, from 0 to 1."""
        parts = grams(word, size)
        return sum(part in self._grams for part in parts) / len(parts)


def local_features(example: Example) -> np.ndarray:
    return token_features(example)[:, list(map(OVERLAP_FEATURES.index, LOCAL_FEATURES))]


def token_features(example: Example) -> np.ndarray:
    found = overlap_features(example.record, example.passages, example.relevant)
    return to_tokens(found, example.offsets)


def overlap_features(record: Record, passages: Passages, relevant: set[int]) -> np.ndarray:
    """One row of OVERLAP_FEATURES per character of the answer."""

    def best_for(query: str) -> Vocabulary:
        scores = passages.scores(query)
        return Vocabulary([passages.texts[scores.argmax()]] if scores.any() else [])

    evidence = Vocabulary(passages.texts[number] for number in relevant)
    question, for_question = Vocabulary([record.question]), best_for(record.question)
    matches = list(WORD.finditer(record.answer))
    starts = [match.start() for match in matches]
    folded = ["", *(fold(match[0]) for match in matches), ""]
    found = [evidence.share(word) for word in folded[1:-1]]

    length = len(record.answer)
    per_word = np.zeros((length, len(_PER_WORD)), dtype=np.float32)
    per_place = np.zeros((length, len(_PER_PLACE)), dtype=np.float32)
    seen = set()
    spans = [*sentence_spans(record.answer), (length, length)]
    for sentence, ((start, end), (following, _)) in enumerate(pairwise(spans)):
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        for_sentence = best_for(record.answer[start:end])
        per_place[start:following, :2] = _mean(found[first:last]), sentence == 0
        for i in range(first, last):
            before, word, after = folded[i : i + 3]
            number, capitalised = word.isdecimal(), matches[i][0][0].isupper()
            new = 1 - max(found[i], question.share(word))
            per_word[slice(*matches[i].span())] = (
                1, number, capitalised, min(len(word), 12) / 12, word in seen,
                word in evidence.words, found[i], evidence.share(word, 3),
                (before, word) in evidence.pairs, (word, after) in evidence.pairs,
                word in question.words, question.share(word),
                (before, word) in question.pairs or (word, after) in question.pairs,
                new * number, new * capitalised,
                for_question.share(word), for_sentence.share(word),
            )  # fmt: skip
            seen.add(word)
    places = np.arange(length)
    per_place[:, 2], per_place[:, 3] = places / length, _log_length(places)
    asked = _mean([evidence.share(word) for word in words(record.question)])
    column = dict(zip(_PER_WORD, per_word.T, strict=True))
    per_answer = (
        _mean(found), asked, bool(relevant), _log_length(length),
        column["new_number"].max(), column["new_name"].max(),
        column["in_best_for_sentence"].sum() / max(column["word"].sum(), 1),
    )  # fmt: skip
    whole = np.tile(np.array(per_answer, np.float32), (length, 1))
    return np.hstack([per_word, per_place, whole])


def _mean(values: list[float]) -> float:
    return sum(values) / max(len(values), 1)


def _log_length(characters: np.ndarray | int) -> np.ndarray:
    """Capped, so that an answer longer than any in training looks like a long one."""
    return np.log1p(np.minimum(characters, 2000)) / 8
