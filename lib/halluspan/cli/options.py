"""The options and checks that several commands share, besides those for reading records."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.config import MODEL, RESULTS, Planner, SearchConfig
from halluspan.evidence.documents import TEXT_SUFFIXES
from halluspan.evidence.retrieve import ERROR_COLUMN, NAMED_SOURCES, folder_of
from halluspan.io.writers import refuse_overwrite
from halluspan.settings import Precision


def option(names: str, text: str, **more: Any) -> Any:
    """An option as its help shows it, such as "-o --output FILE"."""
    flags = [name for name in names.split() if name.startswith("-")]
    metavar = None if names.endswith(flags[-1]) else names.split()[-1]
    return typer.Option(*flags, metavar=metavar, help=text, **more)


SOURCES = f"A folder of documents, or one of {', '.join(NAMED_SOURCES)}."
_DETECTORS = "grounded (the default), mushroom, xlmr, or a folder from train or calibrate."
_FORMATS = "A .jsonl, .csv, .tsv or .parquet file. Default: standard output."
_THRESHOLD = "Mark the characters with at least this probability. Default: the fitted rule."
_PLANNER = "Who writes the queries. Default: auto, an LLM if one is set up for a web source."
_RATE = "Requests a second to each service, or inf. Default: a polite rate."

AsJson = Annotated[bool, option("--json", "Print JSON, not a table.")]
Changes = Annotated[Path | None, option("--config FILE", "YAML changes to the default config.")]
OutputFile = Annotated[Path | None, option("-o --output FILE", _FORMATS)]
OutputFolder = Annotated[Path, option("-o --output DIR", "The folder to write.")]
DetectorName = Annotated[Path | None, option("--detector NAME_OR_DIR", _DETECTORS)]
Threshold = Annotated[float | None, option("--threshold T", _THRESHOLD)]
Arithmetic = Annotated[Precision | None, option("--precision", "Default: the detector's.")]
PlannerName = Annotated[Planner | None, option("--planner", _PLANNER)]
Model = Annotated[str | None, option("--model", f"The planner's LLM. Default: {MODEL}.")]
Results = Annotated[int | None, option("--results", f"Hits per query. Default: {RESULTS}.", min=1)]
Rate = Annotated[float | None, option("--rate", _RATE)]


def search_config(**options: object) -> SearchConfig:
    """The options that were given, and the defaults of the others."""
    given = {name: value for name, value in options.items() if value is not None}
    return SearchConfig.parse(given, "options")


def check_folder(output: Path, files: Sequence[Path], *names: str) -> None:
    """Refuse an output folder that is a file, or whose files would replace an input."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: it is a file, and the output is a folder.")
    refuse_overwrite([output / name for name in names or ["detector.json"]], files)


def check_outputs(outputs: Sequence[Path], files: Sequence[Path], source: str | None) -> None:
    """Refuse output files that would replace an input, or that a later run would search."""
    refuse_overwrite(outputs, files)
    for output in outputs:
        if output.suffix.lower() in TEXT_SUFFIXES and folder_of(source) in output.resolve().parents:
            raise InputError(f"{output}: it is in the folder of documents. Choose another place.")


def stop_for(causes: Counter[str], total: int, outcome: str) -> None:
    """End with status 1 if any record failed, after naming the commonest causes."""
    for cause, count in causes.most_common(5):
        logging.getLogger(__name__).warning("%d failed: %s", count, cause)
    if causes:
        share = f"{causes.total()} of {total} records"
        raise HalluspanError(f"{share} have a cause in {ERROR_COLUMN}, and {outcome}")
