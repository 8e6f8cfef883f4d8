"""One row per system: the headline, every run, the seeds and the baselines."""

from pathlib import Path
from typing import Any

import pandas as pd

from halluspan.metrics import METRICS
from halluspan.report import published
from halluspan.report.outcomes import EVIDENCE_NOTE, Results, Run, notes_of
from halluspan.report.paper_tables import gap, ours
from halluspan.report.published import CAVEAT, NAMES, PAPER, paper_table, tidy
from halluspan.report.stats import INTERVAL_NOTE, MEAN, holm
from halluspan.report.table import Table, cells, difference, interval, not_run, number

ENOUGH_SEEDS = 3
_FIRST_NOTE = (
    "First by a metric counts the languages, of 14, where the score tops that metric's ranking. "
    "The two rankings may hold different submissions of a team; the best of each language is the "
    "winner of each ranking."
)


def summary(results: Results) -> Table:
    """The mean over the languages of every run, and of the published systems."""
    runs = list(results.runs.values())
    data, shown = _standings(runs)
    notes = [*notes_of(runs), *_partial(runs), INTERVAL_NOTE, _FIRST_NOTE, CAVEAT]
    return Table("summary", "Mean of the languages, on the test set", data, shown, notes)


def headline(results_dir: str | Path) -> str:
    """The README's table, in Markdown: the trained runs that use evidence, one seed of each."""
    groups = Results.load(results_dir).seed_groups()
    groups = [group for group in groups if group[0].config["evidence"] != "none"]
    runs = [group[0] for group in groups]
    data, shown = _standings(runs)
    repeats = [
        f"Over {len(group)} seeds{' (fewer than three)' if len(group) < ENOUGH_SEEDS else ''}, "
        f"{group[0].name} has "
        + " and ".join(f"{NAMES[row['metric']]} {_spread(row)}" for row in _over_seeds(group))
        + " (mean ± standard deviation)."
        for group in groups
        if len(group) > 1
    ]
    method = "Means of the languages, with 95% bootstrap intervals; each row of ours is one seed."
    further = [note for note in notes_of(runs) if note != EVIDENCE_NOTE]  # the caveat says it
    notes = [" ".join([method, *repeats, _FIRST_NOTE]), " ".join([CAVEAT, *further])]
    return Table("headline", "", data, shown.drop(columns="Answers"), notes).markdown(title=False)


def seeds(results: Results) -> Table:
    """The mean and spread of the runs that differ in their seed alone."""
    title = "Variation between seeds"
    if not (groups := results.seed_groups()):
        return not_run("seeds", title)
    data = pd.DataFrame([row for group in groups for row in _over_seeds(group)])
    shown = {"Seeds": cells(data[data.metric == METRICS[0]], _seed_count, "system")}
    for metric, rows in data.groupby("metric"):
        shown[NAMES[metric]] = cells(rows, _spread, "system")
    notes = [
        *notes_of(group[0] for group in groups),
        "Mean ± standard deviation over the seeds of each run's mean of the languages. With fewer "
        "than three seeds the spread is not established.",
    ]
    return Table("seeds", title, data, _by_system(shown, data), notes)


