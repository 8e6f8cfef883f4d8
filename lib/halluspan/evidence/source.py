"""What a source of evidence is, and how its hits become a context."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

from halluspan.data.records import SOURCES_COLUMN, Record
from halluspan.errors import HalluspanError


class Hit(NamedTuple):
    title: str
    text: str
    url: str
    """A web address, or the place of a document in its folder."""


@runtime_checkable
class Source(Protocol):
    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        """At most `limit` hits, best first. Several threads call this at once.

        An empty list means that nothing matches. A search that could not be made raises
        `RetrievalError`.
        """


class RetrievalError(HalluspanError):
    """One record's evidence could not be fetched. The other records go on."""


def with_hits(record: Record, hits: Iterable[Hit]) -> Record:
    """Its context gets a block per page: the title, each distinct line, and any web address."""
    pages: dict[tuple[str, str, str], list[str]] = {}
    seen: set[tuple[str, str]] = set()
    for title, text, url in hits:
        lines = [line for line in text.splitlines() if line.strip()]
        new = [line for line in dict.fromkeys(lines) if (title, line) not in seen]
        if any(line.startswith("#") or "|" in line for line in lines[:-1]):
            pages[title, url, text] = lines  # under another heading or header, a line is new
        elif new or not lines:
            seen.update((title, line) for line in new)
            pages.setdefault((title, url, ""), []).extend(new)
    blocks: dict[str, str] = {}
    for (title, url, _), lines in pages.items():
        # A file's path says nothing about the world, and its digits would pass for facts.
        if parts := list(filter(None, [*title.splitlines(), *lines, url if "://" in url else ""])):
            blocks.setdefault("\n".join(parts), url)
    extra = {name: value for name, value in record.extra.items() if name != SOURCES_COLUMN}
    sources = {SOURCES_COLUMN: list(blocks.values())} if blocks else {}
    return replace(record, context="\n\n".join(blocks), extra=extra | sources)


def shortened(query: str, length: int) -> str:
    """`query` cut to `length` characters, between two words if it has spaces."""
    if len(query) <= length:
        return query
    space = query.rfind(" ", length // 2, length + 1)
    return query[: space if space > 0 else length]
