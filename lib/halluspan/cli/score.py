"""`halluspan score`: predictions against gold labels, as the official scorer has it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from tabulate import tabulate

from halluspan.cli.inputs import Column, Encoding, open_inputs
from halluspan.cli.options import AsJson
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.io.predictions import read_scored_predictions
from halluspan.metrics import count_records, pooled, summarise
from halluspan.text import printable

if TYPE_CHECKING:
    import pandas as pd

_GOLD = typer.Argument(metavar="GOLD", help="Labelled records: a file or a folder.")
_PRED = typer.Argument(metavar="PRED", help="Ids with predicted labels: a file or a folder.")


def score(
    gold: Annotated[Path, _GOLD],
    predictions: Annotated[Path, _PRED],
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
    summary, figures = summarise(counts), {"pooled": pooled(counts)}
    if as_json:
        return typer.echo(json.dumps(summary | figures, indent=2))
    named = [*summary["languages"].items(), ("mean", summary["mean"] | {"n": len(counts)})]
    rows = [(printable(name), row["n"], row["iou"], row["spearman"]) for name, row in named]
    typer.echo(figures_table(figures) + "\n")
    typer.echo(tabulate(rows, ["language", "answers", "IoU", "Spearman"], floatfmt=".4f"))


def figures_table(columns: Mapping[str, Mapping[str, float | None]]) -> str:
    names = next(iter(columns.values()))
    rows = [(name.replace("_", " "), *(c[name] for c in columns.values())) for name in names]
    return tabulate(rows, ["", *columns], floatfmt=".4f", missingval="-")
