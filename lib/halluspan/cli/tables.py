"""`halluspan tables`: every table and figure, from a folder of results alone."""

import logging
from pathlib import Path
from typing import Annotated

import typer

log = logging.getLogger(__name__)


def tables(
    results_dir: Annotated[
        Path, typer.Argument(metavar="[RESULTS_DIR]", help="A folder with runs/ and sweeps/.")
    ] = Path("results"),
) -> None:
    """Rebuild the tables (Markdown, CSV, LaTeX) and figures (PNG, PDF). Needs no model or data."""
    from halluspan.report.build import write_all

    written = write_all(results_dir)
    for folder in dict.fromkeys(path.parent for path in written):
        log.info("%s: %d files written", folder, sum(path.parent == folder for path in written))
