"""The sweeps: trials compared by cross-validation on the training set."""

from itertools import pairwise

import pandas as pd

from halluspan.errors import InputError
from halluspan.metrics import METRICS
from halluspan.report.outcomes import Results, Sweep, notes_of
from halluspan.report.paper_tables import TEST_NOTE
from halluspan.report.published import NAMES
from halluspan.report.stats import INTERVAL_NOTE, MEAN, differences, estimates, holm
from halluspan.report.table import Table, cells, difference, interval, not_run, number, p_value

VALIDATION_NOTE = (
    "Out-of-fold scores on the training set, with the backbone frozen; the test set plays no "
    "part. Each trial's decoder is fitted on these same predictions, which flatters all a little."
)


def ablations(results: Results) -> list[Table]:
    """An overview, then each sweep; per language too if some trial leaves languages out."""
    title = "Ablations: overview"
    if not results.sweeps:
        return [not_run("ablations", title)]
    tables, parts, rows = [], [], []
    for sweep in results.sweeps.values():
        parts.append(data := _measured(sweep))
        tables.append(_means(sweep, data))
        trials = sweep.manifest["trials"].values()
        if any(trial["config"]["training"]["folds_by"] == "language" for trial in trials):
            tables.append(_languages(sweep, data))
        iou = data.query("lang == @MEAN and metric == 'iou' and kind == 'score'")
        first, top = iou.iloc[0], iou.loc[iou.value.idxmax()]
        rows.append(
            (sweep.title, first.trial, top.trial, number(first.value), number(top.value), len(iou))
        )
    columns = ["Sweep", "First trial", "Highest trial", "First: IoU", "Highest: IoU", "Trials"]
    notes = [
        *notes_of(results.sweeps.values()),
        VALIDATION_NOTE,
        "The highest trial may lead by noise alone: each sweep's own table has the tests.",
    ]
    data, shown = pd.concat(parts, ignore_index=True), pd.DataFrame(rows, columns=columns)
    return [Table("ablations", title, data, shown, notes, labels=3), *tables]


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
    if len(trials) > 1:
        for metric in METRICS:
            tests = (data.kind == "difference") & (data.lang == MEAN) & (data.metric == metric)
            data.loc[tests, "p_holm"] = holm(data.p[tests])
    return data


def _means(sweep: Sweep, data: pd.DataFrame) -> Table:
    means = data[data.lang == MEAN]
    shown = {}
    for (metric, kind), rows in means.sort_values("metric", kind="stable").groupby(
        ["metric", "kind"], sort=False
    ):
        if kind == "score":
            shown[NAMES[metric]] = cells(rows, interval, "trial")
        else:
            shown[f"{NAMES[metric]}: change"] = cells(rows, difference, "trial")
            shown[f"{NAMES[metric]}: p"] = cells(rows, p_value, "trial")
    against = "the row above" if sweep.manifest.get("cumulative") else "the first row"
    notes = [
        sweep.note,
        f"{VALIDATION_NOTE} There are {means.n.iloc[0]:,} answers.",
        INTERVAL_NOTE,
        f"A change is from {against}, paired by answer. Its p is that of a paired t-test, with "
        "Holm's correction over the rows; a star marks p < 0.05.",
    ]
    text = pd.DataFrame(shown, list(sweep.trials)).rename_axis("Trial").reset_index()
    return Table(f"ablations-{sweep.name}", sweep.title, means, text, notes)


def _languages(sweep: Sweep, data: pd.DataFrame) -> Table:
    shown = {}
    for (trial, kind), rows in data.groupby(["trial", "kind"], sort=False):
        label, show = (trial, interval) if kind == "score" else (f"Change: {trial}", difference)
        shown[label] = cells(rows, show, "metric", "lang")
    order = data.drop_duplicates(["metric", "lang"]).sort_values("metric", kind="stable")
    text = pd.DataFrame(shown, pd.MultiIndex.from_frame(order[["metric", "lang"]]))
    text = text.rename(NAMES, level="metric").rename_axis(["Metric", "Language"]).reset_index()
    notes = [sweep.note, VALIDATION_NOTE, INTERVAL_NOTE, TEST_NOTE]
    title = f"{sweep.title}, per language"
    return Table(f"ablations-{sweep.name}-languages", title, data, text, notes, labels=2)
