"""Every table and figure of a folder of results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from halluspan.report import figures, paper_tables, plots, summaries
from halluspan.report.ablations import ablations
from halluspan.report.outcomes import SAMPLE_NOTE, Results, notes_of
from halluspan.report.plots import FORMATS, Plot
from halluspan.report.robustness import robustness
from halluspan.report.table import SUFFIXES, Table

_OPTIONAL = (
    "table2-*", "ablations-*", "samples", "languages", "context", "curves", "calibration",
)  # fmt: skip
"""The names that come and go with the runs and sweeps. No other file is ever removed."""


@dataclass(frozen=True)
class Report:
    folder: Path

    @cached_property
    def results(self) -> Results:
        return Results.load(self.folder)

    @cached_property
    def tables(self) -> dict[str, Table]:
        results = self.results
        others = list(results.runs.values())[1:]
        tables = [
            summaries.summary(results),
            paper_tables.table1(results),
            paper_tables.table2(results.main),
            *(paper_tables.table2(run, f"table2-{run.name}") for run in others),
            paper_tables.table3(results),
            paper_tables.table4(results),
            paper_tables.table5(results),
            summaries.seeds(results),
            summaries.baselines(results),
            robustness(results),
            *ablations(results),
        ]
        return {table.name: table for table in tables}

    @cached_property
    def figures(self) -> dict[str, Plot]:
        """Only those that the results give something to show."""
        results, tables = self.results, self.tables
        note = " ".join(notes_of([*results.runs.values(), *results.sweeps.values()]))
        made = {"summary": figures.standings(tables["summary"], note)}
        if results.counts is not None:
            sample = SAMPLE_NOTE if SAMPLE_NOTE in tables["table1"].notes else ""
            made["samples"] = plots.samples_per_language(results.counts, sample)
        if context := figures.context_effect(tables["table5"], note):
            made["context"] = context
        if run := results.main:
            made["languages"] = figures.languages(tables["table2"], run.note)
            held_out = f"Run {run.name}, cross-validated on the training set. {run.note}"
            curves = run.table("curves", ["fold", "epoch", "training_loss", "held_out_loss"])
            if curves is not None:
                made["curves"] = plots.learning_curves(curves, held_out)
            if (bins := run.table("calibration", ["predicted", "observed"])) is not None:
                made["calibration"] = plots.calibration(bins, held_out)
        for sweep in results.sweeps.values():
            name = f"ablations-{sweep.name}"
            made[name] = figures.sweep(tables[name], sweep.note)
            if table := tables.get(f"{name}-languages"):
                made[table.name] = figures.sweep_languages(table, sweep.note)
        return made

    def write(self) -> list[Path]:
        """Fill tables/ and figures/, and remove what showed runs or sweeps that are gone."""
        tables, plotted = self.tables, self.figures  # bad input stops us before any file changes
        folders = {self.folder / "tables": SUFFIXES, self.folder / "figures": tuple(FORMATS)}
        for_tables, for_figures = folders
        written = [path for table in tables.values() for path in table.write(for_tables)]
        written += [
            path for name, plot in plotted.items() for path in plot.write(for_figures, name)
        ]
        for folder, suffixes in folders.items():
            patterns = (name + suffix for name in _OPTIONAL for suffix in suffixes)
            for stale in {path for p in patterns for path in folder.glob(p)} - set(written):
                stale.unlink()
        return written


def write_all(results_dir: str | Path) -> list[Path]:
    """Write tables/*.{md,csv,tex} and figures/*.{png,pdf} there, and return their paths."""
    return Report(Path(results_dir)).write()
