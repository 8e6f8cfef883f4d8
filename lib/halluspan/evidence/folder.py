"""Offline search in a folder of documents, with BM25 over passages of a few sentences.

The index is cached as one zip file: it is replaced in one step, so runs can share it, and the
zip's checksums reveal damage. It is rebuilt when any file's name, size or time differs.
"""

import json
import logging
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import bm25s
import numpy as np

from halluspan import text
from halluspan.errors import InputError
from halluspan.evidence.documents import SUFFIXES, list_files, read_documents
from halluspan.evidence.plan import text_runs
from halluspan.evidence.source import Hit
from halluspan.files import atomic, cache_dir, digest, file_digest

log = logging.getLogger(__name__)
logging.getLogger("bm25s").setLevel(logging.WARNING)

FORMAT = 1
PASSAGE = 800
"""Characters in a passage, at most."""
WEAKEST = 0.3
"""The least share of the best score that a hit needs. Nearly any passage shares some n-gram."""


class _Index(NamedTuple):
    state: str
    passages: list[Hit]
    bm25: bm25s.BM25


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self._cached = cache_dir() / "evidence" / "folders" / f"{digest(str(self.path))[:40]}.zip"
        files, others = list_files(self.path)
        if others:
            log.warning(
                "%s: %d file(s) are not searched, such as %s. Only %s are read.",
                path, len(others), others[0].name, ", ".join(SUFFIXES),
            )  # fmt: skip
        self._index = self._open(files)

    def refresh(self) -> None:
        """Take in the files that were added, changed or removed since the last look."""
        files, _ = list_files(self.path)
        if _state(files) != self._index.state:
            self._index = self._open(files)

    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        _, passages, bm25 = self._index
        if not (known := bm25.get_tokens_ids(list(dict.fromkeys(text.terms(query))))):
            return []
        scores = bm25.get_scores(known)
        strong = np.flatnonzero(scores > WEAKEST * scores.max())
        return [passages[i] for i in strong[np.argsort(-scores[strong], kind="stable")[:limit]]]

    def _open(self, files: list[Path]) -> _Index:
        state = _state(files)
        if index := _load(self._cached, state):
            return index
        passages: dict[tuple[str, str], Hit] = {}
        for file in files:
            for document in read_documents(file, self.path):
                for run in text_runs(document.text, PASSAGE):
                    passages.setdefault((document.title, run), document._replace(text=run))
        if not passages:
            raise InputError(f"{self.path}: no text to search in {', '.join(SUFFIXES)} files")
        # Numbers take a fraction of the memory that a list of n-gram strings would.
        numbers: dict[str, int] = {}
        corpus = [
            [numbers.setdefault(term, len(numbers)) for term in text.terms(f"{title}\n{run}")]
            for title, run in passages
        ]
        bm25 = bm25s.BM25()
        bm25.index((corpus, numbers), show_progress=False)
        index = _Index(state, list(passages.values()), bm25)
        _save(self._cached, index)
        return index


def _state(files: list[Path]) -> str:
    """Everything that an index depends on, the rules that make its terms included."""
    stats = [(str(file), file.stat()) for file in files]
    listing = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    return digest(FORMAT, bm25s.__version__, file_digest(Path(text.__file__)), listing)


def _save(path: Path, index: _Index) -> None:
    with atomic(path) as scratch, ZipFile(scratch, "w") as archive, TemporaryDirectory() as parts:
        archive.writestr("about.json", json.dumps({"format": FORMAT, "state": index.state}))
        archive.writestr("passages.json", json.dumps(index.passages))
        index.bm25.save(parts, show_progress=False)
        for part in Path(parts).iterdir():
            archive.write(part, part.name)


def _load(path: Path, state: str) -> _Index | None:
    """The cached index; None if it is absent, damaged or out of date."""
    try:
        with ZipFile(path) as archive, TemporaryDirectory() as parts:
            if json.loads(archive.read("about.json")) != {"format": FORMAT, "state": state}:
                return None
            archive.extractall(parts)
            passages = [Hit(*row) for row in json.loads(archive.read("passages.json"))]
            return _Index(state, passages, bm25s.BM25.load(parts, show_progress=False))
    except (OSError, BadZipFile, EOFError, KeyError, ValueError, RuntimeError, zlib.error):
        return None
