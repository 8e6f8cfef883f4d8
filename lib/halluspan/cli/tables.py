"""`halluspan tables`: execute notebook 05 on a folder of results."""

import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

import typer


def tables(
    results_dir: Annotated[
        Path, typer.Argument(metavar="[RESULTS_DIR]", help="A folder with runs/ and sweeps/.")
    ] = Path("results"),
) -> None:
    """Rebuild the tables (Markdown, CSV, LaTeX) and figures (PNG, PDF). Needs no model or data."""
    from halluspan.experiment.notebooks import execute
    from halluspan.files import shipped
    from halluspan.report.outcomes import Results

    Results.load(results_dir)  # bad input is named before a kernel starts
    executed = Path(mkdtemp(prefix="halluspan-")) / "05_tables.ipynb"  # it stays if a cell fails
    execute(shipped("notebooks") / executed.name, executed, {"results": str(results_dir)})
    shutil.rmtree(executed.parent)
    typer.echo(results_dir / "tables" / "index.md")
