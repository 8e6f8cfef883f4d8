"""Offline search in a folder of documents, with BM25 over hits of a few sentences.

The index is cached as one zip file: it is replaced in one step, so runs can share it, and
the checksums reveal damage. It is rebuilt when any file's name, size or time differs.
"""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

import bm25s
import numpy as np

from halluspan import text
from halluspan.errors import InputError
from halluspan.evidence.cache import write_cached
from halluspan.evidence.documents import SUFFIXES, is_document, list_files, read_documents
from halluspan.evidence.markdown import cut
from halluspan.evidence.source import Hit
from halluspan.files import cache_dir, digest, source_digest, stamps

log = logging.getLogger(__name__)
logging.getLogger("bm25s").setLevel(logging.WARNING)

PASSAGE = 800
"""Characters in a hit, at most, apart from its headings and table header."""
WEAKEST = 0.3
"""The least share of the best score that a hit needs. Nearly any text shares some n-gram."""


class _Index(NamedTuple):
    state: str
    hits: list[list[str]]
    notices: list[str]
    bm25: bm25s.BM25


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._cached = path, f"evidence/folders/{digest(str(path))[:40]}.zip"
        self._index = _Index("", [], [], bm25s.BM25())

    def index_without(self, skip: Iterable[Path]) -> None:
        """Take in the files that were added, changed or removed since the last look."""
        files = list_files(self.path, skip)
        documents = list(filter(is_document, files))
        changes = [file.stat().st_ctime_ns for file in documents]  # a copy can keep its mtime
        rules = source_digest([Path(text.__file__), *Path(__file__).parent.glob("*.py")])
        state = digest(bm25s.__version__, rules, stamps(documents), changes)
        if state != self._index.state:
            if others := [file.name for file in files if not is_document(file)]:
                notice = "%s: %d file(s) are not searched, such as %s. Only %s are read."
                log.warning(notice, self.path, len(others), others[0], ", ".join(SUFFIXES))
            self._index = self._load(state) or self._build(state, documents)
            for notice in self._index.notices:
                log.warning("%s", notice)
        if not self._index.hits:
            raise InputError(f"{self.path}: no text to search in {', '.join(SUFFIXES)} files")

    def search(self, query: str, lang: str, limit: int) -> list[Hit]:
        _, hits, _, bm25 = self._index
        if not (known := bm25.get_tokens_ids(list(dict.fromkeys(text.terms(query))))):
            return []
        scores = bm25.get_scores(known)
        strong = np.flatnonzero(scores > WEAKEST * scores.max())
        best = strong[np.argsort(-scores[strong], kind="stable")[:limit]]
        return [Hit(*hits[number]) for number in best]

    def _build(self, state: str, files: list[Path]) -> _Index:
        notices: list[str] = []
        hits: dict[tuple[str, str], list[str]] = {}
        for file in files:
            for title, whole, url in read_documents(file, self.path, notices.append):
                for part in cut(whole, PASSAGE):
                    hits.setdefault((title, part), [title, part, url])
        index = _Index(state, list(hits.values()), notices, bm25s.BM25())
        # Numbers take a fraction of the memory that a list of n-gram strings would.
        ids: dict[str, int] = {}
        if corpus := [
            [ids.setdefault(t, len(ids)) for t in text.terms("\n".join(h))] for h in hits
        ]:
            index.bm25.index((corpus, ids), show_progress=False)
            with TemporaryDirectory() as parts, ZipFile(packed := BytesIO(), "w") as archive:
                index.bm25.save(parts, show_progress=False)
                archive.writestr("about.json", json.dumps([state, index.hits, notices]))
                for saved in Path(parts).iterdir():
                    archive.write(saved, saved.name)
            write_cached(cache_dir(), self._cached, packed.getvalue())
        return index

    def _load(self, state: str) -> _Index | None:
        """The cached index; None if it is absent, out of date, or damaged in any way."""
        with suppress(Exception), ZipFile(cache_dir() / self._cached) as archive:
            saved_state, hits, notices = json.loads(archive.read("about.json"))
            if saved_state == state:
                with TemporaryDirectory() as parts:
                    archive.extractall(parts)
                    return _Index(state, hits, notices, bm25s.BM25.load(parts, show_progress=False))
        return None
