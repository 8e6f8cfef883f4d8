"""The paper's five tables, with our figures beside the published ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from halluspan.features.config import FeatureConfig
from halluspan.metrics import METRICS
from halluspan.report import published
from halluspan.report.outcomes import SAMPLE_NOTE, Results, Run, notes_of
from halluspan.report.published import CAVEAT, NAMES, PAPER, paper_table, tidy
from halluspan.report.stats import INTERVAL_NOTE, MEAN, differences
from halluspan.report.table import BLANK, NOT_RUN, Table, cells, difference, interval, number

BACKBONE_PAIRS = (("paper-xlmr", "paper-smollm2"), ("paper-llama-1b", "paper-llama-3b"))
BACKBONE_RUNS = tuple(name for pair in BACKBONE_PAIRS for name in pair)
NO_CONTEXT = "-no-context"
TEST_NOTE = (
    "Differences are paired by answer. A star marks p < 0.05 in a paired t-test, with Holm's "
    "correction over the languages; the mean is a single test. The CSV file has each p."
)
_PARTS = {"attention": "hook_attn_out", "residual": "hook_resid_post", "scales": "hook_scale"}


def table1(results: Results) -> Table:
    """Samples per language, as counted and as published."""
    paper = paper_table(1).set_index("lang")
    counted = paper[:0] if results.counts is None else results.counts.set_index("lang")
    data = counted.add_prefix("ours_").join(paper.add_prefix("published_"), how="outer")
    data.loc["total"] = data.sum(min_count=1)
    data = data.astype("Int64")
    sources = {one.data for one in [*results.runs.values(), *results.sweeps.values()]}
    # With no manifest to say which data was counted, only the benchmark has the paper's test set.
    sample = "sample" in sources if sources else counted.test.sum() != paper.test.sum()
    ours = "Ours (sample)" if sample else "Ours"
    shown = {f"{ours}: {split}": data[f"ours_{split}"] for split in paper}
    shown |= {f"Published: {split}": data[f"published_{split}"] for split in paper}
    text = pd.DataFrame(shown).astype("string")
    notes = ["The training set is Mu-SHROOM's labelled validation split."]
    if results.counts is None:
        text.iloc[:, :2] = NOT_RUN
    elif sample:
        notes = [SAMPLE_NOTE]
    else:
        for split in paper:
            gap = (data[f"ours_{split}"] - data[f"published_{split}"]).dropna()
            listed = ", ".join(f"{lang} {count:+}" for lang, count in gap[gap != 0].items())
            verdict = f"differ from the paper's: {listed}" if listed else "equal the paper's"
            notes.append(f"Our counts of {split} records {verdict}.")
    data = data.reset_index().assign(data="sample" if sample else "benchmark")
    shown_table = text.rename_axis("Language").reset_index()
    return Table("table1", "Table 1. Samples per language", data, shown_table, notes)


def table2(run: Run | None, name: str = "table2") -> Table:
    """A run's scores and ranks, beside the paper, the best entry and the official baselines."""
    paper, first = paper_table(2), published.winners()
    teams = first.set_index("lang").team
    reference = {
        "paper": tidy(paper, PAPER),
        "best entry": tidy(first, "Published: best entry by IoU"),
    } | {
        kind: tidy(published.official_baseline(kind), f"Published: {kind} baseline")
        for kind in ("neural", "mark all", "mark none")
    }
    reference["best entry"]["team"] = reference["best entry"].lang.map(teams)
    parts = list(reference.values())
    shown: dict[str, Any] = {}
    if run:
        found = ours(run).merge(published.ranks(run), how="left")
        parts.insert(0, found)
        who = "Ours (sample)" if run.data == "sample" else "Ours"
        for metric, rows in found.groupby("metric"):
            shown[f"{who}: {NAMES[metric]}"] = cells(rows, interval, "lang")
            if rows["rank"].notna().any():
                shown[f"{who}: {NAMES[metric]} rank"] = cells(rows, _rank, "lang")
    else:
        shown["Ours"] = NOT_RUN
    for kind, rows in reference.items():
        for metric in METRICS if kind == "paper" else METRICS[:1]:
            column = cells(rows[rows.metric == metric], interval, "lang")
            shown[f"Published: {kind} {NAMES[metric]}"] = column
        if kind == "paper":
            shown["Published: paper rank"] = paper.set_index("lang")["rank"].astype(str)
            shown["Published: best team"] = teams
    text = pd.DataFrame(shown).sort_index(key=_mean_last).rename_axis("Language").reset_index()
    notes = [
        *notes_of([run]),
        *([run.manifest["description"]] if run and "description" in run.manifest else []),
        INTERVAL_NOTE,
        "A rank of 2 (29) is second place had the run joined the 29 teams of that metric's "
        "ranking; it needs the language's whole test set. The paper reports the better of its two "
        "models in each language, and its ranks are by IoU and count the three baselines.",
        CAVEAT,
    ]
    title = "Table 2. Results per language" + (f": {run.name}" if run else "")
    return Table(name, title, pd.concat(parts, ignore_index=True), text, notes)


