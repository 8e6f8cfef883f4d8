"""Finished steps of a run, kept in the cache so that an interrupted profile resumes.

They are filed under a hash of the code that made them: after an edit to a head or a feature,
nothing old is read back.
"""

import json
import subprocess
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from halluspan.datasets.sample import BUNDLED
from halluspan.files import CHECKOUT, PACKAGE, cache_dir, digest, source_digest, write_json

_SOURCES = (
    "detector.py", "metrics.py", "text.py", "backbone/*.py", "features/*.py", "probe/*.py",
    "data/*.py",
)  # fmt: skip


class Step(TypedDict):
    value: Any
    seconds: float
    commit: str | None


@cache
def code_digest() -> str:
    code = [path for pattern in _SOURCES for path in PACKAGE.glob(pattern)]
    return source_digest([*code, BUNDLED / "pairs_training.jsonl"])


@cache
def commit() -> str | None:
    """The checkout's commit, with `-dirty` if the package differs from it; None from a wheel."""
    if not (CHECKOUT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", CHECKOUT, *arguments], text=True).strip()

    try:
        return git("rev-parse", "HEAD") + ("-dirty" if git("status", "--porcelain", "lib") else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def place(key: object) -> Path:
    return cache_dir() / "steps" / code_digest() / digest(key)


def remembered(key: object, compute: Callable[[], Any], fresh: bool = False) -> Step:
    """What `compute` gave for this key, and how long it took then. It must give JSON values."""
    path = place(key).with_suffix(".json")
    try:
        stored = json.loads(path.read_bytes())
        if not fresh and stored["checksum"] == digest(stored["step"]):
            return stored["step"]
    except (OSError, ValueError, KeyError, TypeError):
        pass  # absent or damaged
    started, version = time.perf_counter(), commit()
    value = json.loads(json.dumps(compute()))
    step = Step(value=value, seconds=time.perf_counter() - started, commit=version)
    write_json(path, {"checksum": digest(step), "step": step})
    return step
