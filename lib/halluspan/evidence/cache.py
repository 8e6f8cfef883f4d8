"""What retrieval keeps on disk. It only saves time, so no fault of it stops a run.

Each reply is a JSON file, written atomically as it arrives: runs need no lock between them, and
a killed run keeps all it got.
"""

import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from halluspan.files import atomic, digest

log = logging.getLogger(__name__)

FORMAT = 1
_unwritable: dict[Path, OSError] = {}


def write_cached(root: Path, name: str, content: bytes) -> None:
    try:
        with atomic(root / name) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        if _unwritable.setdefault(root, error) is error:
            advice = "Going on without it; HALLUSPAN_CACHE names another folder."
            log.warning("%s: the cache cannot be written (%s). %s", root, error.strerror, advice)


def reply_file(source: str, server: str, query: dict[str, Any]) -> str:
    key = digest(server, query)[:40]  # an address can hold a password, so it is not stored
    return f"evidence/{source}/{key[:2]}/{key}.json"


def read_reply(path: Path) -> Any:
    """The stored reply; None if it is absent, damaged or of another format."""
    try:
        entry = json.loads(path.read_bytes())
        intact = entry["format"] == FORMAT and entry["checksum"] == digest(entry["reply"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return entry["reply"] if intact else None


def reply_entry(source: str, query: dict[str, Any], reply: Any) -> bytes:
    time = datetime.now(UTC).isoformat(timespec="seconds")
    entry = {"format": FORMAT, "source": source, "time": time, "query": query, "reply": reply}
    return json.dumps(entry | {"checksum": digest(reply)}, indent=2).encode()
