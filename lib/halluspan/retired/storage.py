"""Encodings and cached replies, in their released forms."""

from pathlib import Path
from typing import IO, Any

from halluspan.evidence.cache import read_reply, reply_entry, reply_file, write_cached
from halluspan.files import cache_dir
from halluspan.io.opening import encoding_of


def unicode_encoding(file: IO[bytes]) -> str | None:
    """The Unicode encoding of a file, or None if it is in a code page."""
    name, guessed = encoding_of(file)
    return None if guessed else name


def code_page(file: IO[bytes]) -> tuple[str, str] | None:
    """The code page that fits a file, and some words as they read there."""
    file.seek(0)
    name, guessed = encoding_of(file)
    return (name, guessed.decode(name, "replace")) if name and guessed else None


class ReplyCache:
    def __init__(self, source: str, root: Path | None = None) -> None:
        self._source, self._root = source, root or cache_dir()

    def path(self, server: str, query: dict[str, Any]) -> Path:
        return self._root / reply_file(self._source, server, query)

    def read(self, path: Path) -> Any:
        return read_reply(path)

    def write(self, path: Path, query: dict[str, Any], reply: Any) -> None:
        write_cached(path.parent, path.name, reply_entry(self._source, query, reply))
