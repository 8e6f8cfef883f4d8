"""The paper's five tables in full: intervals, tests, and the published figures beside ours."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from halluspan.report import published
from halluspan.report.compare import gap, rivals, twins
from halluspan.report.composition import PAPER_FEATURES, PAPER_PARTS, composition
from halluspan.report.outcomes import Results, Run, notes_of
from halluspan.report.published import PAPER, paper_table, tidy
from halluspan.report.table import Table, not_run
from halluspan.report.wide import wide

_RANK_NOTE = (
    "A rank is the place that the run would have taken had it joined the entries of that metric's "
    "ranking; it needs the language's whole test set. The paper reports the better of its two "
    "models in each language, and its ranks count the three baselines."
)
_WIDTH_NOTE = (
    "Features per answer token. Each block that is read gives its attention output and its "
    "residual stream, each as wide as the hidden size, and one scale per norm; the final norm "
    "gives one more. Other counts any further features, such as word overlap and matching."
)


def table1(results: Results) -> Table:
    title = "Table 1. Samples per language"
    counts = {"ours": results.counts} if results.counts is not None else {}
    counts |= {"published": paper_table(1)} if published.applies(results) else {}
    if not counts:
        return not_run("table1", title)
    parts = [rows.set_index("lang").add_prefix(f"{whose}_") for whose, rows in counts.items()]
    data = pd.concat(parts, axis=1).sort_index().astype("Int64")
    data.loc["total"] = data.sum()
    shown = data.rename(columns=lambda name: name.capitalize().replace("_", ": "))
    data = data.reset_index().assign(data=results.data)
    return Table("table1", title, data, shown.reset_index(names="Language"), results.counts_notes)


def table2(run: Run | None, name: str = "table2") -> Table:
    """A run's scores and ranks, beside the paper, the best entry and the official baselines."""
    title = "Table 2. Results per language"
    if not run:
        return not_run(name, title)
    parts = [run.estimates.merge(published.ranks(run), how="left")]
    notes = [run.note, *filter(None, [run.manifest.get("description")])]
    if run.data in published.COMPARABLE:
        paper, first = paper_table(2).assign(metric="iou"), published.winners()
        parts += [
            tidy(paper, PAPER).merge(paper[["lang", "metric", "rank"]], how="left"),
            tidy(first, "Published: best entry by IoU").merge(first[["lang", "team"]], how="left"),
            *published.baselines(),
        ]
        notes.append(_RANK_NOTE)
    counts = ["rank", "entries", "team"]
    return wide(name, f"{title}: {run.name}", parts, notes, "lang", ["system"], counts)


def table3(results: Results) -> Table:
    title = "Table 3. Feature composition"
    rows = [
        {"system": run.label, "source": "ours"} | _widths(model, run.config["features"])
        for run in results.runs.values()
        if (model := run.manifest.get("model"))
    ]
    for model in paper_table(3).to_dict("records") if published.applies(results) else ():
        rows.append({"system": PAPER, "source": "published"} | _widths(model, PAPER_FEATURES))
    if not rows:
        return not_run("table3", title)
    data = pd.DataFrame(rows).drop_duplicates(list(rows[0])[1:], ignore_index=True)
    shown = data.drop(columns="source").rename(columns=str.capitalize)
    return Table("table3", title, data, shown, [_WIDTH_NOTE], labels=2)


def table4(results: Results) -> Table:
    paper = {"Llama 1B": "_1b", "Llama 3B": "_3b"}
    return _compared(4, "Table 4. System against system", results, [rivals(results)], paper)


def table5(results: Results) -> Table:
    """The runs named for it, and every run against its twin; with no twins, table 4's alone."""
    pairs = twins(results) or [[run] for run in rivals(results)]
    groups = [results.named(results.choice.table5), *pairs]
    paper = {"Llama 3B, search": "_search", "Llama 3B, no search": "_no_search"}
    return _compared(5, "Table 5. With context against without", results, groups, paper)


def _compared(
    number: int, title: str, results: Results, groups: list[list[Run]], paper: dict[str, str]
) -> Table:
    runs = dict.fromkeys(run for group in groups for run in group)
    pairs = dict.fromkeys(pair for group in groups for pair in pairwise(group))
    parts = [*(run.estimates for run in runs), *(gap(*pair) for pair in pairs)]
    notes = notes_of(runs)
    if published.applies(results):
        parts += [tidy(paper_table(number), f"Published: {k}", end) for k, end in paper.items()]
        notes.append("The published figures have two decimals, and their means are of those.")
    table = wide(f"table{number}", title, parts, notes, "lang", ["system"])
    # Programs keep the rows with figures by their empty `status`, and every row has figures.
    return replace(table, data=table.data.assign(status=None))


def _widths(model: dict[str, Any], features: dict[str, Any]) -> dict[str, Any]:
    kinds = composition(model, features)
    parts = {part: kinds[kind] for kind, part in PAPER_PARTS.items()}
    shape = {"blocks": model["blocks"], "hidden": model["hidden"]}
    rest = {"other": kinds.total() - sum(parts.values()), "total": kinds.total()}
    return {"backbone": Path(model["name"]).name} | shape | parts | rest
