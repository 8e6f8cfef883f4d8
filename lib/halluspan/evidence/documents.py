"""The documents in a user's folder, as text. The formats' libraries are imported on first use."""

import csv
import filecmp
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO, StringIO
from pathlib import Path
from zipfile import ZipFile

import regex

from halluspan.errors import InputError
from halluspan.evidence.markdown import table
from halluspan.evidence.source import Hit
from halluspan.io.columns import folded
from halluspan.io.json_rows import json_rows
from halluspan.io.opening import InputFile, Row
from halluspan.io.passages import context_text
from halluspan.io.readers import cells_of
from halluspan.text import WRAP, visible

log = logging.getLogger(__name__)

TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".jsonl")
"""A fault in one of these stops the run. Any other file that cannot be read gets a notice."""
SUFFIXES = (*TEXT_SUFFIXES, ".pdf", ".docx", ".csv", ".tsv")
TEXT_KEYS = ("text", "content", "contents", "body", "passage", "context")
ANSWER_COLUMNS = ("answer", "model_output_text", "response", "actual_output", "hard_labels")

# Terminal colours, padding, and the byte order marks of joined files.
_NOT_TEXT = regex.compile(r"\x1b\[[\d;]*m|[\x00\x1a\ufeff]")
_TITLE = regex.compile(r"\A\s*# +(.+)")
_LINK = regex.compile(
    r"!?\[([^\[\]\n]*)\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?\)|<!--[^<>]*+(?<=--)>"
)
_HIDDEN_IN_WORD = regex.compile(rb"<w:vanish/>(?:<[^>]*/>)*</w:rPr><w:t\b[^>]*>\K[^<]*")


def list_files(folder: Path, skip: Iterable[Path] = ()) -> list[Path]:
    """None is hidden, or has the bytes of a file in `skip`."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
    for own in filter(Path.is_file, skip):
        files = [f for f in files if not (f.is_file() and filecmp.cmp(f, own, shallow=False))]
    return files


def is_document(file: Path) -> bool:
    return file.suffix.lower() in (*SUFFIXES, ".doc") and file.is_file()  # .doc gets a notice


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


def read_documents(
    file: Path, folder: Path, notice: Callable[[str], object] = log.warning
) -> Iterator[Hit]:
    """The file as one document or, for JSON Lines, one per line."""
    place, suffix = file.relative_to(folder).as_posix(), file.suffix.lower()
    try:
        if suffix == ".jsonl":
            for number, row in enumerate(json_rows(InputFile(str(file), file)), 1):
                yield _json_document(row, f"{place}#{number}")
        else:
            title, text = _title_and_text(file, notice)
            if not text.strip():
                notice(f"Not searched: {file}: it has no text.")
                return
            yield Hit(title.strip() or file.stem, _cleaned(text), place)
    except ImportError:
        raise
    except Exception as error:  # the parsers raise errors of every kind for a damaged file
        known = error.strerror if isinstance(error, OSError) else None
        cause = error if isinstance(error, InputError) else f"{file}: {known or 'it is damaged'}"
        if suffix in TEXT_SUFFIXES:
            raise InputError(cause) from error
        notice(f"Not searched: {cause}.")


def _title_and_text(file: Path, notice: Callable[[str], object]) -> tuple[str, str]:
    from halluspan.evidence.pdf import read_pdf
    from halluspan.evidence.webpage import read_page

    match file.suffix.lower():
        case ".html" | ".htm":
            return read_page(_decoded(file))
        case ".docx" | ".doc":
            return read_page(_word_as_html(file))
        case ".pdf":
            return "", WRAP.sub(" ", _cleaned(read_pdf(file, notice)))
        case ".csv" | ".tsv":
            return "", _csv_as_table(file)
        case ".md" | ".markdown":
            text = WRAP.sub(" ", _LINK.sub(r"\1", _decoded(file)))
            return "".join(_TITLE.findall(text)), text
    return "", WRAP.sub(" ", _decoded(file))


def _decoded(file: Path) -> str:
    source = InputFile(str(file), file)
    lines = list(source.lines())
    for number, line in enumerate(lines, 1):
        if source.text_fault(line) or ("\0" in line and regex.search("[\1-\6]", line)):
            cause = f"not {source.encoding} text. Save it as UTF-8, or move it out of the folder"
            raise InputError(f"{source.place(number)}: {cause}")
    return _cleaned("".join(lines))


def _cleaned(text: str) -> str:
    return visible(regex.sub("\r+\n?", "\n", _NOT_TEXT.sub("", text))).text


def _word_as_html(file: Path) -> str:
    import mammoth

    if "EncryptedPackage".encode("utf-16-le") in (raw := file.read_bytes()):
        raise InputError(f"{file}: it is encrypted. Save a copy without a password")
    if not raw.startswith(b"PK") and (file.suffix.lower() == ".doc" or raw.startswith(b"\xd0\xcf")):
        raise InputError(f"{file}: it is in Word's old .doc format. Save it as .docx")
    with ZipFile(file) as saved, ZipFile(shown := BytesIO(), "w") as copy:
        for name in saved.namelist():  # mammoth would keep hidden text
            copy.writestr(name, _HIDDEN_IN_WORD.sub(b"", saved.read(name)))
    return mammoth.convert_to_html(shown, convert_image=lambda _: []).value


def _csv_as_table(file: Path) -> str:
    def evenness(rows: list[list[str]]) -> int:
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    text = regex.sub(r"\Asep=.\n", "", _decoded(file))
    ways = (list(csv.reader(StringIO(text), delimiter=d, skipinitialspace=True)) for d in "\t;,|")
    rows = [[" ".join(cell.split()) for cell in row] for row in max(ways, key=evenness)]
    # The header is the first row that is nearly full. Its first cell is often empty.
    filled = [1 + sum(map(bool, row[1:])) for row in rows[:20]]
    top = next((n for n, cells in enumerate(filled) if 3 * cells > 2 * max(filled)), 0)
    width = max((n for row in rows for n, cell in enumerate(row, 1) if cell), default=0)
    header, *body = [(row + [""] * width)[:width] for row in rows[top:] or [[]]]
    if set(map(folded, header)) & set(map(folded, ANSWER_COLUMNS)):  # they would confirm themselves
        raise InputError(f"{file}: it has a column of answers. If they are facts, rename it")
    return f"{table([], rows[:top])}\n{table(header, body)}".strip()


def _json_document(row: Row, place: str) -> Hit:
    try:
        cells = {"text": row.cells} if isinstance(row.cells, str) else cells_of(row)
        cells = {folded(key): value for key, value in cells.items()}
        if not (bodies := [cells[key] for key in TEXT_KEYS if key in cells]):
            raise InputError(f"no text; put it under one of {', '.join(TEXT_KEYS)}")
        title, url = (str(cells.get(key) or "") for key in ("title", "url"))
        return Hit(title, _cleaned(context_text(next(filter(None, bodies), ""))), url or place)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None
