"""Fill in the context of records: plan queries, search, and join the hits.

Records are fetched by a pool of threads and come back in input order. A record that any of its
requests fails is reported as failed: partial evidence would pass for complete.
"""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.evidence.config import SearchConfig
from halluspan.evidence.plan import Plan, Usage, plan_by_rules
from halluspan.evidence.service import STOPPED
from halluspan.evidence.source import Hit, RetrievalError, Source, with_hits

log = logging.getLogger(__name__)

WEB_SOURCES = ("duckduckgo", "wikipedia")
LOOKED_UP = ("recorded", "recorded-search", "none")
NAMED_SOURCES = (*WEB_SOURCES, *LOOKED_UP)
ERROR_COLUMN = "evidence_error"
"""Where a written record has the cause of its failure."""
WORKERS = 8
LOOK_AHEAD = 4
"""Records read ahead per worker, so that one slow record does not idle the others."""


@dataclass(frozen=True)
class Retrieved:
    record: Record
    """The record with its new context; after an error, the record as it came."""
    claims: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()
    hits: tuple[Hit, ...] = ()
    error: str | None = None


class Retriever:
    """Evidence from one of the NAMED_SOURCES, a folder or your own `Source`.

    `options` are the fields of `SearchConfig`.
    """

    def __init__(
        self, source: str | Path | Source, *, workers: int = WORKERS, **options: object
    ) -> None:
        if workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        search = SearchConfig.parse(options, "Retriever")
        self._name, self._workers, self._results, self._llm = source, workers, search.results, None
        self._source = None if source in LOOKED_UP else _open(source, search.rate)
        self.query_writer = None if self._source is None else "rules"
        """Or else the name of the LLM."""
        if self._source is None or search.planner == "rules":
            return
        set_up = (os.getenv("OPENAI_API_KEY", "") + os.getenv("OPENAI_BASE_URL", "")).strip()
        if set_up and (search.planner == "llm" or source in WEB_SOURCES):
            from halluspan.evidence.llm import LlmPlanner

            self._llm, self.query_writer = LlmPlanner(search.model, search.rate), search.model
            log.info("Claims and queries are written by %s.", search.model)
        elif search.planner == "llm":
            raise InputError("the llm planner needs OPENAI_API_KEY, or a server's OPENAI_BASE_URL")
        else:
            reason = "OPENAI_API_KEY is not set" if source in WEB_SOURCES else "No LLM is asked"
            log.info("%s: the queries are the question and the answer's sentences.", reason)

    @property
    def usage(self) -> Usage:
        """The LLM requests and tokens used so far."""
        return Usage(*map(sum, zip(*self._llm.used, strict=True))) if self._llm else Usage()

    def retrieve(self, records: Iterable[Record]) -> Iterator[Retrieved]:
        """One result per record, in order. A wrong key or an empty quota raises at once."""
        if self._source is None:
            return map(self._look_up, records)
        return self._search_all(self._source, records)

    def _look_up(self, record: Record) -> Retrieved:
        from halluspan.datasets.mushroom import recorded_evidence, recorded_search

        read = recorded_evidence if self._name == "recorded" else recorded_search
        try:
            context = "" if self._name == "none" else read(record)
        except InputError as error:
            return Retrieved(record, error=str(error))
        return Retrieved(replace(with_hits(record, ()), context=context))

    def _search_all(self, source: Source, records: Iterable[Record]) -> Iterator[Retrieved]:
        stopped: Future[None] = Future()
        pool = ThreadPoolExecutor(self._workers, initializer=STOPPED.set, initargs=(stopped,))
        pending: deque[Future[Retrieved]] = deque()
        try:
            for number, record in enumerate(records):
                if not number and (index := getattr(source, "index_without", None)):
                    index(getattr(record.extra, "files", ()))  # answers would confirm themselves
                pending.append(pool.submit(self._search, source, record))
                while pending and (pending[0].done() or len(pending) >= LOOK_AHEAD * self._workers):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            stopped.cancel()
            pool.shutdown(wait=False, cancel_futures=True)

    def _search(self, source: Source, record: Record) -> Retrieved:
        plan = Plan()
        try:
            plan = self._llm.plan(record) if self._llm else plan_by_rules(record)
            found = [source.search(query, record.lang, self._results) for query in plan.queries]
        except (RetrievalError, TimeoutError, ConnectionError) as error:
            return Retrieved(record, plan.claims, plan.queries, error=str(error) or repr(error))
        except Exception as error:
            with suppress(InvalidStateError):
                STOPPED.get().set_exception(error)
            raise
        hits = tuple(dict.fromkeys(hit for some in found for hit in some))
        return Retrieved(with_hits(record, hits), plan.claims, plan.queries, hits)


def folder_of(source: object) -> Path | None:
    """The folder of documents that `source` names, if it is one."""
    if not isinstance(source, str | Path) or source in ("", *NAMED_SOURCES):
        return None
    return folder.resolve() if (folder := Path(source).expanduser()).is_dir() else None


def _open(source: str | Path | Source, rate: float | None) -> Source:
    if source == "duckduckgo":
        from halluspan.evidence.duckduckgo import DuckDuckGo

        return DuckDuckGo(rate)
    if source == "wikipedia":
        from halluspan.evidence.wikipedia import Wikipedia

        return Wikipedia(rate)
    if isinstance(source, Source):
        return source
    if folder := folder_of(source):
        from halluspan.evidence.folder import Folder

        return Folder(folder)
    raise InputError(
        f"{str(source)!r} is not a source: name {', '.join(NAMED_SOURCES)} or a folder of documents"
    )