def baselines(results: Results) -> Table:
    """Each baseline, and the main run's lead over it on the same answers."""
    title = "Baselines"
    runs = [run for run in results.runs.values() if not run.config]
    if not runs:
        return not_run("baselines", title)
    main = results.main if results.main and results.main.config else None
    official = [
        tidy(published.official_baseline(kind), f"Published: {kind} baseline")
        for kind in ("mark all", "mark none", "neural")
    ]
    data = pd.concat([*map(ours, [main, *runs] if main else runs), *official], ignore_index=True)
    means = data[data.lang == MEAN]
    shown = {"Answers": _answers(means)}
    leads = [
        found.assign(baseline=run.label)
        for run in runs
        if main and (found := gap(main, run)) is not None
    ]
    data = pd.concat([data, *leads], ignore_index=True)
    for metric, rows in means.groupby("metric"):
        shown[NAMES[metric]] = cells(rows, interval, "system")
        if main and leads:
            chosen = data.baseline.notna() & (data.lang == MEAN) & (data.metric == metric)
            data.loc[chosen, "p_holm"] = holm(data.p[chosen])
            column = cells(data[chosen], difference, "baseline")
            shown[f"Lead of {main.name}: {NAMES[metric]}"] = column
    notes = [
        *notes_of(runs),
        *(f"{r.name}: {r.manifest['description']}" for r in runs if "description" in r.manifest),
        INTERVAL_NOTE,
        "A lead is paired on the answers that the baseline covers. A star marks p < 0.05 in a "
        "paired t-test, with Holm's correction over the baselines.",
    ]
    return Table("baselines", title, data, _by_system(shown, means), notes)


def _standings(runs: list[Run]) -> tuple[pd.DataFrame, pd.DataFrame]:
    parts = []
    for run in runs:
        ranks = published.ranks(run)
        first = (ranks["rank"] == 1).groupby(ranks.metric).sum()
        whole = ranks.lang.nunique() == len(paper_table(1))
        rows = ours(run)
        parts.append(rows.assign(first=rows.metric.map(first) if whole else float("nan")))
    paper = paper_table(2)
    parts.append(_published(paper, PAPER, "iou", (paper["rank"] == 1).sum()))
    for metric in METRICS:
        team = published.best_team(metric)
        name = f"Published: best team by {NAMES[metric]} ({team.team.iloc[0]})"
        parts.append(_published(team, name, metric, (team["rank"] == 1).sum()))
    for metric in METRICS:
        top = published.winners(metric)
        rows = _published(top, "Published: best of each language", metric, len(top))
        parts.append(rows[rows.metric == metric])
    data = pd.concat(parts, ignore_index=True).query("lang == @MEAN")
    shown = {"Answers": _answers(data)}
    for metric, rows in data.groupby("metric"):
        shown[NAMES[metric]] = cells(rows, interval, "system")
    for metric, rows in data.groupby("metric"):
        shown[f"First by {NAMES[metric]}"] = cells(rows, lambda r: number(r["first"], 0), "system")
    return data, _by_system(shown, data)


def _published(figures: pd.DataFrame, system: str, ranked_by: str, first: int) -> pd.DataFrame:
    rows = tidy(figures, system)
    return rows.assign(first=rows.metric.map({ranked_by: first}))


def _partial(runs: list[Run]) -> list[str]:
    size = paper_table(1).test.sum()
    return [
        f"{run.name} covers {len(run.scores):,} of the {size:,} test answers, so its mean is not "
        "that of the benchmark."
        for run in runs
        if run.data == "benchmark" and len(run.scores) < size
    ]


def _answers(means: pd.DataFrame) -> pd.Series:
    rows = means.drop_duplicates("system")
    return cells(rows, lambda row: number(row.get("n"), 0), "system")


def _by_system(columns: dict[str, pd.Series], data: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(columns, data.system.unique()).rename_axis("System").reset_index()


def _over_seeds(group: list[Run]) -> list[dict[str, Any]]:
    means = pd.concat(run.estimates for run in group).query("lang == @MEAN")
    return [
        {
            "system": group[0].label,
            "data": group[0].data,
            "metric": metric,
            "value": values.mean(),
            "deviation": values.std(),
            "lowest": values.min(),
            "highest": values.max(),
            "seeds": len(group),
            "runs": " ".join(run.name for run in group),
        }
        for metric, values in means.groupby("metric").value
    ]


def _spread(row: dict[str, Any]) -> str:
    return number(row["value"]) + (f" ± {number(row['deviation'])}" if row["seeds"] > 1 else "")


def _seed_count(row: dict[str, Any]) -> str:
    return str(row["seeds"]) + ("" if row["seeds"] >= ENOUGH_SEEDS else " (fewer than three)")
