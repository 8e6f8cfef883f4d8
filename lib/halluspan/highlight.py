"""Marked text for a notebook, the terminal and the cards of a page.

Marks are drawn around whole clusters of letters, and in HTML they change only colours: padding,
bold type or a number inside a word would break Arabic joining. So each span's exact offsets and
its probability are listed below the answer. Styles are inline, as a notebook has no style sheet.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import regex

from halluspan.data.records import NO_LANGUAGE, Record, Span
from halluspan.text import GRAPHEME, WORD, printable

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

_CLUSTER = regex.compile(r"ل\p{M}*[اأإآ]\p{M}*|" + GRAPHEME.pattern)
"""A grapheme, or lam and alef, which are drawn as one."""
_TERMINAL_CLUSTER = regex.compile(
    r"(?:\p{Bidi_Class=AL}(?<=\p{L})[\p{M}\u200c\u200d]*)+|" + GRAPHEME.pattern
)
"""A bracket or a change of style stops Arabic letters from joining, so their words stay whole."""
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LETTER = regex.compile(r"\p{L}")
_LINE = regex.compile(r"[^\n]*\n|[^\n]+")
_RIGHT_TO_LEFT_LANGUAGES = ("ar", "fa", "he", "ps", "ur")

_NO_MATH = "tex2jax_ignore mathjax_ignore"
_CELL = "padding:.2em .8em;text-align:start;vertical-align:baseline;border-top:1px solid #8884"
_GUESSING = "No context, so the detector is only guessing."
_DETAILS = {"kind": "Kind", "evidence": "Evidence", "source": "Source"}
"""What only some spans have."""

Mark = tuple[int, int, float]
"""Start, end and probability."""


@dataclass(frozen=True)
class Highlight:
    """One answer as it is shown. `rich` can print it."""

    record: Record
    spans: Sequence[Span] = ()
    score: float = 0
    error: str | None = None
    """Why the answer was not checked."""
    guessing: bool = False

    @classmethod
    def of(cls, record: Record, line: Mapping[str, Any]) -> "Highlight":
        """From a record's output line, which holds its context if that was retrieved."""
        record = replace(record, context=line.get("context", record.context) or "")
        if line["spans"] is None:
            return cls(record, error=line["evidence_error"])
        spans = [Span(**span) for span in line["spans"]]
        return cls(record, spans, line["score"], guessing=line["guessing"])

    def html(self, with_context: bool = False) -> str:
        record = self.record
        name = [] if record.id == "" else [str(record.id)]
        name += [] if record.lang == NO_LANGUAGE else [record.lang]
        parts = [*name, self._summary(), *[_GUESSING] * self.guessing]
        heading = " · ".join(f"<bdi>{_escaped(part)}</bdi>" for part in parts)
        question = _block(record.question, record.lang, "font-weight:600")
        marks = self._marks(_CLUSTER)
        answer = _block(record.answer, record.lang, "margin:.3em 0", marks)
        edge = "border-left:4px solid #e55" if self.spans and not self.guessing else ""
        edge = "border-style:dashed;background:#8881" if self.error else edge
        return (
            f'<div class="{_NO_MATH}" style="margin:1em 0;padding:.6em 1em;overflow-x:auto;'
            f'border:1px solid #8886;border-radius:6px;{edge}">'
            f'<div style="opacity:.7;font-size:.85em">{heading}</div>{question}{answer}'
            f"{self._table(marks)}{self._context() if with_context else ''}</div>\n"
        )

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich.text import Text  # unlike a str, a Text is never read as markup

        coloured = console.color_system is not None and not console.no_color
        text, marks = self.record.answer, self._marks(_TERMINAL_CLUSTER)
        answer = Text.assemble(("Answer:   ", "dim"))
        for piece, probability in _pieces(text, marks, 0, len(text)):
            if probability is None:
                answer.append(printable(piece))
            elif coloured:
                answer.append(printable(piece), "red reverse")
            else:
                answer.append(f"[[{printable(piece)}]]")
        if self.record.question:
            yield Text.assemble(("Question: ", "dim"), printable(self.record.question))
        yield answer
        yield Text("\n" + printable(self._summary()))
        if self.guessing:
            yield Text(_GUESSING, "yellow")
        for span, (start, end, _) in zip(self.spans, marks, strict=True):
            place = f"  {span.probability:.2f}  {span.start}-{span.end}  "
            yield Text.assemble(place, (_one_line(text[start:end]), "red"))
            for field, label in _DETAILS.items():
                if value := getattr(span, field):
                    yield Text.assemble((f"        {label.lower()}: ", "dim"), _one_line(value))

    def _marks(self, cluster: regex.Pattern[str]) -> list[Mark]:
        marks = [(span.start, span.end, span.probability) for span in self.spans]
        return _widened(self.record.answer, marks, cluster)

    def _summary(self) -> str:
        if self.error:
            return f"Not checked: {self.error}"
        count = {0: "No spans", 1: "1 span"}.get(len(self.spans), f"{len(self.spans)} spans")
        return f"{'Flagged' if self.spans else 'Not flagged'}. {count}, score {self.score:.2f}"

    def _table(self, marks: Sequence[Mark]) -> str:
        if not self.spans:
            return ""
        answer, lang = self.record.answer, self.record.lang
        details = [field for field in _DETAILS if any(getattr(s, field) for s in self.spans)]
        header = ["Span", "Offsets", "Probability", *(_DETAILS[field] for field in details)]
        rows = ["".join(f'<th style="{_CELL}">{name}</th>' for name in header)]
        for span, (start, end, probability) in zip(self.spans, marks, strict=True):
            offsets = f'<span style="white-space:nowrap">{span.start}–{span.end}</span>'
            cells = [_block(answer[start:end], lang), offsets, f"{probability:.2f}"]
            cells += [_block(getattr(span, field) or "", lang) for field in details]
            rows.append("".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f'<table style="border-collapse:collapse;font-size:.85em;margin:0">{body}</table>'

    def _context(self) -> str:
        if not self.record.context.strip():
            return ""
        cited = [(span.evidence_start or 0, span.evidence_end or 0, 1.0) for span in self.spans]
        block = _block(self.record.context, self.record.lang, "", cited, _as_evidence)
        return f"<details><summary>Context</summary>{block}</details>"


def marked_html(text: str, spans: Iterable[Sequence[int]], lang: str = NO_LANGUAGE) -> str:
    """`text` as a block of HTML with its (start, end) spans marked. They may overlap."""
    cut = [(max(start, 0), min(end, len(text))) for start, end in spans]
    marks = [(start, end, 1.0) for start, end in cut if start < end]
    return _block(text, lang, marks=_widened(text, marks, _CLUSTER))


def _as_span(inner: str, probability: float) -> str:
    """From pale yellow to a red on which black type is still easy to read."""
    colour = f"rgb(255,{245 - round(105 * probability)},{190 - round(70 * probability)})"
    return f'<mark style="color:#000;background:{colour}">{inner}</mark>'


def _as_evidence(inner: str, _: float) -> str:
    """Underlined, so that more than its colour tells it from an error."""
    return f'<u style="background:#48f4;text-underline-offset:.45em">{inner}</u>'


def _block(
    text: str,
    lang: str,
    style: str = "",
    marks: Sequence[Mark] = (),
    draw: Callable[[str, float], str] = _as_span,
) -> str:
    whole, inner, end = _direction(text, lang), "", 0
    for direction, lines in groupby(_LINE.findall(text), lambda one: _direction(one, lang, whole)):
        start, end = end, end + sum(map(len, lines))
        drawn = "".join(
            _escaped(piece) if probability is None else draw(_escaped(piece), probability)
            for piece, probability in _pieces(text, marks, start, end)
        )
        inner += drawn if direction == whole else f'<div dir="{direction}">{drawn}</div>'
    code = lang if re.fullmatch("[A-Za-z-]+", lang) and lang != NO_LANGUAGE else ""
    return (
        f'<div class="{_NO_MATH}" lang="{code}" dir="{whole}" '
        'style="white-space:pre-wrap;overflow-wrap:break-word;text-align:start;line-height:1.7;'
        f'{style}">{inner}</div>'
    )


def _widened(text: str, marks: Sequence[Mark], cluster: regex.Pattern[str]) -> list[Mark]:
    edges = [0, *(match.end() for match in cluster.finditer(text))] if marks else []
    return [
        (edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)], probability)
        for start, end, probability in marks
    ]


