"""The text of a user's documents: txt, md, html and jsonl files, in any common encoding."""

import json
import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

from charset_normalizer import from_bytes

from halluspan.errors import InputError
from halluspan.evidence.source import Hit

SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".jsonl")
TEXT_KEYS = ("text", "content", "contents", "body", "passage", "context")

_MARKDOWN_TITLE = re.compile(r"\A\s*# +(.+)")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?\)")
# A line that was wrapped by hand, which would otherwise count as the end of a sentence.
_WRAP = re.compile(r"(?<=[^\n]{50}[^\s|.!?。！？।؟]) ?\n(?=[^\W\d]|\d+\b(?![.)]\s))")


def list_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files under `folder` that can be read as documents, and the others. None is hidden."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    readable = {file: file.suffix.lower() in SUFFIXES and file.is_file() for file in files}
    return [f for f in files if readable[f]], [f for f in files if not readable[f]]


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


def read_documents(file: Path, folder: Path) -> Iterator[Hit]:
    """The file as one document or, for JSON Lines, one per line."""
    place = file.relative_to(folder).as_posix()
    text = str(from_bytes(file.read_bytes()).best()).replace("\r\n", "\n").replace("\r", "\n")
    match file.suffix.lower():
        case ".jsonl":
            yield from _json_lines(text, file, place)
        case ".html" | ".htm":
            page = _Page(text)
            yield Hit(page.title or file.stem, page.text, place)
        case ".md" | ".markdown":
            text = _WRAP.sub(" ", _MARKDOWN_LINK.sub(r"\1", text))
            heading = _MARKDOWN_TITLE.match(text)
            yield Hit(heading[1].strip() if heading else file.stem, text, place)
        case _:
            yield Hit(file.stem, _WRAP.sub(" ", text), place)


def _json_lines(text: str, file: Path, place: str) -> Iterator[Hit]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{file}, line {number}: not JSON ({error.msg})") from None
        row = row if isinstance(row, dict) else {"text": row}
        row = {key.strip().lower(): value for key, value in row.items()}
        if not (values := [row[key] for key in TEXT_KEYS if key in row]):
            raise InputError(
                f"{file}, line {number}: no text; put it under one of {', '.join(TEXT_KEYS)}"
            )
        body = next(filter(None, values), "")
        parts = body if isinstance(body, list) else [body]
        if not all(isinstance(part, str) for part in parts):
            raise InputError(f"{file}, line {number}: the text must be a string or a list of them")
        url = row.get("url") or f"{place}:{number}"
        yield Hit(str(row.get("title") or ""), "\n".join(parts), str(url))


class _Page(HTMLParser):
    """The title and the visible text of a page, one line per block."""

    UNSEEN = ("script", "style", "template", "noscript", "svg", "nav")
    BLOCKS = re.compile(
        "p|div|br|hr|li|dt|dd|tr|h[1-6]|pre|blockquote|section|article|aside|header|footer|main"
        "|table|caption|figcaption|summary|address|option"
    )

    def __init__(self, html: str) -> None:
        super().__init__()
        self._open: list[str] = []
        self._title = ""
        self._parts: list[str] = []
        self.feed(html)
        self.close()
        lines = (" ".join(line.split()) for line in "".join(self._parts).split("\n"))
        self.title, self.text = " ".join(self._title.split()), "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in (*self.UNSEEN, "title"):
            self._open.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open:
            del self._open[self._open.index(tag) :]
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._open == ["title"]:
            self._title += data
        elif not self._open:
            self._parts.append(data.replace("\n", " "))

    def _separate(self, tag: str) -> None:
        if self.BLOCKS.fullmatch(tag):
            self._parts.append("\n")
        elif tag in ("td", "th"):
            self._parts.append(" ")
