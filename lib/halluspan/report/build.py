"""Every table and figure of a folder of results. A figure is drawn from a table's own data."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from halluspan.files import write_text
from halluspan.report import appendix, names, paper, plots, reading, summaries
from halluspan.report.ablations import ablations
from halluspan.report.compare import paired, twins
from halluspan.report.outcomes import Results, notes_of
from halluspan.report.plots import Plot
from halluspan.report.published import CAVEAT
from halluspan.report.robustness import robustness
from halluspan.report.table import Table

_OPTIONAL = re.compile(
    r"tables/(table2|ablations)-.*\.(md|csv|tex)|figures/(ablations-.*|summary|samples|languages"
    r"|context|curves|calibration)\.(png|pdf|caption\.txt)"
)
"""The files that come and go with the runs and sweeps. No other is ever removed."""


@dataclass(frozen=True)
class Report:
    folder: Path

    @cached_property
    def results(self) -> Results:
        return Results.load(self.folder)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """A table that is added here is written, and listed in the index."""
        results = self.results
        tables = [
            *paper.tables(results),
            summaries.summary(results),
            appendix.table1(results),
            appendix.table2(results.main),
            *(appendix.table2(run, f"table2-{run.name}") for run in [*results.runs.values()][1:]),
            appendix.table3(results),
            appendix.table4(results),
            appendix.table5(results),
            summaries.seeds(results),
            summaries.baselines(results),
            robustness(results),
            reading.ragtruth(checks := reading.checks_of(results)),
            reading.pooled_table(checks),
            reading.kinds_table(checks),
            *ablations(results),
            *filter(None, map(reading.sweep_sets, results.sweeps.values())),
        ]
        return {table.name: table for table in tables}

    @cached_property
    def figures(self) -> dict[str, Plot]:
        """Only those that the results give something to show."""
        results, tables, made = self.results, self.tables, {}
        if results.counts is not None:
            note = " ".join(results.counts_notes)
            made["samples"] = plots.samples_per_language(results.counts, note)
        if pairs := twins(results):
            systems = zip(names.contrasted([run for run, _ in pairs]), pairs, strict=True)
            rows = pd.concat(paired(*pair).assign(system=system) for system, pair in systems)
            title, note = "What evidence adds", " ".join(notes_of(run for run, _ in pairs))
            made["context"] = plots.dot_plot(
                rows, "lang", "system", title, note, "with, less without"
            )
        if run := results.main:
            held_out = f"{names.system(run)}, cross-validated on the training set. {run.note}"
            curves = run.table("curves", ["fold", "epoch", "training_loss", "held_out_loss"])
            if curves is not None:
                made["curves"] = plots.learning_curves(curves, held_out)
            if (bins := run.table("calibration", ["predicted", "observed"])) is not None:
                made["calibration"] = plots.calibration(bins, held_out)
            made["languages"] = self._systems(tables["table2"], "Results per language", "lang")
        if not tables["summary"].data.empty:
            made["summary"] = self._systems(tables["summary"], tables["summary"].title, "system")
        for sweep in results.sweeps.values():
            note = f"On held-out answers of the training set. {sweep.note}"
            table = tables[f"ablations-{sweep.name}"]
            rows = table.data.query("kind == 'score'")
            made[table.name] = plots.sweep(rows, sweep.axis, table.title, note)
            if sets := tables.get(f"{table.name}-pooled"):
                rows = sets.data.assign(metric=sets.data["set"] + ": " + sets.data.metric)
                made[sets.name] = plots.sweep(rows, sweep.axis, sets.title, note)
            if each := tables.get(f"{table.name}-languages"):
                rows = each.data.query("kind == 'score'")
                made[each.name] = plots.dot_plot(rows, "lang", "trial", each.title, note)
        return made

    def write(self) -> list[Path]:
        """Fill tables/ and figures/, and remove what showed runs or sweeps that are gone."""
        tables, figures = self.tables, self.figures  # bad input stops us before any file changes
        written = [self.folder / "tables/index.md"]
        write_text(written[0], self.index())
        for table in tables.values():
            written += table.write(self.folder / "tables")
        for name, plot in figures.items():
            written += plot.write(self.folder / "figures", name)
        for path in set(self.folder.glob("*/*")) - set(written):
            if _OPTIONAL.fullmatch(path.relative_to(self.folder).as_posix()):
                path.unlink()
        return written

    def _systems(self, table: Table, title: str, down: str) -> Plot:
        """Baselines are left out where they would squeeze the other systems together."""
        runs = [run for run in self.results.runs.values() if run.config or run is self.results.main]
        known = {run.label: name for run, name in zip(runs, names.distinct(runs), strict=True)}
        rows = table.data[table.data.system.isin(known) | (table.data.source == "published")]
        rows = rows[~rows.system.str.fullmatch("Published: .* baseline")].replace({"system": known})
        # The winner by IoU need not lead by Spearman, where it would flatter ours.
        rows = rows[~rows.system.str.endswith("entry by IoU") | (rows.metric == "iou")]
        note = " ".join(n for n in table.notes if n in (*notes_of(self.results.outcomes), CAVEAT))
        return plots.dot_plot(rows, down, "system" if down == "lang" else "source", title, note)

    def index(self) -> str:
        text = (
            "# Tables\n\nThose in `paper/` have the paper's shape. The rest are its appendix.\n\n"
        )
        return text + "".join(f"- {table.links()}\n" for table in self.tables.values())


def write_all(results_dir: str | Path) -> list[Path]:
    """Write tables/ (Markdown, CSV, LaTeX) and figures/ (PNG, PDF, caption), and give the paths."""
    return Report(Path(results_dir)).write()
