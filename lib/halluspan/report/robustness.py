"""A finished run under other conditions: other evidence, other arithmetic, and right answers."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from halluspan.metrics import METRICS
from halluspan.report.outcomes import Results, notes_of
from halluspan.report.stats import MEAN, differences, estimates, holm, rate
from halluspan.report.table import Table, not_run
from halluspan.report.wide import INTERVAL_NOTE, TEST_NOTE, interval

_CONDITIONS = {
    "given": "IoU with the evidence as given",
    "none": "IoU with no evidence",
    "unrelated": "IoU with another record's evidence",
    "english": "IoU with evidence in English",
    "snippets": "IoU with shuffled, diluted evidence",
    "fp32": "IoU in fp32",
}
_NOTE = (
    "A check may cover every nth test answer only, so a difference is taken on those same answers: "
    "from the evidence and arithmetic as given, unless the row says otherwise. A pair is a short "
    "right answer and its twin with one name or number changed. The pairs are model-written, "
    "model-labelled and held out of training. An answer is marked if it gets any span. Shares pool "
    "the languages, and have Wilson's 95% interval."
)


def robustness(results: Results) -> Table:
    """Every run that has checks.csv. Checks of other kinds are left to other tables."""
    parts = {}
    for run in results.runs.values():
        checks = run.table("checks", [*METRICS, "clean", "marked"])
        if checks is not None and (found := [*_conditions(checks), *_right_answers(checks)]):
            rows = pd.DataFrame(found).assign(system=run.label, data=run.data)
            parts[run] = rows.assign(p_holm=holm(rows.p)) if "p" in rows else rows
    if not parts:
        return not_run("robustness", "Robustness")
    data = pd.concat(parts.values(), ignore_index=True)
    shown = data[["system", "measure", "n"]].set_axis(["System", "Measure", "Answers"], axis=1)
    shown["Value"] = data[["value", "low", "high"]].apply(interval, axis=1)
    if "difference" in data:
        changes = data[["difference", "difference_low", "difference_high", "p_holm"]]
        changes.columns = ["value", "low", "high", "p_holm"]
        shown["Difference"] = changes.apply(interval, axis=1)
    notes = [*notes_of(parts), _NOTE, INTERVAL_NOTE, TEST_NOTE]
    return Table("robustness", "Robustness", data, shown, notes, labels=2)


def _conditions(checks: pd.DataFrame) -> Iterator[dict[str, Any]]:
    found = dict(list(checks[checks.check.isin(_CONDITIONS)].groupby("check", sort=False)))
    for check, rows in found.items():
        row = {"check": check, "measure": _CONDITIONS[check], **_mean_iou(estimates(rows))}
        yield row | (_change(rows, found, "given") if check != "given" else {})
        if check in ("unrelated", "snippets") and "none" in found:
            against = {"measure": f"{row['measure']}, against none"}
            yield row | against | _change(rows, found, "none")


def _change(rows: pd.DataFrame, checks: dict[str, pd.DataFrame], against: str) -> dict[str, Any]:
    if against not in checks or (found := differences(rows, checks[against])) is None:
        return {}
    change, reference = _mean_iou(found), checks[against]
    return {
        "against": against,
        "reference": _mean_iou(estimates(reference[reference.id.isin(rows.id)]))["value"],
        "difference": change["value"],
        "difference_low": change["low"],
        "difference_high": change["high"],
        "p": change["p"],
    }


def _right_answers(checks: pd.DataFrame) -> Iterator[dict[str, Any]]:
    pairs, given = checks[checks.check == "pairs"], checks[checks.check == "given"]
    changed = pairs[~pairs.clean]
    shares = [
        ("given", "Test answers with no gold span: share marked", given[given.clean]),
        ("pairs", "Right answers of the pairs: share marked", pairs[pairs.clean]),
        ("pairs", "Changed twins: share marked", changed),
    ]
    for check, measure, rows in shares:
        if len(rows):
            yield {"check": check, "measure": measure, **rate(rows.marked)}
    if len(changed):
        yield {"check": "pairs", "measure": "Changed twins: IoU", **_mean_iou(estimates(changed))}


def _mean_iou(found: pd.DataFrame) -> dict[str, Any]:
    row = found[(found.lang == MEAN) & (found.metric == "iou")]
    return row.drop(columns=["lang", "metric"]).to_dict("records")[0]
