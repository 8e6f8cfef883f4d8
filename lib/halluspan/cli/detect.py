"""`halluspan detect`: the spans of each record of some files, or of one answer."""

import io
import logging
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from rich.console import Console

from halluspan.batch.job import NO_CONTEXT, NO_HITS, Job
from halluspan.batch.journal import Line, open_journal
from halluspan.cli import options
from halluspan.cli.inputs import Column, Encoding, Inputs, OptionalFiles, SkipBad, open_inputs
from halluspan.cli.options import option
from halluspan.data.records import Record
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.retrieve import ERROR_COLUMN
from halluspan.highlight import Highlight
from halluspan.io.opening import STDIN
from halluspan.io.readers import make_record
from halluspan.io.writers import is_stream, with_columns, write_rows
from halluspan.page import open_page
from halluspan.progress import progress

log = logging.getLogger(__name__)

_EVIDENCE = f"{options.SOURCES} Default: the record's context. none asks for a guess."
_WORKERS = "Ray workers. Default: one per GPU, or per four CPUs."
_ADDRESS = "A cluster's HOST:PORT. Default: this machine."
_GUESS = " For a guess, which flags most right answers too, pass --evidence none."

Rows = Callable[[Iterable[Record], Iterable[Line]], Generator[Line, None, None]]


def detect(
    files: OptionalFiles = None,
    answer: Annotated[str | None, option("-a --answer TEXT", "One answer, not files.")] = None,
    question: Annotated[str | None, option("-q --question TEXT", "Its question.")] = None,
    context: Annotated[list[str] | None, option("-c --context TEXT", "A passage for it.")] = None,
    lang: Annotated[str | None, option("--lang CODE", "Its language.")] = None,
    output: options.OutputFile = None,
    html: Annotated[Path | None, option("--html PAGE", "Also write a page for review.")] = None,
    evidence: Annotated[str | None, option("--evidence SOURCE", _EVIDENCE)] = None,
    detector: options.DetectorName = None,
    threshold: options.Threshold = None,
    keep_columns: Annotated[bool, option("--keep-columns", "Copy the input's columns.")] = False,
    precision: options.Arithmetic = None,
    ray: Annotated[bool, option("--ray", "Run on Ray, one model per worker.")] = False,
    ray_address: Annotated[str | None, option("--ray-address ADDRESS", _ADDRESS)] = None,
    workers: Annotated[int | None, option("--workers N", _WORKERS, min=1)] = None,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    planner: options.PlannerName = None,
    model: options.Model = None,
    results: options.Results = None,
    rate: options.Rate = None,
) -> None:
    """Mark the hallucinated spans of each record's answer, or of one answer given with -a.

    An interrupted job with an output file resumes.
    """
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
    search = options.search_config(planner=planner, model=model, rate=rate, results=results)
    if evidence is None:
        _refuse("needs --evidence", **search.model_dump(exclude_unset=True))
    place = ("local" if ray_address is None else ray_address) if ray else None
    outputs = [path for path in (output, html) if path]
    job = Job(detector, evidence, threshold, precision, place, workers, search)
    options.check_outputs(outputs, [*(files or ()), *job.folder.iterdir()], evidence)
    if html and not _is_file(html):
        raise InputError(f"{html}: --html needs the name of a file.")

    def rows(records: Iterable[Record], lines: Iterable[Line]) -> Generator[Line, None, None]:
        """On the way to the output, each is added to the page."""
        read = ", ".join(map(str, files or ())) or "the command line"
        name = detector or job.folder.name
        about = {"input": read, "detector": name, "evidence": evidence, "threshold": threshold}
        with open_page(html, **about) if html else nullcontext() as add:
            for record, line in zip(records, lines, strict=True):
                if add:
                    add(Highlight.of(record, line))
                yield with_columns(line, record) if keep_columns else line

    if files:
        needs_context = evidence is None
        with open_inputs(files, column, skip_bad, encoding, needs_context=needs_context) as records:
            _detect_all(job, records, output, rows)
        return
    record = replace(make_record(answer, question, context, lang), id=1)
    [line] = job.run([record])
    if error := line.get(ERROR_COLUMN):
        raise HalluspanError(f"Not checked: {error}.{_GUESS * (error == NO_CONTEXT)}")
    [row] = rows([record], [line])
    if output:
        write_rows([row], output)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the answer's script
        sys.stdout.reconfigure(errors="backslashreplace")
    Console().print(Highlight.of(record, line), soft_wrap=True)


def _detect_all(job: Job, records: Inputs, output: Path | None, rows: Rows) -> None:
    causes: Counter[str] = Counter()

    def counted(line: Line) -> Line:
        if error := line.get(ERROR_COLUMN):
            causes[error] += 1
        return line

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
            lines = stack.enter_context(bar)
        write_rows(stack.enter_context(closing(rows(records, map(counted, lines)))), output)
        if journal and not (job.evidence and causes.keys() - {NO_HITS}):  # nothing to try again
            journal.clear()
    log.info("Checked %d of %d records.", len(records) - causes.total(), len(records))
    advice = _GUESS * (NO_CONTEXT in causes)
    options.stop_for(causes, len(records), f"were not checked.{advice}")


def _refuse(reason: str, **given: object) -> None:
    for name, value in given.items():
        if value not in (None, False, []):
            raise InputError(f"--{name.replace('_', '-')} {reason}.")


def _is_file(path: Path) -> bool:
    return str(path) != STDIN and not is_stream(path)
