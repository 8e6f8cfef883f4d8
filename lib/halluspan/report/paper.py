"""The paper's five tables in the paper's shape, with our figures, to paste into a manuscript.

They hold no intervals and no tests: the table of the same number in the appendix has those.
"""

from collections.abc import Sequence

import pandas as pd

from halluspan.report import names, published
from halluspan.report.compare import paired, rivals, twins
from halluspan.report.composition import composition
from halluspan.report.outcomes import Results, Run, notes_of
from halluspan.report.stats import MEAN, NAMES
from halluspan.report.table import Table, cell, not_run

_KINDS = {
    "hook_attn_out": "Attention output",
    "hook_resid_post": "Residual stream",
    "hook_scale": "Norm scales",
    "hook_match": "Evidence match",
    "overlap": "Word overlap",
}


def tables(results: Results) -> list[Table]:
    main = results.named(results.choice.table2) or [*results.runs.values()][:1]
    pairs = twins(results)
    evidence = results.named(results.choice.table5) or (pairs[-1] if pairs else [])
    return [
        _samples(results, "paper/table1", "Table 1. Answers per language"),
        _standing(main, "paper/table2", "Table 2. Results per language"),
        _features([*main, *rivals(results)], "paper/table3", "Table 3. Features per answer token"),
        _contest(rivals(results), "paper/table4", "Table 4. Systems compared"),
        _contest(evidence, "paper/table5", "Table 5. The effect of evidence"),
    ]


def _samples(results: Results, name: str, title: str) -> Table:
    if results.counts is None:
        return not_run(name, title)
    data = results.counts.set_index("lang")[["train", "test"]].rename(columns=str.capitalize)
    data.loc["total"] = data.sum()
    return _printed(name, title, _by_language(data), results.counts_notes)


def _standing(runs: list[Run], name: str, title: str) -> Table:
    """As in the paper, each language shows whichever of the runs has the highest IoU."""
    if not runs:
        return not_run(name, title)
    _check_paired(runs)
    parts = []
    for run, system in zip(runs, names.contrasted(runs), strict=True):
        part = _scores(run).drop(MEAN).assign(System=system if runs[1:] else None)
        ranks = published.ranks(run).query("metric == 'iou'").set_index("lang")
        places = ranks["rank"].astype(str) + " of " + (ranks.entries + 1).astype(str)
        parts.append(part.assign(Rank=places))
    data = pd.concat(parts).sort_values("IoU", ascending=False, kind="stable")
    data = data[~data.index.duplicated()]
    notes = ["Each language shows the system with the highest test IoU."] if runs[1:] else []
    if ranked := list(data.Rank.dropna().index):
        first = published.winners().set_index("lang").loc[ranked]
        neural = published.official_baseline("neural").set_index("lang").loc[ranked]
        data["Best team: Name"], data["Best team: IoU"] = first.team, first.iou
        data["Neural baseline: IoU"] = neural.iou
        notes.append("Bold: the higher IoU. Ranks are after the fact, with the test labels public.")
    data = data.dropna(axis=1, how="all")
    data.loc[MEAN] = data.select_dtypes("float").mean(skipna=False)
    title += "" if runs[1:] else f" ({names.system(runs[0])})"
    contests = [["IoU", "Best team: IoU"]] if ranked else []
    return _printed(name, title, _by_language(data), [*notes, *notes_of(runs)], contests)


def _features(runs: list[Run], name: str, title: str) -> Table:
    if not (runs := [run for run in dict.fromkeys(runs) if "model" in run.manifest]):
        return not_run(name, title)
    widths = [composition(run.manifest["model"], run.config["features"]) for run in runs]
    data = pd.DataFrame(widths, names.contrasted(runs)).T.astype("Int64")
    known = [kind for kind in _KINDS if kind in data.index]
    data = data.loc[[*known, *data.index.drop(known)]]
    data.loc["total"] = data.sum()
    plain = {kind: kind.removeprefix("hook_").replace("_", " ").capitalize() for kind in data.index}
    note = "Each count is the sum over the blocks that are read."
    return _printed(name, title, data.rename(plain | _KINDS).reset_index(names="Feature"), [note])


def _contest(runs: list[Run], name: str, title: str) -> Table:
    if not runs:
        return not_run(name, title)
    _check_paired(runs)
    systems = [s.capitalize() if s.islower() else s for s in names.contrasted(runs)]
    parts = [_scores(run).add_prefix(f"{s}: ") for s, run in zip(systems, runs, strict=True)]
    contests = [[f"{s}: {metric}" for s in systems] for metric in NAMES.values() if runs[1:]]
    notes = [*(["Bold: the best of each metric."] if contests else []), *notes_of(runs)]
    title += f" ({shared})" if (shared := names.shared(runs)) else ""
    return _printed(name, title, _by_language(pd.concat(parts, axis=1)), notes, contests)


def _check_paired(runs: list[Run]) -> None:
    """A winner means nothing among runs that were scored on different data."""
    for run in runs[1:]:
        paired(runs[0], run)


def _scores(run: Run) -> pd.DataFrame:
    return run.estimates.pivot(index="lang", columns="metric", values="value").rename(columns=NAMES)


def _by_language(data: pd.DataFrame) -> pd.DataFrame:
    """In the order of their names. The mean or total comes last, unless there is one language."""
    last = list(data.index.intersection([MEAN, "total"]))
    order = sorted(data.index.drop(last), key=names.language)
    rows = data.loc[order + last if order[1:] else order]
    return rows.rename(names.language).reset_index(names="Language")


def _printed(
    name: str, title: str, data: pd.DataFrame, notes: list[str], contests: Sequence[list[str]] = ()
) -> Table:
    """In each row, the highest of a contest's columns is bold; so are all that print the same."""
    bold = [
        (row, column)
        for columns in contests
        for row, values in data[columns].dropna().iterrows()
        for column in columns
        if cell(values[column]) == cell(values.max())
    ]
    return Table(name, title, data, data, [" ".join(notes)], bold=bold)