def _pieces(
    text: str, marks: Sequence[Mark], start: int, end: int
) -> Iterator[tuple[str, float | None]]:
    """That part of the text, with each marked piece's probability. The first of two marks wins."""
    for left, right, probability in sorted(marks):
        left, right = max(left, start), min(right, end)
        if left < right:
            yield text[start:left], None
            yield text[left:right], probability
            start = right
    yield text[start:end], None


def _direction(text: str, lang: str, default: str = "ltr") -> str:
    """`dir="auto"` goes by the first letter, which in an Arabic line is often a Latin name's.

    Names, acronyms and numbers stand in any language, so the other words decide.
    """
    if not (first := _LETTER.search(text)):
        return default
    if not _RIGHT_TO_LEFT.search(text):
        return "ltr"
    opens = lang == NO_LANGUAGE and _RIGHT_TO_LEFT.match(first[0])
    if opens or default == "rtl" or lang in _RIGHT_TO_LEFT_LANGUAGES:
        return "rtl"
    words = [word for word in WORD.findall(text) if word[0].isalpha() and word == word.lower()]
    return "rtl" if 2 * len(list(filter(_RIGHT_TO_LEFT.match, words))) >= len(words) else "ltr"


def _escaped(text: str) -> str:
    # Not every viewer heeds MathJax's classes, but none finds a formula across elements.
    safe = re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))
    return safe.replace("\n", "<br>")


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
