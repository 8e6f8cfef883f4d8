"""`halluspan train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from halluspan.cli.inputs import Column, Encoding, OptionalFiles, SkipBad, open_inputs
from halluspan.cli.options import AsJson, OutputFolder, check_folder
from halluspan.cli.score import print_scores
from halluspan.errors import InputError

log = logging.getLogger(__name__)


def train(
    output: OutputFolder,
    files: OptionalFiles = None,
    benchmark: Annotated[
        bool, typer.Option("--benchmark", help="Also train on Mu-SHROOM's labelled training set.")
    ] = False,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Also train the backbone's adapters. Much slower.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML changes to the recipe.")
    ] = None,
    as_json: AsJson = False,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="NAME_OR_DIR", help="Go on from this trained detector."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Or start from the plain backbone. Default: best."),
    ] = None,
) -> None:
    """Fit a detector on labelled records, and report its cross-validated scores."""
    from halluspan.datasets.mushroom import load_benchmark
    from halluspan.experiment.profile import read_yaml
    from halluspan.settings import merged

    if not files and not benchmark:
        raise InputError("Name at least one file of labelled records, or give --benchmark.")
    check_folder(output, files or [])
    changes = read_yaml(config) if config else {}
    records = load_benchmark("train") if benchmark else []
    if files:
        with open_inputs(
            files, column, skip_bad, encoding, labelled=True, needs_context=True
        ) as inputs:
            records += inputs

    from halluspan.experiment.custom import base_config, train_detector

    base = base_config(recipe, start, adapt)
    chosen = base.parse(merged(base.model_dump(), changes), config)
    detector, scores = train_detector(
        records, adapt=adapt, changes=changes, recipe=recipe, start=start
    )
    detector.save(output)
    kind = "Development" if chosen.training.development else "Cross-validated"
    frozen = ", before adapters" if chosen.adapter and not chosen.training.development else ""
    log.info("Saved %s. %s scores, grouped by question%s:", output, kind, frozen)
    print_scores(scores, as_json)
