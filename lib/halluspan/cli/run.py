"""`halluspan run`."""

from pathlib import Path
from typing import Annotated

import typer


def run(
    profile: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_FILE", help="demo, replication, paper, cpu, grounded, or a YAML file."
        ),
    ] = "demo",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For working files and the report. Default: out/PROFILE."),
    ] = None,
    keep_finished: Annotated[
        bool,
        typer.Option(
            "--keep-finished",
            help="Leave the runs and sweeps that the results already hold with the same config.",
        ),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Make this run or sweep and the tables, with no lessons. Repeatable.",
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Do not make this run or sweep. Repeatable."),
    ] = None,
) -> None:
    """Check a profile, execute the notebooks in order, and write one HTML report."""
    from halluspan.experiment.notebooks import run_profile

    typer.echo(run_profile(profile, out, keep_finished, only or (), skip or ()))
