"""Rank the passages of a context, so that a small window holds the ones that matter."""

import logging
from collections.abc import Iterable, Iterator

import bm25s
import numpy as np
import regex

from halluspan.features.structure import Passage, whole_passages
from halluspan.text import WORD, sentence_spans, terms

logging.getLogger("bm25s").setLevel(logging.WARNING)

DIRECT = 2
"""The passages that every claim gets: the second may be the one that contradicts it."""
_CLUTTER = regex.compile(r"\[\d{1,3}\]|\*\*|^#+ |https?://\S+")


def uncluttered(sentence: str) -> str:
    return _CLUTTER.sub("", sentence).strip()


class Passages:
    """The distinct passages of one context, indexed with BM25.

    `whole` keeps its structure and every sign. Otherwise they are its sentences without citation
    marks, Markdown and addresses, which is what `xlmr` and the paper's recipe were trained on.
    """

    def __init__(self, context: str, whole: bool = False) -> None:
        found: Iterable[Passage] = (
            whole_passages(context)
            if whole
            else (Passage(uncluttered(context[a:b]), a, b) for a, b in sentence_spans(context))
        )
        distinct: dict[tuple[str, str], Passage] = {}
        for passage in found:
            # "price: 3" under two headings is two facts.
            lead = passage.lead.text if passage.lead and len(passage.text) < 40 else ""
            if WORD.search(passage.text):
                distinct.setdefault((passage.text, lead), passage)
        self.texts = [passage.text for passage in distinct.values()]
        """What the model reads."""
        self.spans = [(passage.start, passage.end) for passage in distinct.values()]
        self.originals = [context[start:end] for start, end in self.spans]
        """The same passages as the context has them."""
        numbers = {span: number for number, span in enumerate(self.spans)}
        leads = (passage.lead for passage in distinct.values())
        self.leads = [numbers.get((lead.start, lead.end)) if lead else None for lead in leads]
        self._about = np.array([n if i is None else i for n, i in enumerate(self.leads)], int)
        self._terms = [terms(text) for text in self.texts]
        self._questions: dict[str, np.ndarray] = {}
        self._index = bm25s.BM25()
        if self.texts:
            self._index.index(self._terms, show_progress=False)

    def __len__(self) -> int:
        return len(self.texts)

    def scores(self, query: str) -> np.ndarray:
        """Each passage's relevance to the query, from 0 to 1 for the best."""
        found = self._bm25(list(dict.fromkeys(terms(query))))
        return found / max(float(found.max(initial=0)), 1e-9)

    def ranking(self, question: str, answer_part: str) -> list[int]:
        """Passage numbers, best first. Question and answer count alike, whatever their length."""
        relevance = self._asked(question) + self.scores(answer_part)
        return np.argsort(-relevance, kind="stable").tolist()

    def covering(self, question: str, claim: str) -> Iterator[tuple[int, float]]:
        """Passages for one claim, each with the share of the claim's terms found so far.

        Each is the best for what those before it left open. After the DIRECT matches, some of the
        relevance of a passage's lead and neighbours counts too: "It opened in 1937" shares few
        words with a question about the bridge. The weights are those with the best recall on the
        training contrast cases.
        """
        wanted = left = list(dict.fromkeys(terms(claim)))
        whole = self._bm25(wanted)
        top = max(float(whole.max(initial=0)), 1e-9)
        own = 0.7 * whole / top + 0.3 * self._asked(question)
        padded = np.pad(own, 1)
        around = 0.25 * own[self._about] + 0.5 * padded[:-2] + 0.35 * padded[2:]
        for turn in range(len(self)):
            best = int((own + around * (turn >= DIRECT) + self._bm25(left) / top).argmax())
            own[best] = -np.inf
            found = set(self._terms[best])
            left = [term for term in left if term not in found]
            yield best, 1 - len(left) / max(len(wanted), 1)

    def closest(self, question: str, answer_part: str) -> int | None:
        """The number of the passage closest to a part of the answer, if any shares a term."""
        relevance = self.scores(answer_part) + 0.5 * self._asked(question)
        return int(relevance.argmax()) if relevance.any() else None

    def _asked(self, question: str) -> np.ndarray:
        """Remembered, since every part of the answer asks."""
        if question not in self._questions:
            self._questions[question] = self.scores(question)
        return self._questions[question]

    def _bm25(self, wanted: list[str]) -> np.ndarray:
        known = self._index.get_tokens_ids(wanted) if self.texts else []
        return self._index.get_scores(known) if known else np.zeros(len(self))