def table3(results: Results) -> Table:
    """The width of each part of the feature vector, from the backbone's blocks and hidden size."""
    rows: list[dict[str, Any]] = []
    seen = []
    for run in results.runs.values():
        if run.config and (model := run.manifest.get("model")):
            read = {key: run.config["features"][key] for key in ("hooks", "layers")}
            if run.name in BACKBONE_RUNS or (model, read) not in seen:
                seen.append((model, read))
                features = FeatureConfig.parse(read, run.folder / "manifest.json")
                rows.append(_composition(f"Ours: {run.name}", "ours", model, features))
    rows += [
        {"system": f"Ours: {name}", "source": "ours", "backbone": NOT_RUN}
        for name in BACKBONE_RUNS
        if name not in results.runs
    ]
    for model in paper_table(3).to_dict("records"):
        rows.append(_composition(PAPER, "published", model, FeatureConfig()))
    data = pd.DataFrame(rows).convert_dtypes()
    shown = data.drop(columns="source").astype(object)
    shown = shown.map(lambda v: v if isinstance(v, str) else f"{v:,}", na_action="ignore")
    note = (
        "Features per answer token. Each block that is read gives its attention output and its "
        "residual stream, each as wide as the hidden size, and one scale per norm; the final norm "
        "gives one more. Other counts any further features, such as word overlap and matching."
    )
    shown = shown.rename(columns=str.capitalize)
    return Table("table3", "Table 3. Feature composition", data, shown, [note], labels=2)


def table4(results: Results) -> Table:
    """The paper's recipe on each backbone."""
    title = "Table 4. Backbone against backbone"
    paper = {"Llama 1B": "_1b", "Llama 3B": "_3b"}
    return _compared("table4", title, results, BACKBONE_PAIRS, paper_table(4), paper, True)


def table5(results: Results) -> Table:
    """Each run against its twin `-no-context`, which trains and predicts without evidence."""
    twins = [name.removesuffix(NO_CONTEXT) for name in results.runs if name.endswith(NO_CONTEXT)]
    pairs = [(name, name + NO_CONTEXT) for name in dict.fromkeys([*BACKBONE_RUNS, *twins])]
    title = "Table 5. With context against without"
    paper = {"Llama 3B, search": "_search", "Llama 3B, no search": "_no_search"}
    return _compared("table5", title, results, pairs, paper_table(5), paper, False)


def ours(run: Run) -> pd.DataFrame:
    """The run's estimates, labelled for a tidy table."""
    return run.estimates.assign(system=run.label, source="ours", data=run.data)


def gap(first: Run, second: Run) -> pd.DataFrame | None:
    """The paired differences, labelled for a tidy table; None without common answers."""
    if (found := differences(first.scores, second.scores)) is None:
        return None
    system = f"Difference: {first.name} less {second.name}"
    return found.assign(system=system, source="ours", data=first.data)


def _compared(
    name: str,
    title: str,
    results: Results,
    pairs: Sequence[tuple[str, str]],
    paper: pd.DataFrame,
    paper_columns: dict[str, str],
    intervals: bool,
) -> Table:
    keys = ("metric", "lang")
    parts, used = [], []
    columns: list[tuple[str, pd.Series | str]] = []
    for pair in pairs:
        runs = [results.runs.get(one) for one in pair]
        used += runs
        for one, run in zip(pair, runs, strict=True):
            if run:
                parts.append(ours(run))
                show = interval if intervals else lambda row: number(row["value"])
                columns.append((run.label, cells(parts[-1], show, *keys)))
            else:
                absent = {"system": f"Ours: {one}", "source": "ours", "status": NOT_RUN}
                parts.append(pd.DataFrame([absent]))
                columns.append((f"Ours: {one}", NOT_RUN))
        first, second = runs
        if first and second and (found := gap(first, second)) is not None:
            parts.append(found)
            columns.append(("Ours: difference", cells(found, difference, *keys)))
    for label, suffix in paper_columns.items():
        parts.append(tidy(paper, f"Published: {label}", suffix))
        columns.append((f"Published: {label}", cells(parts[-1], _as_published, *keys)))
    text = pd.DataFrame(dict(enumerate(values for _, values in columns)))
    text = text.sort_index(key=_mean_last).rename(NAMES, level="metric").reset_index()
    text.columns = ["Metric", "Language", *(label for label, _ in columns)]
    notes = [
        *notes_of(used),
        "A difference is the first of the two columns before it less the second.",
        INTERVAL_NOTE,
        TEST_NOTE,
        "The published means are those of the paper's rounded figures.",
    ]
    return Table(name, title, pd.concat(parts, ignore_index=True), text, notes, labels=2)


def _composition(
    system: str, source: str, model: Mapping[str, Any], features: FeatureConfig
) -> dict[str, Any]:
    names = features.hook_names(model["blocks"])
    widths = {
        part: sum(name.endswith(hook) for name in names)
        * (1 if part == "scales" else model["hidden"])
        for part, hook in _PARTS.items()
    }
    total = model.get("features", sum(widths.values()))
    return {
        "system": system,
        "source": source,
        "backbone": Path(model["name"]).name,
        "blocks": model["blocks"],
        "hidden": model["hidden"],
        **widths,
        "other": total - sum(widths.values()),
        "total": total,
    }


def _rank(row: Mapping[str, Any]) -> str:
    return BLANK if pd.isna(row["rank"]) else f"{row['rank']:.0f} ({row['entries']:.0f})"


def _as_published(row: Mapping[str, Any]) -> str:
    return number(row["value"], 3 if row["lang"] == MEAN else 2)


def _mean_last(index: pd.Index) -> pd.Index:
    return index.where(index != MEAN, "~")
