"""The review page: a summary, then the answers, likeliest errors first.

It has no script and loads nothing. The order is known only after the last answer, so the cards
wait in a temporary file.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import Environment, PackageLoader

from halluspan.data.records import NO_LANGUAGE
from halluspan.files import atomic
from halluspan.highlight import Highlight
from halluspan.text import printable

TEMPLATES = Environment(loader=PackageLoader("halluspan"), autoescape=True, trim_blocks=True)
TEMPLATES.filters["printable"] = printable


def single_page(highlight: Highlight) -> str:
    cards = [highlight.html(with_context=True)]
    return TEMPLATES.get_template("review.html").render(about={}, cards=cards)


@contextmanager
def open_page(path: Path, **about: object) -> Iterator[Callable[[Highlight], object]]:
    """A function that adds an answer to a page. The page replaces `path` when the block ends.

    `about` is what the page names at its top, such as its `input` and `detector`.
    """
    places: list[tuple[tuple[bool, bool, float], int, int]] = []
    languages: dict[str, Counter[str]] = defaultdict(Counter)
    with atomic(path) as scratch, tempfile.TemporaryFile(dir=scratch.parent) as waiting:

        def add(shown: Highlight) -> None:
            html, unchecked = shown.html(with_context=True).encode(), bool(shown.error)
            places.append(((unchecked, shown.guessing, -shown.score), waiting.tell(), len(html)))
            waiting.write(html)
            lang = "Not given" if shown.record.lang == NO_LANGUAGE else shown.record.lang
            languages[lang].update(
                answers=1, flagged=bool(shown.spans), guessing=shown.guessing, unchecked=unchecked
            )

        def cards() -> Iterator[str]:
            for _, start, size in sorted(places):
                waiting.seek(start)
                yield waiting.read(size).decode()

        yield add
        rows = [("All", sum(languages.values(), Counter[str]())), *sorted(languages.items())]
        page = TEMPLATES.get_template("review.html").stream(about=about, rows=rows, cards=cards())
        page.dump(str(scratch), "utf-8")
