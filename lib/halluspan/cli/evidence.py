"""`halluspan evidence`: the records again, with `context` filled in."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from halluspan.cli import options
from halluspan.cli.inputs import Column, Encoding, Files, SkipBad, open_inputs
from halluspan.cli.options import option
from halluspan.data.records import SOURCES_COLUMN
from halluspan.evidence.retrieve import ERROR_COLUMN, WORKERS, Retrieved, Retriever
from halluspan.io.writers import record_row, write_rows
from halluspan.progress import progress

log = logging.getLogger(__name__)


def evidence(
    files: Files,
    source: Annotated[str, option("--source SOURCE", options.SOURCES)],
    output: options.OutputFile = None,
    planner: options.PlannerName = None,
    model: options.Model = None,
    results: options.Results = None,
    workers: Annotated[int, option("--workers", "Records fetched at once.", min=1)] = WORKERS,
    rate: options.Rate = None,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Retrieve evidence for each record, and write it as the record's context."""
    search = options.search_config(planner=planner, model=model, rate=rate, results=results)
    options.check_outputs([output] if output else [], files, source)
    causes: Counter[str] = Counter()
    found: Counter[bool] = Counter()
    with open_inputs(files, column, skip_bad, encoding) as records:
        retriever = Retriever(source, workers=workers, **dict(search))

        def rows() -> Iterator[dict[str, Any]]:
            for result in progress("evidence", retriever.retrieve(records), len(records)):
                if result.error:
                    causes[result.error] += 1
                else:
                    found[bool(result.record.context)] += 1
                yield _row(result)

        try:
            write_rows(rows(), output)
        finally:
            if (usage := retriever.usage).requests:
                log.info("%d LLM requests used %d prompt and %d completion tokens.", *usage)
    total, some, none = len(records), found[True], found[False]
    log.info("Evidence for %d of %d records, nothing found for %d.", some, total, none)
    options.stop_for(causes, total, "no context. Run the command again to retry just those.")


def _row(result: Retrieved) -> dict[str, Any]:
    """The columns of an earlier run are replaced, so its output can be the input of a retry."""
    own = {
        "evidence_claims": list(result.claims),
        "evidence_queries": list(result.queries),
        SOURCES_COLUMN: [] if result.error else result.record.extra.get(SOURCES_COLUMN, []),
        ERROR_COLUMN: result.error,
    }
    extra = {name: value for name, value in result.record.extra.items() if name not in own}
    row = record_row(replace(result.record, extra=extra)) | own
    return row | {"context": None} if result.error else row
