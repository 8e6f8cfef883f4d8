"""`halluspan train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from halluspan.cli.inputs import Column, Encoding, OptionalFiles, SkipBad, open_inputs
from halluspan.cli.score import print_summary
from halluspan.errors import InputError
from halluspan.io.writers import refuse_overwrite
from halluspan.metrics import summarise

log = logging.getLogger(__name__)


def train(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="For the detector.")
    ],
    files: OptionalFiles = None,
    benchmark: Annotated[
        bool, typer.Option("--benchmark", help="Also train on Mu-SHROOM's labelled training set.")
    ] = False,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Also train the backbone's adapters. Much slower.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML changes to the recipe `best`.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Fit a detector on labelled records, and report its cross-validated scores."""
    from halluspan.datasets.mushroom import load_benchmark
    from halluspan.experiment.profile import read_yaml
    from halluspan.probe.recipes import BEST
    from halluspan.settings import merged

    if not files and not benchmark:
        raise InputError("Name at least one file of labelled records, or give --benchmark.")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: it is a file, and a detector is a folder.")
    refuse_overwrite([output / "detector.json"], files or [])
    changes = read_yaml(config) if config else {}
    BEST.parse(merged(BEST.model_dump(), changes), config)
    records = load_benchmark("train") if benchmark else []
    if files:
        with open_inputs(files, column, skip_bad, encoding, labelled=True) as inputs:
            records += inputs

    from halluspan.experiment.custom import train_detector

    detector, scores = train_detector(records, adapt=adapt, changes=changes)
    detector.save(output)
    frozen = ", before adapters" if detector.probe.adapter else ""
    log.info("Saved %s. Cross-validated scores, grouped by question%s:", output, frozen)
    print_summary(summarise(scores), as_json)
