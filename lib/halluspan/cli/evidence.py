"""`halluspan evidence`: the records again, with `context` filled in."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.cli.inputs import Column, Encoding, Files, SkipBad, open_inputs
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.config import MODEL, RESULTS, Planner, SearchConfig
from halluspan.evidence.documents import TEXT_SUFFIXES
from halluspan.evidence.retrieve import ERROR_COLUMN, NAMED_SOURCES, WORKERS, Retrieved, Retriever
from halluspan.io.writers import record_row, refuse_overwrite, write_rows
from halluspan.progress import progress

log = logging.getLogger(__name__)

CAUSES_SHOWN = 5

PlannerOption = Annotated[
    Planner | None,
    typer.Option(
        help="Who writes the queries. Default: auto, which is an LLM if the source is on the web "
        "and OPENAI_API_KEY or OPENAI_BASE_URL is set, or else rules."
    ),
]
ModelOption = Annotated[
    str | None, typer.Option(help=f"The LLM that writes claims and queries. Default: {MODEL}.")
]
ResultsOption = Annotated[
    int | None, typer.Option(min=1, help=f"Hits per query. Default: {RESULTS}.")
]
RateOption = Annotated[
    float | None,
    typer.Option(help="Requests a second to each service, or inf. Default: a polite rate."),
]


def search_config(**options: object) -> SearchConfig:
    """The options that were given, and the defaults of the others."""
    given = {name: value for name, value in options.items() if value is not None}
    return SearchConfig.parse(given, "options")


def evidence(
    files: Files,
    source: Annotated[
        str,
        typer.Option(
            "--source",
            metavar="SOURCE",
            help="duckduckgo, wikipedia, a folder of documents, recorded or none.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .jsonl, .csv, .tsv or .parquet file. Default: standard output.",
        ),
    ] = None,
    planner: PlannerOption = None,
    model: ModelOption = None,
    results: ResultsOption = None,
    workers: Annotated[int, typer.Option(min=1, help="Records fetched at once.")] = WORKERS,
    rate: RateOption = None,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Retrieve evidence for each record, and write it as the record's context."""
    search = search_config(planner=planner, model=model, rate=rate, results=results)
    refuse_overwrite([output], files)
    refuse_output_in_source(output, source)
    causes: Counter[str] = Counter()
    empty = 0
    with open_inputs(files, column, skip_bad, encoding) as records:
        retriever = Retriever(source, workers=workers, **search.model_dump())

        def rows() -> Iterator[dict[str, Any]]:
            nonlocal empty
            for result in progress("evidence", retriever.retrieve(records), len(records)):
                if result.error:
                    causes[result.error] += 1
                elif not result.record.context:
                    empty += 1
                yield _row(result)

        try:
            write_rows(rows(), output)
        finally:
            if (usage := retriever.usage).requests:
                log.info(
                    "%s used %d prompt and %d completion tokens in %d requests.",
                    search.model, usage.prompt_tokens, usage.completion_tokens, usage.requests,
                )  # fmt: skip
    total, failed = len(records), causes.total()
    log.info(
        "Evidence for %d of %d records, nothing found for %d.", total - failed - empty, total, empty
    )
    for cause, count in causes.most_common(CAUSES_SHOWN):
        log.warning("%d failed: %s", count, cause)
    if failed:
        raise HalluspanError(
            f"{failed} of {total} records failed, and have the cause in {ERROR_COLUMN}. "
            "Run the command again to retry just those."
        )


def _row(result: Retrieved) -> dict[str, Any]:
    """The columns of an earlier run are replaced, so its output can be the input of a retry."""
    own = {
        "evidence_claims": list(result.claims),
        "evidence_queries": list(result.queries),
        ERROR_COLUMN: result.error,
    }
    extra = {name: value for name, value in result.record.extra.items() if name not in own}
    row = record_row(replace(result.record, extra=extra)) | own
    return row | {"context": None} if result.error else row


def refuse_output_in_source(output: Path | None, source: str) -> None:
    if not output or source in ("", *NAMED_SOURCES) or output.suffix.lower() not in TEXT_SUFFIXES:
        return
    if output.resolve().is_relative_to(Path(source).expanduser().resolve()):
        raise InputError(
            f"{output}: it is in the folder of documents, so the next run would search it. "
            "Choose an output outside that folder."
        )
