"""Tokens with character offsets, and the maps between token and character values."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import regex
from tokenizers import Tokenizer

_SURROGATE = regex.compile(r"[\ud800-\udfff]")
# SentencePiece deletes these. At the start of a text, that shifts every offset after them.
_OPENING_CONTROL = regex.compile(r"(?<=\A[\s\p{Cc}]{0,99})[\p{Cc}--\t\n\r]", regex.V1)


class Tokens:
    """A backbone's tokenizer, made to treat every input as plain text."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {number: token.content for number, token in added.items() if token.special}
        framed = self._tokenizer.encode("a")
        text = [i for i, special in enumerate(framed.special_tokens_mask) if not special]
        self.prefix: list[int] = framed.ids[: text[0]]
        self.suffix: list[int] = framed.ids[text[-1] + 1 :]

    def ids(self, text: str) -> list[int]:
        return [number for number, _, _ in self._pieces(text)]

    def text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=False)

    def encode(self, text: str) -> tuple[list[int], np.ndarray]:
        """Token ids, and the (start, end) in `text` of each."""
        pieces = self._pieces(text)
        offsets = [(start, end) for _, start, end in pieces]
        return [number for number, _, _ in pieces], tidy_offsets(text, offsets)

    def _pieces(self, text: str) -> list[tuple[int, int, int]]:
        plain = _OPENING_CONTROL.sub(" ", _SURROGATE.sub("\ufffd", text))
        found = self._tokenizer.encode(plain, add_special_tokens=False)
        pieces = []
        for number, token, (start, end) in zip(found.ids, found.tokens, found.offsets, strict=True):
            # SentencePiece keeps "</s>" in its ordinary vocabulary too: spell it out.
            if self._special.get(number) == token and text[start:end].strip() == token:
                spelled = map(self._tokenizer.token_to_id, text[start:end])
                pieces += [(n, i, i + 1) for i, n in enumerate(spelled, start) if n is not None]
            else:
                pieces.append((number, start, end))
        return pieces


@lru_cache(maxsize=4)
def load_tokens(folder: Path, revision: str) -> Tokens:
    """A tokenizer takes a second to load. The revision tells a changed folder from the old."""
    return Tokens(folder)


def tidy_offsets(text: str, offsets: list[tuple[int, int]]) -> np.ndarray:
    """Give zero-width tokens their characters, and take leading spaces from words."""
    tidy = []
    for i, (start, end) in enumerate(offsets):
        if end <= start:
            start = min(start, len(text) - 1)
            end = max(offsets[i + 1][0] if i + 1 < len(offsets) else len(text), start + 1)
        tidy.append((end - len(text[start:end].lstrip() or text[start:end]), end))
    return np.array(tidy, dtype=np.int64).reshape(-1, 2)


def to_tokens(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Per-character values (or rows) averaged over each token."""
    sums = np.concatenate([np.zeros_like(values[:1]), values]).cumsum(axis=0, dtype=np.float64)
    starts, ends = offsets.T
    return ((sums[ends] - sums[starts]).T / (ends - starts)).T.astype(np.float32)


def to_characters(values: np.ndarray, offsets: np.ndarray, length: int) -> np.ndarray:
    """Exactly one value per character.

    A character split over several tokens takes their mean. One that no token covers, such as
    a space, takes the lower of its neighbours, so it is marked only inside a span.
    """
    total, count = np.zeros(length + 2), np.zeros(length + 2)
    for value, (start, end) in zip(values.tolist(), offsets.tolist(), strict=True):
        total[start + 1 : end + 1] += value
        count[start + 1 : end + 1] += 1
    count[[0, -1]] = 1
    covered = np.flatnonzero(count)
    means = total[covered] / count[covered]
    places = np.arange(1, length + 1)
    before = np.searchsorted(covered, places, side="right") - 1
    return np.minimum(means[before], means[np.searchsorted(covered, places)])
