"""The `halluspan` command. Each subcommand has a module, and imports its heavy parts late."""

import errno
import importlib
import logging
import os
import sys

import typer

from halluspan.cli.bench import gpu_check
from halluspan.errors import HalluspanError
from halluspan.progress import show_notices

COMMANDS = "detect serve evidence calibrate train features score run tables compare bench"

app = typer.Typer(
    help="Mark the hallucinated characters of an LLM's answer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS.split():
    app.command(_name)(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))
app.command("gpu-check")(gpu_check)


def main() -> None:
    show_notices()
    log = logging.getLogger("halluspan")
    try:
        app()
    except HalluspanError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except OSError as error:
        log.error("Error: %s", _explain(error))
        sys.exit(1)


def _explain(error: OSError) -> str:
    place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{place}the disk is full. Free some space and run the command again."
    return f"{place}{error.strerror or error}"
