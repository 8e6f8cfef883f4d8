"""The released way to draw one table of a report. `Report.figures` draws them all."""

from halluspan.report import plots
from halluspan.report.plots import Plot, dot_plot
from halluspan.report.published import CAVEAT
from halluspan.report.table import Table


def standings(summary: Table, note: str) -> Plot:
    rows = summary.data[~summary.data.system.str.startswith("Ours: baseline-")]
    return dot_plot(rows, "system", "source", summary.title, f"{note} {CAVEAT}")


def sweep(table: Table, note: str) -> Plot:
    return plots.sweep(table.data.query("kind == 'score'"), None, table.title, note)


def languages(table2: Table, note: str) -> Plot:
    rows = table2.data.query("metric == 'iou'")
    rows = rows[~rows.system.str.match("Published: .* baseline")]
    return dot_plot(rows, "lang", "system", "IoU per language", f"{note} {CAVEAT}")


def sweep_languages(table: Table, note: str) -> Plot:
    rows = table.data.query("kind == 'score' and metric == 'iou'")
    return dot_plot(rows, "lang", "trial", table.title, note)


def context_effect(table5: Table, note: str) -> Plot | None:
    """None if no run has its twin."""
    rows = table5.data[table5.data.system.astype(str).str.startswith("Difference")]
    if rows.empty:
        return None
    rows = rows.query("metric == 'iou'")
    return dot_plot(rows, "lang", "system", "What evidence adds", note, "with, less without")
