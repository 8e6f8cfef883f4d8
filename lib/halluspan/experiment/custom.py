"""A detector from a user's own labelled records, by the steps that the benchmark runs take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.experiment.refit import check_evidence, verdict
from halluspan.experiment.steps import Fitting
from halluspan.files import detector_folder
from halluspan.io.readers import read_records
from halluspan.probe.config import RunConfig
from halluspan.probe.recipes import RECIPES, continuing
from halluspan.probe.saved import Probe
from halluspan.result import needs_evidence


def train_detector(
    records: Any,
    *,
    adapt: bool = False,
    changes: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    recipe: str | None = None,
    start: str | Path | None = None,
) -> tuple[Detector, pd.DataFrame]:
    """Fit a recipe, with any `changes`; give the detector and its held-out scores.

    `records` is whatever `read_records` takes. `start` goes on from a trained detector, in place
    of a recipe. `adapt` also trains the backbone's adapters, which cross-validated scores do not
    include: they come from heads alone.
    """
    config = base_config(recipe, start, adapt).changed(**changes or {})
    labelled = list(read_records(records, columns=columns, labelled=True))
    if unplaced := [r.id for r in labelled if not r.gold.hard and verdict(r)]:
        raise InputError(
            f"The record with id {unplaced[0]!r} is wrong, but has no span to learn from. "
            "Mark its spans, or use `halluspan calibrate`."
        )
    is_needed = config.evidence != "none" and needs_evidence({"config": config.model_dump()})
    check_evidence(labelled, is_needed)
    fitting = Fitting(config, labelled)
    scores = pd.DataFrame(fitting.validation()["value"]["validation"])
    scores = scores.query("evidence == 'given'").drop(columns="evidence").reset_index(drop=True)
    return Detector(fitting.probe()[0]), scores


def base_config(recipe: str | None, start: str | Path | None, adapt: bool) -> RunConfig:
    if start and recipe:
        raise InputError("A trained detector brings its own recipe: give one or the other.")
    if start:
        config = continuing(Probe.load(detector_folder(start)).config, str(start))
    elif not (config := RECIPES.get(recipe or "best")):  # type: ignore[assignment]
        raise InputError(f"No recipe is named {recipe!r}. Choose from {', '.join(RECIPES)}.")
    return config if adapt else config.changed(adapter=None)
