"""Files, folders, pipes and standard input, each as something that can be read again."""

import gzip
import io
import logging
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast
from urllib.parse import unquote

from halluspan.errors import InputError
from halluspan.io.limits import LONGEST_LINE

STDIN = "-"
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")
SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, ".parquet")
BLANK = " \t\r\n\xa0\ufeff\x00\x1a"
"""White space, and what joining or padding files leaves between records."""
_UNDECODED = re.compile("[\udc80-\udcff]")
_WIDE = {
    "utf-32": rb"\xff\xfe\0\0|\0\0\xfe\xff",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "utf-16-le": rb"(?s)(..)*?([^\0]\0){3}",
    "utf-16-be": rb"(?s)(..)*?(\0[^\0]){3}",
}
"""How a file starts. Without a mark, chardet mistakes the byte order of tables with few spaces."""
_ENCODINGS = "utf-8 utf-8-sig gb18030 iso8859-2 cp932 cp1250 cp1251 cp1252 cp1253 cp1255 cp1256"
"""With every rare code page to choose from, chardet misreads more short tables."""

log = logging.getLogger(__name__)


class Row(NamedTuple):
    """One record's cells, or why they could not be read: a fault that can be skipped."""

    place: str
    cells: Any = None
    fault: str | None = None


@dataclass
class InputFile:
    name: str
    path: Path
    encoding: str | None = None
    partition: dict[str, str | None] = field(default_factory=dict)
    """The cells that its folders' names hold, as in `lang=en/part-0.parquet`."""
    noticed: set[str] = field(default_factory=set)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def notice(self, message: str) -> None:
        if message not in self.noticed:
            self.noticed.add(message)
            log.warning("%s", message)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if it is gzipped."""
        try:
            with self.path.open("rb") as file:
                packed = file.read(2) == b"\x1f\x8b"
                file.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{self.name}: the gzip file is cut off or damaged") from None
        except PermissionError:
            raise InputError(f"{self.name}: no permission to read it") from None

    def lines(self, longest: int | None = None) -> Iterator[str]:
        """Each line with its own ending. Bytes that do not decode are left for `text_fault`."""
        self.encoding, longest = self.encoding or self._find_encoding(), longest or LONGEST_LINE
        with self.binary() as file:
            number = 1
            try:
                text = io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
                while line := text.readline(longest + 1):
                    if len(line) > longest:
                        cause = f"the line is over the limit of {longest:,} characters"
                        raise InputError(f"{self.place(number)}: {cause}")
                    yield line.lstrip("\ufeff") if number == 1 else line
                    number += 1
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}.") from None
            except UnicodeError:
                cause = f"cut off, or not {self.encoding} text, at or after this line"
                raise InputError(f"{self.place(number)}: {cause}") from None

    def text_fault(self, text: str) -> str | None:
        if found := _UNDECODED.search(text):
            byte = ord(found[0]) - 0xDC00
            return (
                f"byte 0x{byte:02X} is not valid {self.encoding}. "
                "Save the whole file as UTF-8, or name its encoding with --encoding"
            )
        return None

    def _find_encoding(self) -> str:
        with self.binary() as file:
            name, guessed = encoding_of(file)
        if not name:
            raise InputError(f"{self.name}: not text. If it is, name its encoding with --encoding")
        if guessed:
            seen = f"read as {name}, as in {guessed.decode(name, 'replace')!r}"
            self.notice(f"{self.name}: {seen}. If that is wrong, use --encoding.")
        return name


def encoding_of(file: IO[bytes]) -> tuple[str | None, bytes]:
    """Judged by the first lines outside ASCII. A guess comes with some of their words."""
    head = file.read(4096)
    if wide := [name for name, start in _WIDE.items() if re.match(start, head)]:
        return wide[0], b""
    file.seek(0)
    lines = iter(lambda: file.readline(1024), b"")
    sample = b"".join(islice((line for line in lines if not line.isascii()), 200))
    # chardet would take UTF-8 with one damaged word for a code page, and garble the others.
    words = [word for word in sample.split() if not word.isascii()]
    sound = sum(word.decode(errors="ignore").encode() == word for word in words)
    if 5 * sound >= len(words):
        return "utf-8", b""
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)
    return found["encoding"], b" ".join(words)[:40]


def suffix(path: Path | str) -> str:
    """The extension that names a format: `.jsonl` for `a.JSONL.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def data_files(folder: Path) -> list[Path]:
    """A folder's own data files; failing those, its workbooks or its `KEY=VALUE` folders' files.

    A workbook beside a CSV file is usually its original. Hidden and lock files are left out.
    """
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return (
        [path for path in paths if suffix(path) in SUFFIXES and path.is_file()]
        or [path for path in paths if suffix(path) == ".xlsx" and path.is_file()]
        or [
            file
            for path in paths
            if "=" in path.name and path.is_dir()
            for file in data_files(path)
        ]
    )


def _partition(folders: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in folders.parts)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


@contextmanager
def open_sources(
    paths: Iterable[str | os.PathLike[str]], encoding: str | None = None
) -> Iterator[list[InputFile]]:
    """Folders become their files. What can be read only once is copied to a temporary file."""
    with tempfile.TemporaryDirectory(prefix="halluspan-") as scratch:
        sources: list[InputFile] = []

        def spool(name: str, stream: IO[bytes]) -> None:
            copy = Path(scratch, str(len(sources)))
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
            sources.append(InputFile(name, copy, encoding))

        for given in (os.fspath(path) for path in paths):
            path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises on "~$a")
            if given == STDIN:
                if sys.stdin is None:
                    raise InputError("standard input is closed")
                spool("standard input", sys.stdin.buffer)
            elif not given or not os.path.exists(path):  # noqa: PTH110 (Path's own can raise)
                raise InputError(f"{given[:300]}: no such file or folder")
            elif path.is_dir():
                if not (files := data_files(path)):
                    raise InputError(
                        f"{given}: the folder has no {', '.join(SUFFIXES)} or .xlsx file"
                    )
                for book in sorted(set(path.glob("[!.~]*.xlsx")) - set(files)):
                    log.warning("%s is not read, since the folder has other data files.", book)
                for file in files:
                    cells = _partition(file.parent.relative_to(path))
                    sources.append(InputFile(str(file), file, encoding, cells))
            elif path.is_file():
                sources.append(InputFile(given, path, encoding))
            elif path.is_char_device() and path.resolve() != Path(os.devnull):
                raise InputError(f"{given}: a device, not a file. Use - for standard input")
            else:
                with path.open("rb") as pipe:
                    spool(given, pipe)
        yield sources
