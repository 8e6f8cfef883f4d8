"""`halluspan bench`."""

import json
from enum import StrEnum
from typing import Annotated

import typer


class Part(StrEnum):
    extraction = "extraction"
    detection = "detection"
    growth = "growth"
    retrieval = "retrieval"


class Shape(StrEnum):
    llama_1b = "llama-1b"
    llama_3b = "llama-3b"


def bench(
    only: Annotated[list[Part] | None, typer.Option(help="Run this part. Can be repeated.")] = None,
    shape: Annotated[
        Shape | None,
        typer.Option(help="Instead, extract and train with random weights in this model's shape."),
    ] = None,
    records: Annotated[int, typer.Option(min=4, help="Records per timing.")] = 16,
    repeats: Annotated[int, typer.Option(min=1, help="Timings per median.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure speed and memory beside the baselines, on the same inputs."""
    from halluspan.bench.suite import run_suite

    report = run_suite([str(part) for part in only or Part], shape, records, repeats)
    if as_json:
        typer.echo(json.dumps(report, indent=2))
        return
    for part, figures in report.items():
        typer.echo(part)
        for name, value in figures.items():
            shown = f"{value:.4g}" if isinstance(value, float) else value
            typer.echo(f"  {name.replace('_', ' '):<44}{shown}")
