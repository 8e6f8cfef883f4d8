"""One run against another, answer by answer."""

from pathlib import Path

import pandas as pd

from halluspan.errors import InputError
from halluspan.metrics import METRICS
from halluspan.report.outcomes import Run, check_comparable
from halluspan.report.stats import estimates, gaps, holm, p_value


def compare_runs(a: str | Path | Run, b: str | Path | Run) -> pd.DataFrame:
    """Run `a` less run `b`, on the answers they share. A run is a folder, or one in results/runs.

    Each row has `lang` (or "mean") and `metric`, the runs' scores `a` and `b`, their `difference`
    with its 95% interval `low` to `high`, `n` answers, and a paired t-test's `p`. `p_holm` is
    corrected over the languages; the mean is one test, and keeps its `p`.
    """
    a, b = (run if isinstance(run, Run) else Run.find(run) for run in (a, b))
    check_comparable(a, b)
    if (shared := gaps(a.scores, b.scores)).empty:
        raise InputError(f"{a.folder} and {b.folder} share no answers: no id is in both.")
    parts = []
    for metric in METRICS:
        found = estimates(shared, metric).rename(columns={"value": "difference"})
        first, second = (estimates(r.scores.merge(shared[["id", "lang"]]), metric) for r in (a, b))
        each = [p_value(rows, metric) for _, rows in shared.groupby("lang")]
        overall = p_value(shared, metric)
        scores = pd.DataFrame({"metric": metric, "a": first.value, "b": second.value})
        parts.append(scores.join(found).assign(p=[*each, overall], p_holm=[*holm(each), overall]))
    rows = pd.concat(part.reset_index() for part in parts)
    return rows.sort_index(kind="stable", ignore_index=True)
