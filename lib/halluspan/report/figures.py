"""The figures of a report. Each is drawn from a table's data, so the two cannot disagree."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halluspan.report.plots import GREY, Plot, canvas, dots, legend_above
from halluspan.report.published import CAVEAT, NAMES
from halluspan.report.stats import MEAN
from halluspan.report.table import Table

_LINES = "Lines are 95% bootstrap intervals."


def standings(summary: Table, note: str) -> Plot:
    """Every system's mean, ours and published. The baselines would squeeze the rest together."""
    data = summary.data[~summary.data.system.str.startswith("Ours: baseline-")]

    def draw(axes: Axes, rows: pd.DataFrame, places: pd.Series) -> None:
        for series, source in enumerate(("ours", "published")):
            chosen = rows.source == source
            dots(axes, rows[chosen], places[chosen], series, across=True)

    return _listed(data, "system", summary.title, f"{_LINES} {note} {CAVEAT}", draw)


def sweep(table: Table, note: str) -> Plot:
    """Each trial's score."""

    def draw(axes: Axes, rows: pd.DataFrame, places: pd.Series) -> None:
        axes.axvline(rows.value.iloc[0], color=GREY, lw=0.8, ls="--")
        dots(axes, rows, places, across=True)

    note = (
        f"Cross-validated on the training set. {_LINES} Trials share their answers, so intervals "
        f"may overlap where the table's paired test finds a difference. {note}"
    )
    return _listed(table.data[table.data.kind == "score"], "trial", table.title, note, draw)


def languages(table2: Table, note: str) -> Plot:
    """A run's IoU per language, beside the paper and the best entry."""
    rows = table2.data[~table2.data.system.str.match("Published: .* baseline")]
    return _per_language(rows, "system", "IoU per language", "IoU", f"{note} {CAVEAT}")


def sweep_languages(table: Table, note: str) -> Plot:
    """Each trial's IoU per language."""
    rows = table.data[table.data.kind == "score"]
    note = f"Cross-validated on the training set. {note}"
    return _per_language(rows, "trial", table.title, "IoU", note)


def context_effect(table5: Table, note: str) -> Plot | None:
    """What evidence adds to each backbone's IoU; None if no run has its twin."""
    rows = table5.data[table5.data.system.str.startswith("Difference")]
    if rows.empty:
        return None
    rows = rows.assign(system="Ours: " + rows.system.str.extract(r": (.*) less ")[0])
    figure = _per_language(rows, "system", "What evidence adds", "IoU with, less without", note)
    figure.axes[0].axhline(0, color=GREY, lw=0.8, zorder=1)
    return figure


def _listed(
    data: pd.DataFrame,
    key: str,
    title: str,
    note: str,
    draw: Callable[[Axes, pd.DataFrame, pd.Series], None],
) -> Plot:
    names = {name: place for place, name in enumerate(data[key].unique())}
    with canvas(title, note, (7, 1 + 0.2 * len(names)), len(NAMES)) as (figure, panels):
        for axes, (metric, label) in zip(panels, NAMES.items(), strict=True):
            rows = data[data.metric == metric]
            draw(axes, rows, rows[key].map(names))
            axes.set_xlabel(label)
        panels[0].set_yticks(range(len(names)), list(names))
        panels[0].set_ylim(len(names) - 0.5, -0.5)
    return figure


def _per_language(data: pd.DataFrame, key: str, title: str, label: str, note: str) -> Plot:
    data = data[data.metric == "iou"]
    order = [*sorted(set(data.lang) - {MEAN}), MEAN]
    groups = data.groupby(key, sort=False)
    shifts = (np.arange(len(groups)) - (len(groups) - 1) / 2) * 0.6 / len(groups)
    with canvas(title, f"{_LINES} {note}", (7, 3.2)) as (figure, [axes]):
        for series, (name, rows) in enumerate(groups):
            dots(axes, rows, rows.lang.map(order.index) + shifts[series], series, label=name)
        axes.set_xticks(range(len(order)), order)
        axes.set_ylabel(label)
        legend_above(axes)
    return figure
