"""Finished steps of a run, kept in the cache so that an interrupted profile resumes.

A key holds a hash of the code that made the step: after an edit, nothing old is read back.
"""

import json
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from halluspan.files import CHECKOUT, cache_dir, code_key, digest, write_json

code_digest = code_key(
    "detector.py", "metrics.py", "text.py", "backbone/*.py", "features/*.py", "probe/*.py",
    "data/*.py",
)  # fmt: skip


class Step(TypedDict):
    value: Any
    seconds: float
    commit: str | None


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
    return cache_dir() / "steps" / digest(key)


def remembered(key: object, compute: Callable[[], Any], fresh: bool = False) -> Step:
    """What `compute` gave for this key, and how long it took then. It must give JSON values.

    With no key, nothing is kept.
    """
    path = place(key).with_suffix(".json")
    with suppress(OSError, ValueError, KeyError, TypeError):  # absent or damaged
        stored = json.loads(path.read_bytes())
        if not fresh and stored["checksum"] == digest(stored["step"]):
            return stored["step"]
    started, version = time.perf_counter(), commit()
    value = json.loads(json.dumps(compute()))
    step = Step(value=value, seconds=time.perf_counter() - started, commit=version)
    if key:
        write_json(path, {"checksum": digest(step), "step": step})
    return step
