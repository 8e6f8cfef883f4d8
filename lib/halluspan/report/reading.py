"""Whether a detector reads its evidence: pooled figures on other datasets, and by kind of error."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from halluspan.datasets.registry import DATASETS
from halluspan.metrics import COUNTS, pooled
from halluspan.report import published
from halluspan.report.outcomes import Results, Sweep
from halluspan.report.stats import LEVEL, rate
from halluspan.report.table import Table
from halluspan.report.wide import wide

_table = partial(wide, usual_notes=False)

LABELS = {
    "span_precision": "Span precision",
    "span_recall": "Span recall",
    "span_f1": "Span F1",
    "answer_f1": "Answer F1",
    "answer_auroc": "Answer AUROC",
    "false_alarms": "Right answers marked",
    "touched": "Wrong spans touched",
    "passed": "Cases passed",
}
RESAMPLES = 300
LEAST_IOU = 0.25
_POOLED_NOTE = (
    "Span figures count characters over all answers. An answer is wrong, or flagged, if it has any "
    "span."
)
_PASS_NOTE = (
    f"A case passes if every wrong span is touched and IoU is at least {LEAST_IOU}; a right one "
    "passes with no span."
)
_INTERVAL_NOTE = (
    f"Brackets hold 95% bootstrap intervals ({RESAMPLES} resamples of the answers). Answers to one "
    "question resemble each other, so they are somewhat too narrow."
)
_NOT_BLIND = (
    "The design follows a prototype that was scored on a third of this test set. The published "
    "detectors trained on RAGTruth's whole training split, about 15,000 answers."
)

Checks = Mapping[str, pd.DataFrame]
"""The rows of checks.csv, for each system."""


def checks_of(results: Results) -> dict[str, pd.DataFrame]:
    """Each run's counts on registered datasets. Its own test split counts, unless that is
    Mu-SHROOM's, which has tables of its own."""
    found = {}
    for run in results.runs.values():
        parts = [run.scores.assign(check=run.data, kind="")] * (
            run.data not in published.COMPARABLE
        )
        if (checks := run.table("checks")) is not None:
            parts.append(checks[checks.check.map(is_dataset)])
        if counted := [part for part in parts if set(COUNTS) <= set(part) and len(part)]:
            found[run.label] = pd.concat(counted, ignore_index=True)
    return found


def is_dataset(check: str) -> bool:
    return check.partition(":")[0] in DATASETS


def passed(counts: pd.DataFrame) -> pd.Series:
    return (counts.touched == counts.spans) & (counts.iou >= LEAST_IOU)


def figures(counts: pd.DataFrame, intervals: bool = True) -> pd.DataFrame:
    """metric, value, low, high and n, for each of LABELS that is defined."""

    def measure(rows: pd.DataFrame) -> dict[str, float | None]:
        touched = rows.touched.sum() / rows.spans.sum() if rows.spans.any() else None
        return pooled(rows) | {"touched": touched, "passed": passed(rows).mean()}

    counts = counts[[*COUNTS, "iou"]].apply(pd.to_numeric, errors="coerce")
    table = pd.Series(measure(counts), dtype=float).dropna().to_frame("value").assign(n=len(counts))
    if intervals:
        draws = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
        drawn = pd.DataFrame([measure(counts.iloc[rows]) for rows in draws], dtype=float)
        table = table.assign(low=drawn.quantile(LEVEL / 2), high=drawn.quantile(1 - LEVEL / 2))
    return table.rename(LABELS).rename_axis("metric").reset_index()


def ragtruth(checks: Checks, always: bool = False) -> Table:
    """The question-answering test set, beside the published systems; those alone if `always`."""
    shown = [LABELS[name] for name in ("span_f1", "answer_f1", "false_alarms")]
    parts = [
        figures(rows).assign(system=system).set_index("metric").reindex(shown).reset_index()
        for system, all_rows in checks.items()
        if len(rows := all_rows[all_rows.check == "ragtruth"])
    ]
    notes = [_POOLED_NOTE, _INTERVAL_NOTE, _NOT_BLIND, "Published: Kovács and Recski 2025."]
    if parts or always:
        parts.append(published.ragtruth().replace({"metric": LABELS}))
    return _table("ragtruth", "RAGTruth, question answering", parts, notes if parts else [])


def pooled_table(checks: Checks) -> Table:
    parts, names = [], set()
    for system, all_rows in checks.items():
        for check, rows in all_rows.groupby("check", sort=False):
            names.add(check.partition(":")[0])
            label = f"{check}, {len(rows):,} answers: {system}"
            parts.append(figures(rows, intervals=False).assign(system=label, check=check))
    notes = [_POOLED_NOTE, _PASS_NOTE, *(DATASETS[n].note for n in sorted(names) if n in DATASETS)]
    parts.sort(key=lambda part: part.check.iloc[0])
    return _table("pooled", "Pooled figures on each test set", parts, list(filter(None, notes)))


def by_kind(checks: Checks) -> pd.DataFrame:
    """The share of the contrast cases that pass, for each single kind of error."""
    found = []
    for system, rows in checks.items():
        rows = rows[(rows.check == "contrast") & ~rows.kind.str.contains("+", regex=False)]
        for kind, cases in rows.groupby(rows.kind.replace("", "right answer")):
            found.append({"kind": kind, "system": system, **rate(passed(cases))})
    return pd.DataFrame(found, columns=["kind", "system", "value", "low", "high", "n"])


def kinds_table(checks: Checks) -> Table:
    rows, note = (
        by_kind(checks),
        "Brackets hold Wilson's 95% interval. `unnamed` is any other slot.",
    )
    notes = [_PASS_NOTE, note, DATASETS["contrast"].note]
    title = "Held-out contrast cases that pass, by kind of error"
    parts = [rows.assign(metric="Passed")] * (len(rows) > 0)
    return _table("kinds", title, parts, notes, "kind", ["system"])


def by_evidence(checks: pd.DataFrame) -> dict[str, pd.Series]:
    """One system's scores for the same wordings, by what the evidence says of them."""
    cases, bare = (checks[checks.check == name] for name in ("contrast", "contrast:none"))
    return {
        "supports": cases.score[cases.gold == 0],
        "is absent": bare.score,
        "is silent on a claim": cases.score[cases.kind == "added"],
        "contradicts": cases.score[(cases.gold > 0) & (cases.kind != "added")],
    }


def sweep_sets(sweep: Sweep) -> Table | None:
    """A sweep on each dataset that it mixes in, or pooled on its own if that is not Mu-SHROOM."""
    if "set" not in sweep.scores:
        return None
    rows = sweep.scores.replace({"set": {"given": sweep.data}})
    rows = rows[~rows["set"].isin(published.COMPARABLE)]
    alone = rows["set"].nunique() == 1  # two columns for each of many would not fit a page
    wanted = [LABELS["answer_auroc"], *[LABELS["span_f1"]] * alone]
    parts = [
        found[found.metric.isin(wanted)].assign(trial=trial, set=name)
        for (trial, name), counts in rows.groupby(["trial", "set"], sort=False)
        if counts.gold.any() and len(found := figures(counts))
    ]
    notes = [_POOLED_NOTE, _INTERVAL_NOTE, "On each dataset's held-out training answers."]
    title, across = f"{sweep.title}, pooled", ["set", "metric"]
    return (
        _table(f"ablations-{sweep.name}-pooled", title, parts, notes, "trial", across)
        if parts
        else None
    )
