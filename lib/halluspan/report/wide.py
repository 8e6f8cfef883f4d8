"""A table of the appendix, from tidy figures: one a row, with a metric and a value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from halluspan.report.published import CAVEAT
from halluspan.report.stats import LEVEL, MEAN, NAMES, RESAMPLES
from halluspan.report.table import Table, cell, not_run

INTERVAL_NOTE = (
    f"Brackets hold 95% bootstrap intervals ({RESAMPLES:,} resamples of the answers within each "
    "language). The mean is that of the languages' means."
)
TEST_NOTE = (
    "A difference is paired by answer. A star marks p < 0.05 in a paired t-test, with Holm's "
    "correction over the languages or, in a table of means, over the rows. The CSV file has each p."
)
_HEADINGS = {"lang": "language", "n": "answers", "first": "first in"}


def wide(
    name: str,
    title: str,
    parts: Iterable[pd.DataFrame | None],
    notes: Sequence[str],
    down: str = "system",
    across: Sequence[str] = ("metric",),
    counts: Sequence[str] = (),
    usual_notes: bool = True,
) -> Table:
    """A row for each value of `down`, and a column for each of `across` and its `counts`.

    A table of `lang` has both metrics, one under the other. Any other shows the means alone.
    """
    if not (found := [part for part in parts if part is not None]):
        return not_run(name, title)
    data = pd.concat(found, ignore_index=True)
    rows = data.replace({"metric": NAMES})
    rows = rows if down == "lang" or "lang" not in rows else rows[rows.lang == MEAN]
    keys = ["metric", down] if down == "lang" else [down]
    columns = {}
    for heading, some in rows.set_index(keys).groupby(list(across), sort=False):
        label = ": ".join(heading)
        columns[label] = some.apply(interval, axis=1)
        for count in some.filter(counts).dropna(axis=1, how="all"):
            columns[f"{label}, {_HEADINGS.get(count, count)}"] = some[count].convert_dtypes()
    shown = pd.concat(columns, axis=1, sort=False)
    if down == "lang":
        shown = shown.sort_index(key=lambda level: level.where(level != MEAN, chr(0x10FFFF)))
    shown = shown.rename_axis([_HEADINGS.get(key, key).capitalize() for key in keys]).reset_index()
    published = "source" in data and (data.source == "published").any()
    usual = {INTERVAL_NOTE: "low" in data, TEST_NOTE: "p" in data, CAVEAT: published}
    added = filter(usual.get, usual) if usual_notes else ()
    return Table(name, title, data, shown, [*notes, *added], len(keys))


def interval(row: Mapping[str, Any]) -> str:
    """`value [low, high]` or `value ± deviation`. A difference has signs, and may have a star."""
    sign = "+" if pd.notna(row.get("p_holm")) else ""
    text = cell(row["value"], sign)
    if pd.notna(row.get("low")):
        text += f" [{cell(row['low'], sign)}, {cell(row['high'], sign)}]"
    if pd.notna(row.get("deviation")):
        text += f" ± {cell(row['deviation'])}"
    return text + ("*" if row.get("p_holm", 1) < LEVEL else "")
