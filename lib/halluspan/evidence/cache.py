"""What retrieval keeps on disk. It only saves time, so no fault of it stops a run.

Each reply is a JSON file, written atomically as it arrives: runs need no lock between them, and
a killed run keeps all it got.
"""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from halluspan.files import atomic, digest
from halluspan.progress import warn_once

FORMAT = 1
_warn_once = warn_once(logging.getLogger(__name__))


def write_cached(root: Path, name: str, content: bytes) -> None:
    try:
        with atomic(root / name, private=True) as scratch:
            scratch.write_bytes(content)
    except OSError:
        _warn_once(f"{root}: the cache cannot be written. HALLUSPAN_CACHE names another folder.")


def cached(root: Path, source: str, server: str, query: object, request: Callable[[], Any]) -> Any:
    """The stored reply or, if it is absent, damaged or of another format, a new one."""
    key = digest(server, query)[:40]  # an address can hold a password, so it is not stored
    name = f"evidence/{source}/{key[:2]}/{key}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        entry = json.loads((root / name).read_bytes())
        if entry["format"] == FORMAT and entry["checksum"] == digest(entry["reply"]):
            return entry["reply"]
    reply, time = request(), datetime.now(UTC).isoformat(timespec="seconds")
    entry = {"format": FORMAT, "source": source, "time": time, "query": query, "reply": reply}
    write_cached(root, name, json.dumps(entry | {"checksum": digest(reply)}, indent=2).encode())
    return reply
