"""One row per system: the headline, every run, the seeds and the baselines."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from halluspan.report import names, published
from halluspan.report.compare import gap
from halluspan.report.outcomes import Results, Run, notes_of
from halluspan.report.stats import MEAN, NAMES, corrected
from halluspan.report.table import Table
from halluspan.report.wide import INTERVAL_NOTE, interval, wide

_FIRST_NOTE = (
    '"First in" counts the languages, of 14, where the score tops that metric\'s ranking. The two '
    "rankings may hold different submissions of a team; the best of each language is the winner of "
    "each ranking."
)


def summary(results: Results) -> Table:
    """The mean over the languages of every run, and of the published systems."""
    runs = list(results.runs.values())
    parts, notes = list(map(_mean, runs)), notes_of(runs)
    if published.applies(results):
        parts, notes = [*parts, *published.standings()], [*notes, _FIRST_NOTE]
    title = "Mean of the languages, on the test set"
    return wide("summary", title, parts, notes, counts=["first", "n"])


def headline(results_dir: str | Path) -> str:
    """The README's table, in Markdown: the finished runs that use evidence, one seed of each."""
    results = Results.load(results_dir)
    stages = {run.config.get("start") for run in results.runs.values()}
    groups = [
        group
        for group in results.seed_groups()
        if group[0].config["evidence"] != "none" and group[0].name not in stages
    ]
    runs = [group[0] for group in groups]
    parts = [_mean(run).assign(system=f"Ours: {_with_folder(run)}") for run in runs]
    notes = ["Each row of ours is one seed.", *(_repeats(group) for group in groups if group[1:])]
    notes += _shared_starts(groups)
    if published.applies(results):
        parts, notes = [*parts, *published.standings()], [*notes, _FIRST_NOTE]
    table = wide("headline", "", parts, notes_of(runs), counts=["first"])
    caveats = [note for note in table.notes if note != INTERVAL_NOTE]
    paragraphs = [" ".join([INTERVAL_NOTE, *notes]), " ".join(caveats)]
    return replace(table, notes=paragraphs).markdown(title=False)


def seeds(results: Results) -> Table:
    """The runs that differ in their seed alone."""
    groups = results.seed_groups()
    notes = [
        *notes_of(group[0] for group in groups),
        "Mean ± standard deviation over the seeds of each run's mean of the languages. With fewer "
        "than three seeds the spread is not established.",
        *_shared_starts(groups),
    ]
    parts = map(_over_seeds, groups)
    return wide("seeds", "Variation between seeds", parts, notes, counts=["seeds"])


def baselines(results: Results) -> Table:
    """Each baseline, and the main run's lead over it on the answers that the baseline covers."""
    runs = [run for run in results.runs.values() if not run.config]
    main = results.main if runs and results.main not in runs else None
    parts = [run.estimates for run in filter(None, [main, *runs])]
    parts += published.baselines() if runs and published.applies(results) else []
    leads = [
        found.assign(baseline=run.label)
        for run in runs
        if main and (found := gap(main, run)) is not None
    ]
    parts += [corrected(pd.concat(leads, ignore_index=True))] if leads else []
    notes = [f"{r.name}: {r.manifest['description']}" for r in runs if "description" in r.manifest]
    return wide("baselines", "Baselines", parts, [*notes_of(runs), *notes], counts=["n"])


def _with_folder(run: Run) -> str:
    return run.name if (name := names.system(run)) == run.name else f"{name} ({run.name})"


def _mean(run: Run) -> pd.DataFrame:
    rows = run.estimates[run.estimates.lang == MEAN]
    return rows.assign(first=rows.metric.map(published.firsts(run)))


def _over_seeds(group: list[Run]) -> pd.DataFrame:
    values = pd.concat(map(_mean, group)).groupby("metric").value
    found = values.agg(value="mean", deviation="std", lowest="min", highest="max", seeds="size")
    runs = " ".join(run.name for run in group)
    return found.reset_index().assign(system=group[0].label, data=group[0].data, runs=runs)


def _shared_starts(groups: list[list[Run]]) -> list[str]:
    return [
        f"The seeds of {first.name} all go on from the same {start}, so their spread leaves out "
        "the luck of its training."
        for first, *others in groups
        if (start := first.config.get("start"))
        and {run.config.get("start") for run in others} == {start}
    ]


def _repeats(group: list[Run]) -> str:
    """A count of first places turns on small leads, so one seed's may not hold for the next."""
    claims = []
    for row in _over_seeds(group).to_dict("records"):
        claims.append(f"{NAMES[row['metric']]} {interval(row)}")
        if all(counts := list(map(published.firsts, group))):
            firsts = [count[row["metric"]] for count in counts]
            holds = sum(count >= firsts[0] for count in firsts)
            each = ", ".join(map(str, firsts))
            claims[-1] += f', where "first in {firsts[0]}" holds for {holds} of them ({each})'
    return f"Over {len(group)} seeds (mean ± SD), {group[0].name} has {', and '.join(claims)}."
