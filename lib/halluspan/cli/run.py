"""`halluspan run`."""

from pathlib import Path
from typing import Annotated

import typer


def run(
    profile: Annotated[
        str,
        typer.Option(metavar="NAME_OR_FILE", help="demo, cpu, grounded, paper, or a YAML file."),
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
) -> None:
    """Execute the notebooks in order, and write one HTML report."""
    from halluspan.experiment.notebooks import run_notebooks

    typer.echo(run_notebooks(profile, out, keep_finished))
