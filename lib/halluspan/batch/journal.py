"""A job's finished lines, kept beside its output so that an interrupted job resumes.

The journal is only ever appended to. Its name holds a hash of the job, and each line a hash of
its record, so a line is reused only for the same text under the same options. Lines may come in
any order, since a record that failed is tried again after those that followed it. Each has a
checksum: one that was damaged, though it may still parse, is done again.
"""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from halluspan.data.records import Record
from halluspan.errors import HalluspanError
from halluspan.files import digest
from halluspan.io.table_writers import json_text

log = logging.getLogger(__name__)

Line = dict[str, Any]


def record_key(record: Record) -> str:
    return digest(record.id, record.lang, record.question, record.answer, record.context)[:16]


def _checksum(line: Line) -> str:
    return digest(json_text(line | {"checksum": None}))[:16]


class Journal:
    """Lines by the key of their record. Only their places in the file are held in memory."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self._file = path, file
        self._places: dict[str, int] = {}
        place = file.seek(0)
        for text in file:
            if not text.endswith(b"\n"):
                break
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                if (line := json.loads(text))["checksum"] == _checksum(line):
                    self._places[line["record"]] = place
            place += len(text)
        file.truncate(place)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Line:
        self._file.seek(self._places[key])
        line = json.loads(self._file.readline())
        del line["record"], line["checksum"]
        return line

    def add(self, key: str, line: Line) -> None:
        place = self._file.seek(0, 2)
        line = line | {"record": key}
        self._file.write(json_text(line | {"checksum": _checksum(line)}).encode() + b"\n")
        self._file.flush()
        self._places[key] = place

    def clear(self) -> None:
        """The output is complete, so nothing is left to resume."""
        self._places.clear()


@contextmanager
def open_journal(output: Path, job: str) -> Iterator[Journal]:
    """The journal of the job with this hash. It is deleted afterwards if it holds nothing."""
    if output.is_symlink():
        output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    path = output.with_name(f"{output.name}.{job[:12]}.partial")
    with _locked(output):
        pattern = re.escape(output.name) + r"\.[0-9a-f]{12}\.partial"
        for other in output.parent.iterdir():
            if other != path and re.fullmatch(pattern, other.name):
                log.warning("%s is from another input, detector or options: not used.", other)
        path.touch(0o600)  # it holds the user's text
        journal = None
        try:
            with path.open("a+b") as file:
                journal = Journal(path, file)
                yield journal
        finally:
            if journal:
                log.info("%d finished records are kept in %s.", len(journal), path)
                log.info("Run the same command again to do the rest.")
            elif journal is not None:
                path.unlink(missing_ok=True)


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    """The system frees this lock when a process dies, so a file left behind stops nobody."""
    path = output.with_name(f".{output.name}.lock")
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise HalluspanError(
            f"{output}: another job is writing this file. Wait for it, or choose another output."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file
            path.unlink()
        lock.release()
