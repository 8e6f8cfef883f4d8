"""Progress bars: on standard error, and only where someone is watching."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(
    label: str,
    items: Iterable[Any] | None = None,
    total: int | None = None,
    done: int = 0,
    hidden: bool = False,
) -> tqdm:
    shown = not hidden and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return tqdm(items, label, total, leave=False, mininterval=0.5, initial=done, disable=not shown)
