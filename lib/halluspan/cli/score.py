"""`halluspan score`: predictions against gold labels, as the official scorer has it."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from halluspan.cli.inputs import Column, Encoding, open_inputs
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.io.predictions import read_predictions
from halluspan.metrics import score_records, summarise
from halluspan.text import printable


def score(
    gold: Annotated[
        Path, typer.Argument(metavar="GOLD", help="Labelled records: a file or a folder.")
    ],
    predictions: Annotated[
        Path, typer.Argument(metavar="PRED", help="Ids with predicted labels: a file or a folder.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    column: Column = None,
    encoding: Encoding = None,
) -> None:
    """Score predictions by IoU and Spearman. --column and --encoding apply to GOLD."""
    if str(gold) == str(predictions) == "-":
        raise InputError("Only one of GOLD and PRED can be standard input.")
    with open_inputs([gold], column, encoding=encoding, labelled=True) as inputs:
        # Evidence can be long, and plays no part here.
        records = [Record(r.answer, id=r.id, lang=r.lang, labels=r.labels) for r in inputs]
    print_summary(
        summarise(score_records(records, read_predictions(predictions, records))), as_json
    )


def print_summary(summary: dict[str, Any], as_json: bool) -> None:
    typer.echo(json.dumps(summary, indent=2) if as_json else _table(summary))


def _table(summary: dict[str, Any]) -> str:
    from tabulate import tabulate

    languages = summary["languages"]
    mean = summary["mean"] | {"n": sum(row["n"] for row in languages.values())}
    rows = [
        (printable(name), row["n"], row["iou"], row["spearman"])
        for name, row in [*languages.items(), ("mean", mean)]
    ]
    return tabulate(rows, ["language", "answers", "IoU", "Spearman"], floatfmt=".4f")
