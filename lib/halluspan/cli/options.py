"""The options that several commands share, besides those for reading records."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from halluspan.errors import InputError
from halluspan.io.writers import refuse_overwrite

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
DetectorName = Annotated[
    Path | None,
    typer.Option(
        "--detector",
        metavar="NAME_OR_DIR",
        help="grounded (the default), mushroom, xlmr, or a folder from train or calibrate.",
    ),
]
OutputFolder = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")
]


def check_folder(output: Path, files: Sequence[Path], *names: str) -> None:
    """Refuse an output folder that is a file, or whose files would replace an input."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: it is a file, and the output is a folder.")
    refuse_overwrite([output / name for name in names or ["detector.json"]], files)
