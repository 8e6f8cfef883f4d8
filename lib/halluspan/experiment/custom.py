"""A detector from a user's own labelled records, by the steps that the benchmark runs take."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from halluspan.data.readers import read_records
from halluspan.detector import Detector
from halluspan.experiment.steps import Fitting
from halluspan.probe.recipes import BEST


def train_detector(
    records: Any,
    *,
    adapt: bool = False,
    changes: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
) -> tuple[Detector, pd.DataFrame]:
    """Fit the recipe `best`, with any `changes`; give the detector and its out-of-fold scores.

    `records` is whatever `read_records` takes. `adapt` also trains the backbone's adapters,
    which the scores do not include: they come from heads on the frozen backbone.
    """
    config = (BEST if adapt else BEST.changed(adapter=None)).changed(**changes or {})
    fitting = Fitting(config, list(read_records(records, columns=columns, labelled=True)))
    scores = pd.DataFrame(fitting.validation()["value"]["validation"])
    scores = scores.query("evidence == 'given'").drop(columns="evidence").reset_index(drop=True)
    return Detector(fitting.probe()[0]), scores
