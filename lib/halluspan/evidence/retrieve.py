"""Fill in the context of records: plan queries, search, and join the hits.

Records are fetched by a pool of threads and come back in input order. A record that any of its
requests fails is reported as failed: partial evidence would pass for complete.
"""

import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.evidence.config import MODEL, RESULTS, Planner, SearchConfig
from halluspan.evidence.llm import LlmPlanner, Usage, llm_is_configured
from halluspan.evidence.plan import Plan, plan_by_rules
from halluspan.evidence.service import STOPPED
from halluspan.evidence.source import Hit, RetrievalError, Source, join_hits

log = logging.getLogger(__name__)

WEB_SOURCES = ("duckduckgo", "wikipedia")
LOOKED_UP = ("none", "recorded", "recorded-search")
NAMED_SOURCES = (*LOOKED_UP, *WEB_SOURCES)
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

    `rate` is requests a second to each service: None for its default, `math.inf` for no limit.
    `results` is hits per query. The `auto` planner asks an LLM only if one is configured and
    `source` names a web source, since the text leaves the machine then anyway.
    """

    def __init__(
        self,
        source: str | Path | Source,
        *,
        model: str = MODEL,
        workers: int = WORKERS,
        rate: float | None = None,
        results: int = RESULTS,
        planner: Planner = "auto",
    ) -> None:
        if workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        SearchConfig.parse({"planner": planner, "rate": rate, "results": results}, "Retriever")
        self._workers, self._results = workers, results
        self._name = source
        self._source = None if source in LOOKED_UP else _open(source, rate)
        automatic = planner == "auto" and source in WEB_SOURCES
        with_llm = planner == "llm" or (automatic and llm_is_configured())
        self._llm = LlmPlanner(model, rate) if self._source is not None and with_llm else None
        if self._llm:
            log.info("Claims and queries are written by %s.", model)
        elif self._source is not None and planner == "auto":
            log.info(
                "%s: the queries are the question and the answer's sentences.",
                "OPENAI_API_KEY is not set" if automatic else "No LLM is asked",
            )

    @property
    def usage(self) -> Usage:
        """The LLM requests and tokens used so far."""
        return self._llm.usage if self._llm else Usage()

    def retrieve(self, records: Iterable[Record]) -> Iterator[Retrieved]:
        """One result per record, in order. A wrong key or an empty quota raises at once."""
        if self._source is None:
            return map(self._look_up, records)
        if refresh := getattr(self._source, "refresh", None):
            refresh()
        return self._search_all(self._source, records)

    def _look_up(self, record: Record) -> Retrieved:
        if self._name == "none":
            return Retrieved(replace(record, context=""))
        from halluspan.datasets.mushroom import recorded_evidence, recorded_search

        read = recorded_evidence if self._name == "recorded" else recorded_search
        try:
            return Retrieved(replace(record, context=read(record)))
        except InputError as error:
            return Retrieved(record, error=str(error))

    def _search_all(self, source: Source, records: Iterable[Record]) -> Iterator[Retrieved]:
        stopped = threading.Event()
        causes: list[Exception] = []

        def work(record: Record) -> Retrieved:
            try:
                return self._search(source, record)
            except Exception as error:
                causes.append(error)
                stopped.set()
                raise

        pool = ThreadPoolExecutor(self._workers, initializer=STOPPED.set, initargs=(stopped,))
        pending: deque[Future[Retrieved]] = deque()
        try:
            for record in records:
                pending.append(pool.submit(work, record))
                while pending and (pending[0].done() or len(pending) >= LOOK_AHEAD * self._workers):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except CancelledError:
            raise causes[0] from None
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _search(self, source: Source, record: Record) -> Retrieved:
        plan = Plan()
        try:
            plan = self._llm.plan(record) if self._llm else plan_by_rules(record)
            found = [source.search(query, record.lang, self._results) for query in plan.queries]
        except (RetrievalError, TimeoutError, ConnectionError) as error:
            return Retrieved(record, plan.claims, plan.queries, error=str(error) or repr(error))
        hits = tuple(dict.fromkeys(hit for some in found for hit in some))
        return Retrieved(replace(record, context=join_hits(hits)), plan.claims, plan.queries, hits)


def _open(source: str | Path | Source, rate: float | None) -> Source:
    if source == "duckduckgo":
        from halluspan.evidence.duckduckgo import DuckDuckGo

        return DuckDuckGo(rate)
    if source == "wikipedia":
        from halluspan.evidence.wikipedia import Wikipedia

        return Wikipedia(rate)
    if isinstance(source, Source):
        return source
    if isinstance(source, str | Path) and source != "" and Path(source).expanduser().is_dir():
        from halluspan.evidence.folder import Folder

        return Folder(source)
    raise InputError(
        f"{str(source)!r} is not a source: name {', '.join(NAMED_SOURCES)} or a folder of documents"
    )
