"""A finished run under other conditions: other evidence, other arithmetic, and right answers."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from halluspan.metrics import METRICS
from halluspan.report.outcomes import Results, notes_of
from halluspan.report.stats import INTERVAL_NOTE, MEAN, differences, estimates, holm, rate
from halluspan.report.table import BLANK, Table, difference, interval, not_run, number, p_value

_CONDITIONS = {
    "given": "IoU with the evidence as given",
    "none": "IoU with no evidence",
    "unrelated": "IoU with another record's evidence",
    "english": "IoU with evidence in English",
    "snippets": "IoU with shuffled, diluted evidence",
    "fp32": "IoU in fp32",
}
_POOR = ("unrelated", "snippets")


def robustness(results: Results) -> Table:
    """Every run that has checks.csv."""
    title = "Robustness"
    runs, parts = [], []
    for run in results.runs.values():
        if (checks := run.table("checks", [*METRICS, "clean", "marked"])) is not None:
            runs.append(run)
            rows = pd.DataFrame([*_conditions(checks), *_right_answers(checks)])
            if "p" in rows:
                rows["p_holm"] = holm(rows.p)
            parts.append(rows.assign(system=run.label, data=run.data))
    if not parts:
        return not_run("robustness", title)
    data = pd.concat(parts, ignore_index=True)
    notes = [
        *notes_of(runs),
        "A check may cover every nth test answer only, so its reference is scored on those same "
        "answers: with the evidence and arithmetic as given, unless the row says otherwise. The p "
        "is that of a paired t-test, with Holm's correction over the run's checks; a star marks "
        "p < 0.05.",
        INTERVAL_NOTE,
        "A pair is a short right answer and its twin with one name or number changed. The pairs "
        "are model-written, model-labelled and held out of training. An answer is marked if it "
        "gets any span. Shares pool the languages, and have Wilson's 95% interval.",
    ]
    shown = pd.DataFrame(map(_shown, data.to_dict("records")))
    return Table("robustness", title, data, shown, notes, labels=2)


def _conditions(checks: pd.DataFrame) -> Iterator[dict[str, Any]]:
    found = dict(list(checks[checks.check != "pairs"].groupby("check", sort=False)))
    for check, rows in found.items():
        measure = _CONDITIONS.get(check, f"IoU under {check}")
        row = {"check": check, "measure": measure, **_mean_iou(estimates(rows))}
        yield row if check == "given" else row | _change(rows, found["given"], "given")
        if check in _POOR and "none" in found:
            against = {"measure": f"{measure}, against none"}
            yield row | against | _change(rows, found["none"], "none")


def _change(rows: pd.DataFrame, reference: pd.DataFrame, name: str) -> dict[str, Any]:
    if (found := differences(rows, reference)) is None:
        return {}
    change = _mean_iou(found)
    return {
        "against": name,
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


def _shown(row: dict[str, Any]) -> dict[str, str]:
    paired = pd.notna(row.get("difference"))
    change = {end: row.get(f"difference_{end}") for end in ("low", "high")}
    change |= {"value": row.get("difference"), "p_holm": row.get("p_holm")}
    return {
        "System": row["system"],
        "Measure": row["measure"],
        "Answers": number(row["n"], 0),
        "Value": interval({key: row[key] for key in ("value", "low", "high")}),
        "Reference: same answers": number(row["reference"]) if paired else BLANK,
        "Difference": difference(change) if paired else BLANK,
        "p": p_value(row) if paired else BLANK,
    }
