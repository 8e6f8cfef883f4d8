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
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, cast
from urllib.parse import unquote

from halluspan.errors import InputError
from halluspan.progress import warn_once

STDIN = "-"
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
BLANK = " \t\r\n\xa0\ufeff\x00\x1a"
"""White space, and what joining or padding files leaves between records."""
LONGEST_LINE = 100_000_000
"""Every field at its limit fits, even as JSON escapes."""
SAMPLE_BYTES = 200_000
SURE = 0.15
"""Below this confidence, chardet takes one code page for another."""
_ADVICE = "Save it as UTF-8. Or name its encoding with --encoding"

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
    notice: Callable[[str], None] = field(default_factory=lambda: warn_once(log))

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if it is gzipped."""
        try:
            with self.path.open("rb") as file:
                packed = file.peek().startswith(b"\x1f\x8b")
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{self.name}: the gzip file is cut off or damaged") from None
        except PermissionError:
            raise InputError(f"{self.name}: no permission to read it") from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Line endings stay as they are. Bytes that do not decode are left for `text_fault`."""
        self.encoding = self.encoding or self._detected()
        with self.binary() as file:
            try:
                yield io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}.") from None
            except UnicodeError:
                raise InputError(f"{self.name}: cut off, or not {self.encoding} text") from None

    def lines(self, longest: int = LONGEST_LINE) -> Iterator[str]:
        with self.text() as file:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    cause = f"the line is over the limit of {longest:,} characters"
                    raise InputError(f"{self.place(number)}: {cause}")
                yield line.lstrip("\ufeff") if number == 1 else line

    def text_fault(self, text: str) -> str | None:
        if found := re.search("[\udc80-\udcff]", text):
            return f"byte 0x{ord(found[0]) - 0xDC00:02X} is not valid {self.encoding}. {_ADVICE}"
        return None

    def _detected(self) -> str:
        with self.binary() as file:
            sample = file.read(SAMPLE_BYTES + 1)
        if sample.isascii() and b"\0" not in sample[:2]:  # one control code would mislead chardet
            return "utf-8"
        import chardet

        guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, compat_names=False)
        if not (name := guess["encoding"]):
            raise InputError(f"{self.name}: this is no text file, but {guess['mime_type']}")
        if guess["confidence"] < SURE:
            raise InputError(f"{self.name}: it is not UTF-8, and its encoding is unsure. {_ADVICE}")
        if not name.startswith("utf"):
            seen = b" ".join(w for w in sample.split() if not w.isascii()).decode(name, "replace")
            self.notice(f"{self.name}: read as {name}, as in {seen[:40]!r}. Wrong? {_ADVICE}.")
        return name


def suffix(path: Path | str) -> str:
    """The extension that names a format: `.jsonl` for `a.JSONL.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def data_files(folder: Path) -> list[Path]:
    """A folder's own data files; failing those, its workbooks or its `KEY=VALUE` folders' files.

    A workbook beside a CSV file is usually its original. Hidden and lock files are left out.
    """
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    partitions = [path for path in paths if "=" in path.name and path.is_dir()]
    return (
        [path for path in paths if suffix(path) in SUFFIXES and path.is_file()]
        or [path for path in paths if suffix(path) == ".xlsx" and path.is_file()]
        or [file for path in partitions for file in data_files(path)]
    )


def _folder(folder: Path, encoding: str | None) -> Iterator[InputFile]:
    if not (files := data_files(folder)):
        raise InputError(f"{folder}: the folder has no {', '.join(SUFFIXES)} or .xlsx file")
    for book in sorted(set(folder.glob("[!.~]*.xlsx")) - set(files)):
        log.warning("%s is not read, since the folder has other data files.", book)
    for file in files:
        pairs = (map(unquote, name.split("=", 1)) for name in file.parent.relative_to(folder).parts)
        cells = {key: None if cell == "__HIVE_DEFAULT_PARTITION__" else cell for key, cell in pairs}
        yield InputFile(str(file), file, encoding, cells)


@contextmanager
def open_sources(paths: Iterable[Any], encoding: str | None = None) -> Iterator[list[InputFile]]:
    """Folders become their files. What can be read only once is copied to a temporary file."""
    with ExitStack() as stack:
        sources: list[InputFile] = []
        for given in map(os.fspath, paths):
            # Path's own expanduser raises on "~$a", and its exists on a long name.
            path, is_stdin = Path(os.path.expanduser(given)), given == STDIN  # noqa: PTH111
            if not (sys.stdin if is_stdin else given and os.path.exists(path)):  # noqa: PTH110
                raise InputError(f"{given[:300]}: no such file or folder")
            if path.is_char_device() and path.resolve() != Path(os.devnull):
                raise InputError(f"{given}: a device, not a file. Use - for standard input")
            if not is_stdin and (path.is_dir() or path.is_file()):
                sources += (
                    _folder(path, encoding) if path.is_dir() else [InputFile(given, path, encoding)]
                )
                continue
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
            with copy.open("wb") as file:
                pipe = sys.stdin.buffer if is_stdin else stack.enter_context(path.open("rb"))
                shutil.copyfileobj(pipe, file)
            sources.append(InputFile("standard input" if is_stdin else given, copy, encoding))
        yield sources
