"""`halluspan detect`: the spans of each record of some files, or of one answer."""

import io
import logging
import sys
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from halluspan.cli.evidence import (
    CAUSES_SHOWN,
    ModelOption,
    PlannerOption,
    RateOption,
    ResultsOption,
    refuse_output_in_source,
    search_config,
)
from halluspan.cli.inputs import Column, Encoding, Inputs, OptionalFiles, SkipBad, open_inputs
from halluspan.cli.options import DetectorName
from halluspan.data.records import Record
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.retrieve import ERROR_COLUMN
from halluspan.io.opening import STDIN
from halluspan.io.readers import make_record
from halluspan.io.writers import is_stream, refuse_overwrite, with_columns, write_rows
from halluspan.progress import progress
from halluspan.settings import Precision

if TYPE_CHECKING:
    from halluspan.batch.job import Job
    from halluspan.batch.journal import Line
    from halluspan.highlight import Highlight

log = logging.getLogger(__name__)


def _option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **more)


def detect(
    files: OptionalFiles = None,
    question: Annotated[
        str | None, _option("TEXT", "The question of --answer.", "--question", "-q")
    ] = None,
    answer: Annotated[
        str | None, _option("TEXT", "One answer to check, in place of files.", "--answer", "-a")
    ] = None,
    context: Annotated[
        list[str] | None,
        _option("TEXT", "Evidence for --answer. Can be repeated.", "--context", "-c"),
    ] = None,
    lang: Annotated[str | None, _option("CODE", "The language of --answer.", "--lang")] = None,
    output: Annotated[
        Path | None,
        _option(
            "FILE",
            "A .jsonl, .csv, .tsv or .parquet file. Default: standard output. "
            "An interrupted job with an output file resumes.",
            "--output",
            "-o",
        ),
    ] = None,
    html: Annotated[
        Path | None, _option("PAGE", "Also write the highlighted answers as a page.", "--html")
    ] = None,
    evidence: Annotated[
        str | None,
        _option(
            "SOURCE",
            "duckduckgo, wikipedia, a folder of documents, recorded or none. "
            "Default: the record's context.",
            "--evidence",
        ),
    ] = None,
    detector: DetectorName = None,
    threshold: Annotated[
        float | None,
        _option(
            "T",
            "Mark the characters with at least this probability. Default: the fitted rule.",
            "--threshold",
        ),
    ] = None,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Copy the input's columns to the output.")
    ] = False,
    precision: Annotated[
        Precision | None, typer.Option(help="The backbone's arithmetic. Default: the detector's.")
    ] = None,
    ray: Annotated[bool, typer.Option("--ray", help="Run on Ray, one model per worker.")] = False,
    ray_address: Annotated[
        str | None,
        _option("ADDRESS", "HOST:PORT of a cluster. Default: this machine.", "--ray-address"),
    ] = None,
    workers: Annotated[
        int | None,
        _option("N", "Ray workers. Default: one per GPU, or per four CPUs.", "--workers", min=1),
    ] = None,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    planner: PlannerOption = None,
    model: ModelOption = None,
    results: ResultsOption = None,
    rate: RateOption = None,
) -> None:
    """Mark the hallucinated spans of each record's answer, or of one answer given with -a."""
    from halluspan.batch.job import Job

    if bool(files) == (answer is not None):
        raise InputError("Give either files to read, or one answer with -a.")
    if files:
        _refuse("goes with -a, not with files", question=question, context=context, lang=lang)
    else:
        given = {"column": column, "skip_bad": skip_bad, "encoding": encoding, "ray": ray}
        _refuse("goes with files, not with -a", **given)
    if not ray:
        _refuse("needs --ray", ray_address=ray_address, workers=workers)
    if context:
        _refuse("would replace the text of --context", evidence=evidence)
    search = search_config(planner=planner, model=model, rate=rate, results=results)
    if evidence is None:
        _refuse("needs --evidence", **search.model_dump(exclude_unset=True))
    place = ("local" if ray_address is None else ray_address) if ray else None
    job = Job(detector, evidence, threshold, precision, place, workers, search)
    refuse_overwrite([output, html], [*(files or ()), *job.folder.iterdir()])
    for path in (output, html):
        refuse_output_in_source(path, evidence or "")
    if html and not _is_file(html):
        raise InputError(f"{html}: --html needs the name of a file.")

    if files:
        with open_inputs(
            files, column, skip_bad, encoding, needs_context=evidence is None
        ) as records:
            _detect_all(job, records, output, html, keep_columns)
        return
    record = replace(make_record(answer, question, context, lang), id=1)
    [(_, line)] = job.run([record])
    if error := line.get(ERROR_COLUMN):
        raise HalluspanError(f"The evidence could not be retrieved: {error}")
    [row] = _rows([record], [line], html, keep_columns, Counter())
    if output:
        write_rows([row], output)
    else:
        _print(_highlight(record, line))


def _detect_all(
    job: "Job", records: Inputs, output: Path | None, html: Path | None, keep_columns: bool
) -> None:
    from halluspan.batch.journal import open_journal

    causes: Counter[str] = Counter()
    lines: Iterable[Line]
    with ExitStack() as stack:
        if output and _is_file(output):
            journal = stack.enter_context(open_journal(output, job.digest(records.digest)))
            if journal:
                log.info("Resuming after %d of %d records.", len(journal), len(records))
            with progress("records", total=len(records), done=len(journal)) as bar:
                lines = job.resume(records, journal, bar.update)
        else:
            journal, done = None, stack.enter_context(closing(job.run(records)))
            # On a terminal the lines themselves are the progress, and a bar would garble them.
            bar = progress("records", done, len(records), hidden=sys.stdout.isatty())
            lines = (line for _, line in stack.enter_context(bar))
        rows = _rows(records, lines, html, keep_columns, causes)
        write_rows(stack.enter_context(closing(rows)), output)
        if journal and not causes:
            journal.clear()
    failed = causes.total()
    log.info("Checked %d of %d records.", len(records) - failed, len(records))
    for cause, count in causes.most_common(CAUSES_SHOWN):
        log.warning("%d failed: %s", count, cause)
    if failed:
        raise HalluspanError(
            f"The evidence of {failed} of {len(records)} records could not be retrieved. "
            f"They have null labels, and the cause in {ERROR_COLUMN}."
        )


def _rows(
    records: Iterable[Record],
    lines: Iterable["Line"],
    html: Path | None,
    keep_columns: bool,
    causes: Counter[str],
) -> Generator["Line", None, None]:
    """The output's rows. On the way, each is added to the page and each failure is counted."""
    from halluspan.page import open_page

    with open_page(html) if html else nullcontext() as add:
        for record, line in zip(records, lines, strict=True):
            if error := line.get(ERROR_COLUMN):
                causes[error] += 1
            if add:
                add(_highlight(record, line))
            yield with_columns(line, record) if keep_columns else line


def _highlight(record: Record, line: "Line") -> "Highlight":
    from halluspan.highlight import Highlight
    from halluspan.result import Span

    record = replace(record, context=line.get("context", record.context) or "")
    if error := line.get(ERROR_COLUMN):
        return Highlight(record, error=error)
    spans = [Span(**span) for span in line["spans"]]
    return Highlight(record, spans, line["score"], guessing=line["guessing"])


def _print(highlight: "Highlight") -> None:
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the answer's script
        sys.stdout.reconfigure(errors="backslashreplace")
    Console().print(highlight, soft_wrap=True)


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value not in (None, False, []):
            raise InputError(f"--{name.replace('_', '-')} {reason}.")


def _is_file(path: Path) -> bool:
    return str(path) != STDIN and not is_stream(path)
