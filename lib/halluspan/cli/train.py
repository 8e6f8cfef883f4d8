"""`halluspan train`."""

import logging
from pathlib import Path
from typing import Annotated

from halluspan.cli.inputs import Column, Encoding, OptionalFiles, SkipBad, open_inputs
from halluspan.cli.options import AsJson, Changes, OutputFolder, check_folder, option
from halluspan.cli.score import print_scores
from halluspan.errors import InputError
from halluspan.settings import merged

log = logging.getLogger(__name__)

_RECIPE = "Without --from, start from the plain backbone with this recipe. Default: best."


def train(
    output: OutputFolder,
    files: OptionalFiles = None,
    start: Annotated[Path | None, option("--from NAME_OR_DIR", "Go on from this detector.")] = None,
    recipe: Annotated[str | None, option("--recipe NAME", _RECIPE)] = None,
    benchmark: Annotated[bool, option("--benchmark", "Add Mu-SHROOM's training set.")] = False,
    adapt: Annotated[bool, option("--adapt", "Also train adapters. Much slower.")] = False,
    config: Changes = None,
    as_json: AsJson = False,
    column: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
) -> None:
    """Fit a detector on labelled records, and report its cross-validated scores."""
    from halluspan.datasets.mushroom import load_benchmark
    from halluspan.experiment.profile import read_yaml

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
    chosen = base.parse(merged(base.model_dump(), changes), config)  # a fault names the file
    detector, scores = train_detector(
        records, adapt=adapt, changes=changes, recipe=recipe, start=start
    )
    detector.save(output)
    kind = "Development" if chosen.training.development else "Cross-validated"
    frozen = ", before adapters" if chosen.adapter and not chosen.training.development else ""
    log.info("Saved %s. %s scores, grouped by question%s:", output, kind, frozen)
    print_scores(scores, as_json)
