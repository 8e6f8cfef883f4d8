"""The standalone page: a summary, then the answers, likeliest errors first.

It has no script and loads nothing. The order is known only after the last answer, so the cards
wait in a temporary file. A browser lays out only the sections near its window.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from halluspan.data.records import NO_LANGUAGE
from halluspan.files import atomic
from halluspan.highlight import Highlight, escaped

_START = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>halluspan</title>
<style>
:root { color-scheme: light dark }
body { font-family: system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
header table { border-collapse: collapse; font-variant-numeric: tabular-nums }
header :is(th, td) { padding: .2em .8em; text-align: end; border-bottom: 1px solid #8884 }
section { content-visibility: auto; contain-intrinsic-size: auto 300em; margin-bottom: -1em }
details { font-size: .85em; margin-top: .5em }
</style>
</head>
<body>
<h1>Likely hallucinations</h1>
"""
_KEY = """<p>A deeper colour is a higher probability. Each span's nearest evidence is underlined in
the context, and may agree with the span or not.</p>
"""
_END = "</body>\n</html>\n"
_SECTION = 20  # cards; with one to a section, watching the sections slows scrolling
_COLUMNS = ("Language", "Answers", "Flagged", "Share flagged", "Only guessing", "Not checked")


class _Card(NamedTuple):
    score: float
    start: int
    size: int


def single_page(highlight: Highlight) -> str:
    return _START + _KEY + highlight.html(with_context=True) + _END


@contextmanager
def open_page(path: Path) -> Iterator[Callable[[Highlight], object]]:
    """A function that adds an answer to a page. The page replaces `path` when the block ends."""
    cards: list[_Card] = []
    languages: dict[str, Counter[str]] = defaultdict(Counter)
    with atomic(path) as scratch, tempfile.TemporaryFile(dir=scratch.parent) as waiting:

        def add(shown: Highlight) -> None:
            html, unchecked = shown.html(with_context=True).encode(), bool(shown.error)
            cards.append(_Card(-1 if unchecked else shown.score, waiting.tell(), len(html)))
            waiting.write(html)
            languages[shown.record.lang].update(
                answers=1, flagged=bool(shown.spans), guessing=shown.guessing, unchecked=unchecked
            )

        yield add
        with scratch.open("wb") as file:
            file.write((_START + _summary(languages) + _KEY + "<section>").encode())
            for number, card in enumerate(sorted(cards, key=lambda card: -card.score)):
                if number and number % _SECTION == 0:
                    file.write(b"</section><section>")
                waiting.seek(card.start)
                file.write(waiting.read(card.size))
            file.write(f"</section>{_END}".encode())


def _summary(languages: Mapping[str, Counter[str]]) -> str:
    rows = ["".join(f"<th>{name}</th>" for name in _COLUMNS)]
    total = sum(languages.values(), Counter[str]())
    for name, counts in [("All", total), *sorted(languages.items())]:
        checked = counts["answers"] - counts["unchecked"]
        share = f"{counts['flagged'] / checked:.1%}" if checked else "–"
        cells = [f"{counts['answers']:,}", f"{counts['flagged']:,}", share]
        cells += [f"{counts['guessing']:,}", f"{counts['unchecked']:,}"]
        label = "Not given" if name == NO_LANGUAGE else escaped(name)
        rows.append(f"<th>{label}</th>" + "".join(f"<td>{cell}</td>" for cell in cells))
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<header><table>{table}</table><p>The highest scores come first.</p></header>\n"
