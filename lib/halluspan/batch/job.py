"""A detection job: records in, one output line each, with or without a journal.

A record that lacks evidence gets a line with the cause and null labels, or a guess would pass for
a verdict. A context that was retrieved is in its line, since the offsets of the spans' evidence
point into it.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from halluspan.batch.journal import Journal, Line, record_key
from halluspan.batch.ray_session import check_address
from halluspan.data.records import Record
from halluspan.evidence.config import SearchConfig
from halluspan.evidence.documents import is_document, list_files
from halluspan.evidence.retrieve import ERROR_COLUMN, Retrieved, Retriever, folder_of
from halluspan.files import detector_folder, digest, file_digest, read_json, stamps
from halluspan.probe.config import check_threshold
from halluspan.result import Result, has_evidence, needs_evidence
from halluspan.settings import Precision

LINE_FORMAT = 4
"""Lines with other keys do not mix in one output."""
NO_CONTEXT = "the record has no context to check its answer against"
NO_HITS = "the search found nothing to check the answer against"


@dataclass(frozen=True)
class Job:
    """What to do with each record. Making one checks the options, and loads no model."""

    detector: Path | None = None
    evidence: str | None = None
    threshold: float | None = None
    precision: Precision | None = None
    ray: str | None = None
    """`local` or a cluster's address; by default, this process."""
    workers: int | None = None
    search: SearchConfig = field(default_factory=SearchConfig)

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        detector_folder(self.detector)
        if self.ray is not None:
            check_address(self.ray)

    @property
    def folder(self) -> Path:
        return detector_folder(self.detector)

    @property
    def guess(self) -> bool:
        return self.evidence == "none"

    @cached_property
    def needs_evidence(self) -> bool:
        return needs_evidence(read_json(self.folder / "detector.json"))

    def unchecked(self, record: Record, error: str | None = None) -> Line | None:
        """The line of a record that must not reach the detector; None for any other.

        `error` is why its retrieval failed. What `halluspan evidence` wrote as failed stays so
        until it has a context.
        """
        if not (error or has_evidence(record) or self.guess):
            error = None if self.evidence else record.extra.get(ERROR_COLUMN)
            if not error and self.needs_evidence:
                error = NO_HITS if self.evidence else NO_CONTEXT
        if not error:
            return None
        names = ("hard_labels", "soft_labels", "score", "flagged", "guessing", "spans")
        empty = dict.fromkeys(names)
        return {"id": record.id, "lang": record.lang, **empty, ERROR_COLUMN: str(error)}

    def digest(self, inputs: str) -> str:
        """A hash of what decides the lines, given that of the input. Where they run does not."""
        folder = folder_of(self.evidence)
        documents = stamps(filter(is_document, list_files(folder))) if folder else []
        detector = file_digest(self.folder / "detector.json")  # it holds the weights' hash
        search = self.search.model_dump(exclude={"rate"}, exclude_defaults=True)
        options = (self.evidence, documents, self.threshold, self.precision, *search.items())
        return digest(version("halluspan"), LINE_FORMAT, inputs, detector, options)

    def run(self, records: Iterable[Record]) -> Generator[Line, None, None]:
        """The lines in input order, as they are finished."""
        retriever = None if self.evidence is None else Retriever(self.evidence, **dict(self.search))
        failures: deque[Line | None] = deque()

        def with_context(line: Line, context: str | None) -> Line:
            return line | {"context": context} if retriever else line

        def usable() -> Iterator[Record]:
            for found in retriever.retrieve(records) if retriever else map(Retrieved, records):
                failure = self.unchecked(found.record, found.error)
                failures.append(failure and with_context(failure, None))
                if not failure:
                    yield found.record

        with closing(self._detect(usable())) as results:
            for result in results:
                while failure := failures.popleft():
                    yield failure
                yield with_context(result.as_json(), result.record.context)
        yield from filter(None, failures)

    def resume(
        self, records: Iterable[Record], journal: Journal, advance: Callable[[], object]
    ) -> Iterator[Line]:
        """Do what the journal lacks, then give every line. `records` is read more than once."""
        failed: dict[str, Line] = {}
        if keys := [key for key in map(record_key, records) if key not in journal]:
            with closing(self.run(r for r in records if record_key(r) not in journal)) as lines:
                for key, line in zip(keys, lines, strict=True):
                    if ERROR_COLUMN in line:
                        failed[key] = line
                    else:
                        journal.add(key, line)
                    advance()
        return (failed.get(key) or journal[key] for key in map(record_key, records))

    def _detect(self, records: Iterator[Record]) -> Generator[Result, None, None]:
        if not (first := next(records, None)):  # then no model is loaded
            return
        from halluspan.batch import cluster
        from halluspan.detector import Detector

        records = chain([first], records)
        options: dict[str, Any] = {"threshold": self.threshold, "guess": self.guess}
        if self.ray is None:
            detector = Detector.load(self.folder, precision=self.precision)
            yield from detector.stream(records, **options)
        else:
            place = self.ray, self.workers
            yield from cluster.detect(self.folder, records, *place, self.precision, **options)
