"""Progress bars and notices, on standard error. Bars show only where someone is watching."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from threading import Lock
from typing import Any

from tqdm import tqdm

from halluspan.text import printable


def progress(
    label: str,
    items: Iterable[Any] | None = None,
    total: int | None = None,
    done: int = 0,
    hidden: bool = False,
) -> tqdm:
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    shown = watched and not hidden and not os.environ.get("TQDM_DISABLE")
    return tqdm(items, label, total, leave=False, mininterval=0.5, initial=done, disable=not shown)


def warn_once(log: logging.Logger) -> Callable[[str], None]:
    """Logs each distinct warning once, also when threads give it together."""
    first, lock = cache(log.warning), Lock()

    def warn(text: str) -> None:
        with lock:
            first(text)

    return warn


class _Notice(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def show_notices() -> None:
    """For a process of ours: a command, or the kernel of a notebook that a command executes."""
    notices = logging.StreamHandler()
    notices.setFormatter(_Notice())
    log = logging.getLogger("halluspan")
    log.handlers, log.propagate = [notices], False
    log.setLevel(logging.INFO)
