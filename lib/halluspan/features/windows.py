"""Lay a record out as model inputs. The answer is never cut short; the evidence is."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.config import FeatureConfig
from halluspan.features.passages import Passages
from halluspan.features.tokens import Tokens

INSTRUCTION = "Answer the question in its language, then compare your answer with the output."
MARGIN = 12
"""Answer tokens that a window repeats on each side, so that no token is read at a cut."""
OVERLAP_PASSAGES = 40
"""Sentences per window that word overlap is measured against: a whole book holds every word."""
NO_FEATURES = np.zeros((0, 0), dtype=np.float32)


@dataclass(frozen=True)
class Window:
    """One model input, with the (start, end) positions of its parts."""

    ids: tuple[int, ...]
    evidence: tuple[int, int]
    question: tuple[int, int]
    answer: tuple[int, int]
    """The answer tokens that this window speaks for: each belongs to exactly one window."""

    @property
    def answer_tokens(self) -> int:
        return self.answer[1] - self.answer[0]


@dataclass(frozen=True, eq=False)
class Example:
    """A record, ready for the backbone."""

    record: Record
    windows: tuple[Window, ...]
    offsets: np.ndarray
    """The (start, end) in the answer of each answer token."""
    text_features: np.ndarray
    """The features that `Extractor.prepare` computes from the text, per answer token."""
    passages: Passages
    sentences: tuple[list[int], ...]
    """For each window, which of the passages each of its evidence tokens comes from."""
    relevant: set[int] = field(default_factory=set)
    """The passages that rank high for some window, whether or not they fit in it."""

    def __len__(self) -> int:
        return len(self.offsets)

    @cached_property
    def edges(self) -> list[int]:
        """The first answer token of each window, and then the number of tokens."""
        return [0, *accumulate(window.answer_tokens for window in self.windows)]


class Prompter:
    """Turns records into examples for one tokenizer and config."""

    def __init__(self, tokens: Tokens, config: FeatureConfig) -> None:
        self.tokens, self.config = tokens, config
        if config.prompt == "paper":
            opening = f"### Instruction: {INSTRUCTION}\n### Context:"
            # Evidence and question bring their own first space, as a word's token has it.
            self._frame = [tokens.ids(s) for s in (opening, "\n### Question:", "\n### Output: ")]
        else:
            separator = tokens.suffix or tokens.ids("\n\n")
            self._frame = [[], separator, separator]
        self._room = config.window - sum(map(len, [*self._frame, tokens.prefix, tokens.suffix]))
        if self._room < 4 * MARGIN:
            raise InputError(f"A window of {config.window} tokens leaves no room for the answer.")

    def __call__(self, record: Record) -> Example:
        answer, offsets = self.tokens.encode(record.answer if record.answer.strip() else "")
        question = shortened(self.tokens.ids(" " + record.question), self._room // 3)
        passages = Passages(record.context)
        room = self._room - len(question)
        wanted = len(self._fill(passages, list(range(len(passages))), room)[0])
        longest = max(int(room * self.config.answer_share), room - wanted, 2 * MARGIN + 4)

        windows, sentences, relevant = [], [], set()
        for first, last in _parts(len(answer), longest):
            left, right = max(first - MARGIN, 0), min(last + MARGIN, len(answer))
            part = record.answer[offsets[first, 0] : offsets[last - 1, 1]]
            ranking = passages.ranking(record.question, part)
            relevant.update(ranking[:OVERLAP_PASSAGES])
            if self.config.selection == "position":
                ranking = sorted(ranking)
            evidence, numbers = self._fill(passages, ranking, room - (right - left))
            sentences.append(numbers)
            own = (first - left, last - left)
            windows.append(self._window(evidence, question, answer[left:right], own))
        return Example(
            record, tuple(windows), offsets, NO_FEATURES, passages, tuple(sentences), relevant
        )

    def _fill(
        self, passages: Passages, ranking: list[int], room: int
    ) -> tuple[list[int], list[int]]:
        """The best sentences that fit, in the context's order: each token, and its sentence."""
        chosen, used = {}, 0
        for number in ranking:
            if used >= room:
                break
            chosen[number] = self.tokens.ids(" " + passages.texts[number])[: room - used]
            used += len(chosen[number])
        tokens = [token for number in sorted(chosen) for token in chosen[number]]
        return tokens, [number for number in sorted(chosen) for _ in chosen[number]]

    def _window(
        self, evidence: list[int], question: list[int], answer: list[int], own: tuple[int, int]
    ) -> Window:
        ids, starts = list(self.tokens.prefix), []
        for opening, part in zip(self._frame, (evidence, question, answer), strict=True):
            ids += opening
            starts.append(len(ids))
            ids += part
        return Window(
            tuple(ids + self.tokens.suffix),
            evidence=(starts[0], starts[0] + len(evidence)),
            question=(starts[1], starts[1] + len(question)),
            answer=(starts[2] + own[0], starts[2] + own[1]),
        )


def shortened(question: list[int], limit: int) -> list[int]:
    """A question that is too long loses its middle."""
    half = limit // 2
    return question if len(question) <= limit else question[:half] + question[-half:]


def equal_parts(tokens: int, longest: int) -> list[tuple[int, int]]:
    count = math.ceil(tokens / longest)
    return list(pairwise(tokens * i // max(count, 1) for i in range(count + 1)))


def _parts(tokens: int, longest: int) -> list[tuple[int, int]]:
    """Equal parts of an answer that each fit in `longest` tokens with their margins."""
    if tokens <= longest:
        return [(0, tokens)] if tokens else []
    if (half := math.ceil(tokens / 2)) + MARGIN <= longest:  # two parts have one margin each
        return equal_parts(tokens, half)
    return equal_parts(tokens, longest - 2 * MARGIN)
