"""Sentences, words, search terms and what a model reads, by rules for all 14 languages."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

LONGEST_SENTENCE = 400

# A Han character is a word by itself; a number keeps its thousands separators.
WORD = regex.compile(
    r"\p{Han}|\d{1,3}(?:[.,\u066c\u00a0\u202f ]\d{3})+(?!\d)|\d+"
    r"|[\p{L}--\p{Han}][[\p{L}\p{M}]--\p{Han}]*",
    regex.V1,
)
_CLOSERS = r"""(?:["'”’»)」』）]|\[\d{1,3}\]){0,12}"""
# A full stop after an initial, a short title or an ordinal ("25. September") ends nothing.
_BREAK = regex.compile(
    rf"\n|[。！？।॥؟۔]{{1,8}}{_CLOSERS}|[!?]{_CLOSERS}(?=\s)"
    rf"|(?<!\b(?:\p{{Lu}}|\d{{1,2}}|Dr|Mr|Mrs|Ms|St|Sr|Jr|Prof))\.{_CLOSERS}(?=\s(?!\p{{Ll}}))"
)
_FINAL_STOP = regex.compile(rf"(?r)[.!?。！？।॥؟۔]{_CLOSERS}")
# A line that was wrapped, which would otherwise count as the end of a sentence.
WRAP = regex.compile(
    r"(?m)(?= ?\n)(?<=^(?!#)[^\n|\t]{50,}[^\s|.!?。！？।؟]) ?\n"
    r"(?![^\n|]*\|)(?=[^\W\d]|\d+\b(?![.)]\s))"
)
# The same, and a short line that goes on in lower case; but not before a speaker or a field's name.
_ANY_WRAP = regex.compile(
    rf"(?:{WRAP.pattern}|(?<=[\w,]-?) ?\n *(?=\p{{Ll}}))(?![\w ]{{1,30}}:\s)", regex.M
)
_ACCENTS = regex.compile(r"[\u0300-\u036f\u064b-\u065f\u0670\u0640\u093c]")
GRAPHEME = regex.compile(r"\p{RI}{2}(?=\p{RI})|\X")  # \X alone is quadratic in a run of flags
_CONTROL = regex.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ARABIC_VARIANTS = str.maketrans("يىكة", "ییکه")

# The joiners stay where they are spelling, as in Persian, Hindi and emoji.
INVISIBLE = regex.compile(
    r"(?![\u200c\u200d\p{Variation_Selector}])\p{DI}|(?<=[\p{Latin}0-9])[\u200c\u200d]"
)
# A soft hyphen (PDFium gives U+0002 or U+FFFE) with any line break that it allowed, or what else
# splits a word unseen. Persian is also typed with a direction mark for its non-joiner.
_UNSEEN = regex.compile(
    r"(?P<kept>\w?)[\xad\x02\ufffe]+(?:(?<=\p{L}.)\s+(?=\p{L}))?"
    rf"|(?P<kept>\w)(?!(?<=\p{{Arabic}})\u200e)(?:{INVISIBLE.pattern})++(?=\w)"
)
PLACEHOLDER = regex.compile(
    r"(?i)(?:[^\p{L}\p{N}]++|(?:n\W?a|nan|nat|null|none|nil|undefined|unknown|empty|tbd"
    r"|object Object|(?<=[{$<] ?)context|no(?: [a-z]+)? (?:context|document|passage|result|hit)s?"
    r"|(?:not |was |were )?(?:found|available|provided|retrieved)(?<=\w \w+))\b)*+"
)
"""What tools and people write for no context, and any text without a letter or digit."""
_THOUGHT = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
REASONING_OPENS = rf"(?:[<\[◁]{_THOUGHT}[>\]▷]|<\|(?:begin_of|start)_{_THOUGHT}\|>)"
REASONING_CLOSES = (
    rf"(?:[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_(?:of_)?{_THOUGHT}\|>|<channel\|>|final<\|message\|>"
    r"|assistantfinal|\.\.\.done thinking\.)"
)
_NO_MENTION = r"""(?<!`|\p{L} |\s["'“])"""
# A leading block, one whose opening tag was in the prompt, one that was cut off, or a later one;
# and the tags around what follows them.
_NO_CLAIM = regex.compile(
    rf"(?is)\A\s*{REASONING_OPENS}.*?{REASONING_CLOSES}\s*"
    rf"|\A(?:(?!{REASONING_OPENS}).)*?{_NO_MENTION}{REASONING_CLOSES}\s*"
    rf"|\A\s*(?:(?=[<◁]){REASONING_OPENS}|\[(?-i:THINK)\]|<\|channel\|>analysis).*?(?=<answer>|\Z)"
    rf"|{_NO_MENTION}{REASONING_OPENS}(?:(?!{REASONING_OPENS}).)*?{REASONING_CLOSES}"
    rf"|{_NO_MENTION}</?answer>|<\|\w+_(?:solution|response)\|>|{_UNSEEN.pattern}"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence, without its outer white space."""
    spans, start = [], 0
    for stop in [*(match.end() for match in _BREAK.finditer(text)), len(text)]:
        for left, right in _pieces(text, start, stop):
            piece = text[left:right]
            if stripped := piece.strip():
                first = left + len(piece) - len(piece.lstrip())
                spans.append((first, first + len(stripped)))
        start = stop
    return spans


def _pieces(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cut text that has no punctuation, at a space if there is one."""
    while stop - start > LONGEST_SENTENCE:
        space = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
        cut = space if space > 0 else start + LONGEST_SENTENCE
        yield start, cut
        start = cut
    yield start, stop


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def ends_sentence(text: str) -> bool:
    return bool(_FINAL_STOP.match(text))


def whole_sentence(text: str, start: int, end: int) -> tuple[int, int]:
    """A passage that line breaks cut out of a sentence, widened to it. Any other stays as it is."""
    left = max(start - 2 * LONGEST_SENTENCE, 0)
    lines = text[left : end + 2 * LONGEST_SENTENCE].replace("\r\n", " \n")
    joined = _ANY_WRAP.sub(lambda wrap: " " * len(wrap[0]), lines)
    cut = (start - left, end - left) in sentence_spans(lines)
    for first, last in sentence_spans(joined) if cut else ():
        if first <= start - left < end - left <= last and ends_sentence(joined[first:last]):
            return left + first, left + last
    return start, end


@lru_cache(maxsize=2**15)
def fold(word: str) -> str:
    """A word without case, accents or script variants; a number in ASCII digits."""
    if word[0].isdecimal():
        return "".join(str(unicodedata.decimal(c)) for c in word if c.isdecimal())
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return plain.translate(_ARABIC_VARIANTS) or word


def words(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


def grams(word: str, size: int = 4) -> list[str]:
    """Character n-grams, which match a word across inflections. Numbers only match whole."""
    if word.isdecimal() or len(word) < size:
        return [f"<{word}>"]
    marked = f"<{word}>"
    return [marked[i : i + size] for i in range(len(marked) - size + 1)]


def terms(text: str) -> list[str]:
    """What search matches on: words, their n-grams, and pairs of Han characters."""
    found, previous = [], ""
    for word in words(text):
        found += [word, *grams(word)]
        han = len(word) == 1 and word >= "\u2e80"
        if han and previous:
            found.append(previous + word)
        previous = word if han else ""
    return found


class Rewritten(NamedTuple):
    """A changed text, with the stretch of the original that each character comes from."""

    text: str
    starts: np.ndarray
    ends: np.ndarray

    def origin(self, start: int, end: int) -> tuple[int, int]:
        return int(self.starts[start]), int(self.ends[end - 1])

    def places(self, length: int) -> np.ndarray:
        """Where each character of the original went, or -1 if it was left out."""
        original = np.arange(length)
        places = np.searchsorted(self.ends, original, "right")
        return np.where(np.append(self.starts, length)[places] <= original, places, -1)


def rewritten(
    text: str, pattern: regex.Pattern[str], replacement: Callable[[regex.Match[str]], str]
) -> Rewritten:
    """`pattern.sub`, with a way back to the original's offsets."""
    pieces, starts, ends, done = [], [], [], 0
    for match in pattern.finditer(text):
        if (new := replacement(match)) != match[0]:
            pieces += [text[done : match.start()], new]
            starts += [np.arange(done, match.start()), np.full(len(new), match.start())]
            ends += [starts[-2] + 1, np.full(len(new), match.end())]
            done = match.end()
    rest = np.arange(done, len(text))
    return Rewritten(
        "".join(pieces) + text[done:],
        np.concatenate([*starts, rest]),
        np.concatenate([*ends, rest + 1]),
    )


def visible(text: str, is_answer: bool = False) -> Rewritten:
    """The text without what splits its words unseen, and an answer without its reasoning."""
    return rewritten(text, _NO_CLAIM if is_answer else _UNSEEN, lambda found: found["kept"] or "")


def as_read(text: str, is_answer: bool = False) -> Rewritten:
    """What a model reads: the visible text in NFC, so that an accent's spelling changes nothing."""
    seen = visible(text, is_answer)
    if unicodedata.is_normalized("NFC", seen.text):
        return seen
    nfc = rewritten(seen.text, GRAPHEME, lambda cluster: unicodedata.normalize("NFC", cluster[0]))
    return Rewritten(nfc.text, seen.starts[nfc.starts], seen.ends[nfc.ends - 1])


def printable(text: str) -> str:
    """`text` with control characters, direction overrides and lone surrogates spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
