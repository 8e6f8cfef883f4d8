"""Replies on disk, one JSON file each, written as they arrive.

Separate, atomically written files need no lock between runs, and a killed run keeps all it got.
"""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from halluspan.files import cache_dir, digest, write_json

FORMAT = 1


class ReplyCache:
    def __init__(self, source: str, root: Path | None = None) -> None:
        self._source = source
        self._folder = (root or cache_dir()) / "evidence" / source

    def path(self, server: str, query: dict[str, Any]) -> Path:
        # A server's address can hold a password, so it is hashed and never stored.
        name = digest(server, query)[:40]
        return self._folder / name[:2] / f"{name}.json"

    def read(self, path: Path) -> Any:
        """The stored reply; None if it is absent, damaged or of another format."""
        try:
            entry = json.loads(path.read_bytes())
            intact = entry["format"] == FORMAT and entry["checksum"] == digest(entry["reply"])
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return entry["reply"] if intact else None

    def write(self, path: Path, query: dict[str, Any], reply: Any) -> None:
        entry = {
            "format": FORMAT,
            "source": self._source,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "query": query,
            "reply": reply,
            "checksum": digest(reply),
        }
        write_json(path, entry)
