"""The sweeps: trials compared by cross-validation on the training set."""

from itertools import pairwise

import pandas as pd

from halluspan.errors import InputError
from halluspan.report.outcomes import Results, Sweep, notes_of
from halluspan.report.stats import MEAN, corrected, differences, estimates
from halluspan.report.table import Table, not_run
from halluspan.report.wide import wide

VALIDATION_NOTE = (
    "Scores on training answers that were held out, in folds or as a development split; the test "
    "set plays no part. The backbone is frozen, unless a trial says otherwise. Each trial's "
    "decoder is fitted on these same predictions, which flatters all a little."
)


def ablations(results: Results) -> list[Table]:
    """An overview, then each sweep; per language too if some trial leaves languages out."""
    if not results.sweeps:
        return [not_run("ablations", "Ablations: overview")]
    tables, parts, rows = [], [], []
    for sweep in results.sweeps.values():
        parts.append(data := _measured(sweep))
        name, means = f"ablations-{sweep.name}", data[data.lang == MEAN]
        against = "the trial before" if sweep.manifest.get("cumulative") else "the first trial"
        notes = [sweep.note, VALIDATION_NOTE, f"A difference is from {against}."]
        tables.append(wide(name, sweep.title, [means], notes, "trial", ["kind", "metric"]))
        if any(config["training"]["folds_by"] == "language" for config in sweep.configs.values()):
            title = f"{sweep.title}, per language"
            tables.append(
                wide(f"{name}-languages", title, [data], notes, "lang", ["trial", "kind"])
            )
        iou = means.query("metric == 'iou' and kind == 'score'").set_index("trial").value
        rows.append((sweep.name, iou.index[0], iou.iloc[0], iou.idxmax(), iou.max()))
    columns = ["Sweep", "First: trial", "First: IoU", "Highest: trial", "Highest: IoU"]
    noise = "The highest trial may lead by noise alone: each sweep's own table has the tests."
    notes = [*notes_of(results.sweeps.values()), VALIDATION_NOTE, noise]
    data, shown = pd.concat(parts, ignore_index=True), pd.DataFrame(rows, columns=columns)
    return [Table("ablations", "Ablations: overview", data, shown, notes), *tables]


def _measured(sweep: Sweep) -> pd.DataFrame:
    """Rows of the kind `score`, and of the kind `difference` from the trial named in `against`."""
    trials = sweep.trials
    parts = [estimates(scores).assign(trial=t, kind="score") for t, scores in trials.items()]
    for before, trial in pairwise(trials):
        against = before if sweep.manifest.get("cumulative") else next(iter(trials))
        if (found := differences(trials[trial], trials[against])) is None:
            raise InputError(f"{sweep.folder}: the trials {trial} and {against} share no answer.")
        parts.append(found.assign(trial=trial, kind="difference", against=against))
    data = pd.concat(parts, ignore_index=True).assign(sweep=sweep.name, data=sweep.data)
    return corrected(data) if "p" in data else data
