"""`halluspan compare`: two runs' paired differences, with intervals."""

import json
from typing import Annotated

import typer

from halluspan.cli.options import AsJson

_RUN = "A run's folder, or its name under results/runs."
_METHOD = (
    "Brackets hold 95% bootstrap intervals over the answers of each language. A star marks "
    "p < 0.05 in a paired t-test, with Holm's correction over the languages."
)


def compare(
    a: Annotated[str, typer.Argument(metavar="RUN", help=_RUN)],
    b: Annotated[str, typer.Argument(metavar="RUN", help="The run that is taken from the first.")],
    as_json: AsJson = False,
) -> None:
    """The first run less the second, on the answers they share. Needs no model or data."""
    from tabulate import tabulate

    from halluspan.report.compare import compare_runs
    from halluspan.report.outcomes import Run
    from halluspan.report.stats import MEAN, NAMES, Estimate
    from halluspan.text import printable

    runs = Run.find(a), Run.find(b)
    found = compare_runs(*runs)
    notes = [*dict.fromkeys(run.note for run in runs), *(r.label for r in runs if r.warning)]
    if as_json:
        figures = found.astype(object).where(found.notna(), None).set_index(["lang", "metric"])
        languages = {lang: figures.loc[lang].to_dict("index") for lang in found.lang.unique()}
        result = {"a": a, "b": b, "mean": languages.pop(MEAN), "languages": languages}
        typer.echo(json.dumps(result | {"notes": notes}, indent=2))
        return
    lines = []
    for row in found.sort_values("metric", kind="stable").itertuples():
        change = f"{Estimate(row.difference, row.low, row.high, '+.3f')}{'*' * (row.p_holm < 0.05)}"
        scores = f"{row.n:,}", Estimate(row.a), Estimate(row.b)
        lines.append((NAMES[row.metric], printable(row.lang), *map(str, scores), change))
    header = [
        "metric",
        "language",
        "answers",
        *(printable(run.title) for run in runs),
        "difference",
    ]
    align = ["left", "left", "right", "right", "right", "left"]
    typer.echo(tabulate(lines, header, colalign=align, disable_numparse=True) + "\n")
    typer.echo(printable("\n".join([_METHOD, *notes])))
