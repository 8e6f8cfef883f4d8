"""A detector from a user's own labelled records, by the steps that the benchmark runs take."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.evidence.retrieve import ERROR_COLUMN
from halluspan.experiment.steps import Fitting
from halluspan.io.readers import read_records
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
    labelled = list(read_records(records, columns=columns, labelled=True))
    if failed := [r.id for r in labelled if r.extra.get(ERROR_COLUMN) and not r.context]:
        raise InputError(
            f"The evidence of {len(failed)} record(s), such as id {failed[0]!r}, could not be "
            f"retrieved. Run `halluspan evidence` again, or remove the column {ERROR_COLUMN}."
        )
    fitting = Fitting(config, labelled)
    scores = pd.DataFrame(fitting.validation()["value"]["validation"])
    scores = scores.query("evidence == 'given'").drop(columns="evidence").reset_index(drop=True)
    return Detector(fitting.probe()[0]), scores
