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
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from halluspan.errors import InputError
from halluspan.io.encoding import code_page, unicode_encoding
from halluspan.io.limits import LONGEST_LINE

STDIN = "-"
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")
SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, ".parquet")
BLANK = " \t\r\n\xa0\ufeff\x00\x1a"
"""White space, and what joining or padding files leaves between records."""
_UNDECODED = re.compile("[\udc80-\udcff]")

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

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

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

    def lines(self) -> Iterator[str]:
        """Each line with its own ending. Bytes that do not decode are left for `text_fault`."""
        self.encoding = self.encoding or self._find_encoding()
        with self.binary() as file:
            number = 1
            try:
                text = io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
                while line := text.readline(LONGEST_LINE + 1):
                    if len(line) > LONGEST_LINE:
                        cause = f"the line is over the limit of {LONGEST_LINE:,} characters"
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
            if name := unicode_encoding(file):
                return name
            file.seek(0)
            if not (found := code_page(file)):
                raise InputError(
                    f"{self.name}: not UTF-8 text, and its encoding is unclear. "
                    "Save it as UTF-8, or name its encoding with --encoding"
                )
        log.warning(
            "%s: read as %s, as in '%s'. If that is wrong, use --encoding.", self.name, *found
        )
        return found[0]


def suffix(path: Path | str) -> str:
    """The extension that names a format: `.jsonl` for `a.JSONL.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def data_files(folder: Path) -> list[Path]:
    """A folder's own data files, sorted, without hidden files and Office's lock files."""
    found = (path for path in folder.iterdir() if suffix(path) in SUFFIXES and path.is_file())
    return sorted(path for path in found if not path.name.startswith((".", "~$")))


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
                    raise InputError(f"{given}: the folder has no {', '.join(SUFFIXES)} file")
                sources += [InputFile(str(file), file, encoding) for file in files]
            elif path.is_file():
                sources.append(InputFile(given, path, encoding))
            elif path.is_char_device() and path.resolve() != Path(os.devnull):
                raise InputError(f"{given}: a device, not a file. Use - for standard input")
            else:
                with path.open("rb") as pipe:
                    spool(given, pipe)
        yield sources
