"""Marked text for a notebook, a standalone page and the terminal.

Marks are drawn around whole clusters of letters, and in HTML they change only colours: padding,
bold type or a number inside a word would break Arabic joining. So each span's exact offsets and
its probability are listed below the answer. Styles are inline, as a notebook has no style sheet.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import regex

from halluspan.data.records import NO_LANGUAGE, Record
from halluspan.files import atomic
from halluspan.text import printable

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from halluspan.result import Span

_CLUSTER = regex.compile(r"ل\p{M}*[اأإآ]\p{M}*|\X")
"""A grapheme, or lam and alef, which are drawn as one."""
_TERMINAL_CLUSTER = regex.compile(r"(?:\p{Bidi_Class=AL}(?<=\p{L})[\p{M}\u200c\u200d]*)+|\X")
"""A bracket or a change of style stops Arabic letters from joining, so their words stay whole."""
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
_RIGHT_TO_LEFT_LANGUAGES = ("ar", "fa", "he", "ps", "ur")

_NO_MATH = "tex2jax_ignore mathjax_ignore"
_FAINT = "opacity:.7;font-size:.85em"
_CELL = "padding:.2em .8em;text-align:start;vertical-align:baseline;border-top:1px solid #8884"
_PAGE_START = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>halluspan</title>
<style>
:root { color-scheme: light dark }
body { font-family: system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
</style>
</head>
<body>
<h1>Likely hallucinations</h1>
<p>A deeper colour is a higher probability. The nearest evidence may agree with a span or not.</p>
"""
_PAGE_END = "</body>\n</html>\n"

Mark = tuple[int, int, float]
"""Start, end and probability."""


@dataclass(frozen=True)
class Highlight:
    """One answer as it is shown. `rich` can print it."""

    record: Record
    spans: Sequence["Span"] = ()
    score: float = 0
    error: str | None = None
    """Why the answer was not checked."""

    def html(self) -> str:
        record = self.record
        name = [] if record.id == "" else [str(record.id)]
        name += [] if record.lang == NO_LANGUAGE else [record.lang]
        heading = " · ".join(f"<bdi>{_escaped(part)}</bdi>" for part in [*name, self._summary()])
        question = _block(record.question, record.lang, "font-weight:600")
        marks = self._marks(_CLUSTER)
        answer = _block(record.answer, record.lang, "margin:.3em 0", marks)
        return (
            f'<div class="{_NO_MATH}" style="margin:1em 0;padding:.6em 1em;'
            'border:1px solid #8886;border-radius:6px">'
            f'<div style="{_FAINT}">{heading}</div>{question}{answer}'
            f"{self._table(marks)}</div>\n"
        )

    def page(self) -> str:
        return _PAGE_START + self.html() + _PAGE_END

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich.text import Text  # unlike a str, a Text is never read as markup

        coloured = console.color_system is not None and not console.no_color
        text, marks = self.record.answer, self._marks(_TERMINAL_CLUSTER)
        answer = Text.assemble(("Answer:   ", "dim"))
        for piece, probability in _pieces(text, marks):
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
        for span, (start, end, _) in zip(self.spans, marks, strict=True):
            place = f"  {span.probability:.2f}  {span.start}-{span.end}  "
            yield Text.assemble(place, (_one_line(text[start:end]), "red"))
            if span.evidence:
                yield Text.assemble(("        nearest evidence: ", "dim"), _one_line(span.evidence))

    def _marks(self, cluster: regex.Pattern[str]) -> list[Mark]:
        marks = [(span.start, span.end, span.probability) for span in self.spans]
        return _widened(self.record.answer, marks, cluster)

    def _summary(self) -> str:
        if self.error:
            return f"Not checked: {self.error}"
        count = {0: "No spans", 1: "1 span"}.get(len(self.spans), f"{len(self.spans)} spans")
        return f"{count}, score {self.score:.2f}"

    def _table(self, marks: Sequence[Mark]) -> str:
        if not self.spans:
            return ""
        lang, cited = self.record.lang, any(span.evidence for span in self.spans)
        header = ["Span", "Offsets", "Probability"] + ["Nearest evidence"] * cited
        rows = ["".join(f'<th style="{_CELL}">{name}</th>' for name in header)]
        for span, (start, end, _) in zip(self.spans, marks, strict=True):
            offsets = f'<span style="white-space:nowrap">{span.start}–{span.end}</span>'
            cells = [_block(self.record.answer[start:end], lang), offsets]
            cells += [f"{span.probability:.2f}"] + [_block(span.evidence or "", lang)] * cited
            rows.append("".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f'<table style="border-collapse:collapse;font-size:.85em;margin:0">{body}</table>'


def marked_html(text: str, spans: Iterable[Sequence[int]], lang: str = NO_LANGUAGE) -> str:
    """`text` as a block of HTML with its (start, end) spans marked. They may overlap."""
    marks = [(max(start, 0), min(end, len(text)), 1.0) for start, end in spans]
    filled = [(start, end, probability) for start, end, probability in marks if start < end]
    return _block(text, lang, marks=_widened(text, filled, _CLUSTER))


@contextmanager
def open_page(path: Path) -> Iterator[Callable[[Highlight], object]]:
    """A function that adds an answer to a page. The page replaces `path` when the block ends."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(_PAGE_START)
        yield lambda highlight: file.write(highlight.html())
        file.write(_PAGE_END)


def _block(text: str, lang: str, style: str = "", marks: Sequence[Mark] = ()) -> str:
    inner = "".join(
        _escaped(piece)
        if probability is None
        else f'<mark style="color:#000;background:{_colour(probability)}">{_escaped(piece)}</mark>'
        for piece, probability in _pieces(text, marks)
    )
    code = lang if re.fullmatch("[A-Za-z-]+", lang) and lang != NO_LANGUAGE else ""
    return (
        f'<div class="{_NO_MATH}" lang="{code}" dir="{_direction(text, lang)}" '
        'style="white-space:pre-wrap;overflow-wrap:break-word;text-align:start;line-height:1.7;'
        f'{style}">{inner}</div>'
    )


def _widened(text: str, marks: Sequence[Mark], cluster: regex.Pattern[str]) -> list[Mark]:
    edges = [0, *(match.end() for match in cluster.finditer(text))] if marks else []
    return [
        (edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)], probability)
        for start, end, probability in marks
    ]


def _pieces(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, float | None]]:
    """The whole text, with the probability of each marked piece. Overlapping marks are joined."""
    joined: list[Mark] = []
    for start, end, probability in sorted(marks):
        if joined and start < joined[-1][1]:
            start, other_end, other = joined.pop()
            end, probability = max(end, other_end), max(probability, other)
        joined.append((start, end, probability))
    position = 0
    for start, end, probability in joined:
        yield text[position:start], None
        yield text[start:end], probability
        position = end
    yield text[position:], None


def _direction(text: str, lang: str) -> str:
    """`dir="auto"` goes by the first letter, which in an Arabic answer is often a Latin name's."""
    letters = len(_RIGHT_TO_LEFT.findall(text))
    if letters and lang in _RIGHT_TO_LEFT_LANGUAGES:
        return "rtl"
    return "rtl" if letters and letters > len(_LEFT_TO_RIGHT.findall(text)) else "ltr"


def _colour(probability: float) -> str:
    """From pale yellow to a red on which black type is still easy to read."""
    return f"rgb(255,{245 - round(105 * probability)},{190 - round(70 * probability)})"


def _escaped(text: str) -> str:
    # Not every viewer heeds MathJax's classes, but none finds a formula across elements.
    safe = re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))
    return safe.replace("\n", "<br>")


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
