"""Rank the sentences of a context, so that a small window holds the ones that matter."""

import logging

import bm25s
import numpy as np
import regex

from halluspan.text import WORD, sentence_spans, terms

logging.getLogger("bm25s").setLevel(logging.WARNING)

# Citation marks, Markdown and addresses cost tokens, and their digits would pass for facts.
_CLUTTER = regex.compile(r"\[\d{1,3}\]|\*\*|^#+ |https?://\S+")


def uncluttered(sentence: str) -> str:
    return _CLUTTER.sub("", sentence).strip()


class Passages:
    """The distinct sentences of one context, indexed with BM25."""

    def __init__(self, context: str) -> None:
        originals: dict[str, str] = {}
        for start, end in sentence_spans(context):
            text = uncluttered(context[start:end])
            if WORD.search(text):
                originals.setdefault(text, context[start:end])
        self.texts = list(originals)
        """What the model reads."""
        self.originals = list(originals.values())
        """The same sentences as the context has them."""
        self._index = bm25s.BM25()
        if self.texts:
            self._index.index([terms(text) for text in self.texts], show_progress=False)

    def __len__(self) -> int:
        return len(self.texts)

    def scores(self, query: str) -> np.ndarray:
        """Each sentence's relevance to the query, from 0 to 1 for the best."""
        wanted = list(dict.fromkeys(terms(query))) if self.texts else []
        if not wanted or not (known := self._index.get_tokens_ids(wanted)):
            return np.zeros(len(self))
        found = self._index.get_scores(known)
        return found / max(float(found.max()), 1e-9)

    def ranking(self, question: str, answer_part: str) -> list[int]:
        """Sentence numbers, best first. Question and answer count alike, whatever their length."""
        relevance = self.scores(question) + self.scores(answer_part)
        return np.argsort(-relevance, kind="stable").tolist()

    def nearest(self, question: str, answer_part: str) -> str | None:
        """The sentence closest to a part of the answer, if any shares a term with it."""
        relevance = self.scores(answer_part) + 0.5 * self.scores(question)
        return self.originals[int(relevance.argmax())] if relevance.any() else None
