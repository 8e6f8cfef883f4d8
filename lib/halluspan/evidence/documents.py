"""The text of a user's documents: txt, md, html and jsonl files, in any common encoding."""

import codecs
import logging
import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path

from halluspan.errors import InputError
from halluspan.evidence.source import Hit
from halluspan.io.columns import folded
from halluspan.io.encoding import code_page, unicode_encoding
from halluspan.io.json_rows import json_rows
from halluspan.io.opening import InputFile, Row
from halluspan.io.readers import cells_of
from halluspan.io.values import as_text

log = logging.getLogger(__name__)

SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".jsonl")
TEXT_KEYS = ("text", "content", "contents", "body", "passage", "context")

# Terminal colours, padding, and the byte order marks of joined files.
_NOT_TEXT = re.compile(r"\x1b\[[\d;]*m|[\x00\x1a\ufeff]")
_META_CHARSET = re.compile(rb"""<meta[^>]+charset=["']?([\w-]+)""", re.IGNORECASE)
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
        files += [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
    readable = {file: file.suffix.lower() in SUFFIXES and file.is_file() for file in files}
    return [f for f in files if readable[f]], [f for f in files if not readable[f]]


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


def read_documents(file: Path, folder: Path) -> Iterator[Hit]:
    """The file as one document or, for JSON Lines, one per line."""
    place = file.relative_to(folder).as_posix()
    text, encoding = _decoded(file)
    match file.suffix.lower():
        case ".jsonl":
            for number, row in enumerate(json_rows(InputFile(str(file), file, encoding)), 1):
                yield _json_document(row, f"{place}#{number}")
        case ".html" | ".htm":
            page = _Page(text)
            yield Hit(page.title or file.stem, page.text, place)
        case ".md" | ".markdown":
            text = _WRAP.sub(" ", _MARKDOWN_LINK.sub(r"\1", text))
            heading = _MARKDOWN_TITLE.match(text)
            yield Hit(heading[1].strip() if heading else file.stem, text, place)
        case _:
            yield Hit(file.stem, _WRAP.sub(" ", text), place)


def _decoded(file: Path) -> tuple[str, str]:
    """The file's text, and the encoding that it is in."""
    raw = file.read_bytes()
    encoding = unicode_encoding(BytesIO(raw)) or _declared_encoding(raw)
    if not encoding:
        if not (guess := code_page(BytesIO(raw))):
            raise InputError(f"{file}: its encoding is unclear. Save it as UTF-8")
        log.warning("%s: read as %s, as in '%s'. If that is wrong, save it as UTF-8.", file, *guess)
        encoding = guess[0]
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{file}, line {line}: not {encoding} text. Save it as UTF-8") from None
    if "\0" in text and re.search("[\1-\6]", text):
        raise InputError(f"{file}: not a text file. Move it out of the folder")
    return re.sub("\r+\n?", "\n", _NOT_TEXT.sub("", text)), encoding


def _declared_encoding(raw: bytes) -> str | None:
    """The code page that an HTML page names, read the way browsers read it."""
    if not (match := _META_CHARSET.search(raw, 0, 4096)):
        return None
    try:
        name = codecs.lookup(match[1].decode()).name
    except LookupError:
        return None
    wider = {"iso8859-1": "cp1252", "gb2312": "gb18030"}
    return None if name.startswith(("utf", "ascii")) else wider.get(name, name)


def _json_document(row: Row, place: str) -> Hit:
    try:
        cells = {"text": row.cells} if isinstance(row.cells, str) else cells_of(row)
        cells = {folded(key): value for key, value in cells.items()}
        if not (bodies := [cells[key] for key in TEXT_KEYS if key in cells]):
            raise InputError(f"no text; put it under one of {', '.join(TEXT_KEYS)}")
        title, url = (str(cells.get(key) or "") for key in ("title", "url"))
        return Hit(title, as_text("context", next(filter(None, bodies), "")), url or place)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None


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
