"""`halluspan calibrate`."""

import json
import logging
from dataclasses import replace
from typing import Annotated, Literal

import typer

from halluspan.cli.inputs import Column, Encoding, Files, SkipBad, open_inputs
from halluspan.cli.options import AsJson, DetectorName, OutputFolder, check_folder, option
from halluspan.cli.score import figures_table
from halluspan.files import detector_folder

log = logging.getLogger(__name__)

_RATE = "The share of right answers that may be flagged. Default: the best answer F1."


def calibrate(
    files: Files,
    output: OutputFolder,
    false_alarms: Annotated[float | None, option("--false-alarms RATE", _RATE)] = None,
    detector: DetectorName = None,
    evidence: Annotated[Literal["none"] | None, option("--evidence", "Calibrate guesses.")] = None,
    as_json: AsJson = False,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Refit a detector's decoder on your answers. Label each with hard_labels, or just with
    true or false in a column named wrong."""
    check_folder(output, files)
    folder = detector_folder(detector)
    with open_inputs(files, column, skip_bad, encoding, needs_context=not evidence) as inputs:
        records = [replace(record, context="") if evidence else record for record in inputs]

    from halluspan.experiment.refit import calibrate_detector

    calibrated, figures = calibrate_detector(
        records, folder, false_alarms=false_alarms, guess=bool(evidence)
    )
    calibrated.save(output)
    log.info("Saved %s. The figures after a refit are cross-validated, by question:", output)
    typer.echo(json.dumps(figures, indent=2) if as_json else figures_table(figures))
