"""`halluspan compare`: two runs' paired differences, with intervals."""

import json
from typing import Annotated

import typer

from halluspan.cli.options import AsJson

_RUN = "A run's folder, or its name under results/runs."


def compare(
    a: Annotated[str, typer.Argument(metavar="RUN", help=_RUN)],
    b: Annotated[str, typer.Argument(metavar="RUN", help="The run that is taken from the first.")],
    as_json: AsJson = False,
) -> None:
    """The first run less the second, on the answers they share. Needs no model or data."""
    from tabulate import tabulate

    from halluspan.report.compare import compare_runs
    from halluspan.report.outcomes import Run, notes_of
    from halluspan.report.stats import MEAN, NAMES
    from halluspan.report.table import cell, one_line
    from halluspan.report.wide import INTERVAL_NOTE, interval

    runs = Run.find(a), Run.find(b)
    found = compare_runs(*runs).set_index(["lang", "metric"])
    if as_json:
        figures = found.astype(object).where(found.notna(), None).groupby("lang")
        languages = {lang: rows.loc[lang].to_dict("index") for lang, rows in figures}
        result = {"a": a, "b": b, "mean": languages.pop(MEAN), "languages": languages}
        typer.echo(json.dumps(result | {"notes": notes_of(runs)}, indent=2))
        return
    found = found.rename(columns={"difference": "value"}).reset_index()
    lines = [
        (NAMES[row.metric], *map(cell, [row.lang, row.n, row.a, row.b]), interval(row))
        for _, row in found.sort_values("metric", kind="stable").iterrows()
    ]
    header = ["metric", "language", "answers", one_line(a), one_line(b), "difference"]
    align = ["left", "left", "right", "right", "right", "left"]
    typer.echo(tabulate(lines, header, colalign=align, disable_numparse=True) + "\n")
    star = "A star marks p < 0.05 in a paired t-test, with Holm's correction over the languages."
    for note in [INTERVAL_NOTE, star, *notes_of(runs)]:
        typer.echo(one_line(note))
