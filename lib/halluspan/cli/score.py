"""`halluspan score`: predictions against gold labels, as the official scorer has it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from halluspan.cli.inputs import Column, Encoding, open_inputs
from halluspan.cli.options import AsJson
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.io.predictions import read_scored_predictions
from halluspan.metrics import count_records, pooled, summarise
from halluspan.text import printable

if TYPE_CHECKING:
    import pandas as pd


def score(
    gold: Annotated[
        Path, typer.Argument(metavar="GOLD", help="Labelled records: a file or a folder.")
    ],
    predictions: Annotated[
        Path, typer.Argument(metavar="PRED", help="Ids with predicted labels: a file or a folder.")
    ],
    as_json: AsJson = False,
    column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Score predictions per language and pooled. --column and --encoding apply to GOLD."""
    if str(gold) == str(predictions) == "-":
        raise InputError("Only one of GOLD and PRED can be standard input.")
    with open_inputs([gold], column, encoding=encoding, labelled=True) as inputs:
        # Evidence can be long, and plays no part here.
        records = [Record(r.answer, id=r.id, lang=r.lang, labels=r.labels) for r in inputs]
    found = read_scored_predictions(predictions, records)
    labels, scores = [one.labels for one in found], [one.score for one in found]
    print_scores(count_records(records, labels, scores), as_json)


def print_scores(counts: "pd.DataFrame", as_json: bool) -> None:
    print_summary(summarise(counts) | {"pooled": pooled(counts)}, as_json)


def print_summary(summary: dict[str, Any], as_json: bool) -> None:
    from tabulate import tabulate

    if as_json:
        typer.echo(json.dumps(summary, indent=2))
        return
    mean = summary["mean"] | {"n": sum(row["n"] for row in summary["languages"].values())}
    rows = [
        (printable(name), row["n"], row["iou"], row["spearman"])
        for name, row in [*summary["languages"].items(), ("mean", mean)]
    ]
    if "pooled" in summary:
        typer.echo(figures_table({"pooled": summary["pooled"]}) + "\n")
    typer.echo(tabulate(rows, ["language", "answers", "IoU", "Spearman"], floatfmt=".4f"))


def figures_table(columns: Mapping[str, Mapping[str, float | None]]) -> str:
    from tabulate import tabulate

    names = next(iter(columns.values()))
    rows = [(name.replace("_", " "), *(c[name] for c in columns.values())) for name in names]
    return tabulate(rows, ["", *columns], floatfmt=".4f", missingval="-")
