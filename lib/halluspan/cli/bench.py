"""`halluspan bench` and `halluspan gpu-check`."""

import json
from enum import StrEnum
from typing import Annotated, Any

import typer

from halluspan.cli.options import AsJson


class Part(StrEnum):
    extraction = "extraction"
    detection = "detection"
    training = "training"
    growth = "growth"
    retrieval = "retrieval"
    startup = "startup"
    serving = "serving"


class Shape(StrEnum):
    llama_1b = "llama-1b"
    llama_3b = "llama-3b"


def bench(
    only: Annotated[list[Part] | None, typer.Option(help="Run this part. Can be repeated.")] = None,
    shape: Annotated[
        Shape | None,
        typer.Option(help="Instead, extract and train with random weights in this model's shape."),
    ] = None,
    records: Annotated[int, typer.Option(min=4, help="Records per timing.")] = 32,
    repeats: Annotated[int, typer.Option(min=1, help="Timings per median.")] = 3,
    as_json: AsJson = False,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Another halluspan, to time the start-up beside."),
    ] = None,
) -> None:
    """Measure speed and memory beside the baselines, on the same inputs."""
    from halluspan.bench.suite import run_suite

    _print(run_suite(list(map(str, only or ())), shape, records, repeats, baseline), as_json)


def gpu_check(
    tiny: Annotated[bool, typer.Option("--tiny", help="Tiny shapes, for a CPU.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a GPU against the CPU, and measure the paper profile's load on it. No download."""
    from halluspan.bench.gpu import check

    _print(check(tiny), as_json)


def _print(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(report, indent=2))
        return
    for part, figures in report.items():
        typer.echo(part)
        for name, value in figures.items():
            shown = f"{value:.4g}" if isinstance(value, float) else value
            typer.echo(f"  {name.replace('_', ' '):<44}{shown}")
