"""Where things live on disk, and how to write them so that a crash damages nothing."""

import hashlib
import inspect
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from halluspan.errors import InputError

PACKAGE = Path(__file__).parent
CHECKOUT = PACKAGE.parents[1]
DETECTORS = {name: PACKAGE / "shipped" / name for name in ("grounded", "mushroom", "xlmr")}
SHIPPED_DETECTOR = DETECTORS["grounded"]
"""The default."""


def detector_folder(name: str | Path | None) -> Path:
    """A folder that exists wins over the shipped detector of its name."""
    if not name:
        return SHIPPED_DETECTOR
    folder = Path(name).expanduser()
    folder = folder if folder.is_dir() else DETECTORS.get(str(name), folder)
    if not (folder / "detector.json").is_file():
        raise InputError(
            f"{folder}: no detector.json here. Give one of {', '.join(DETECTORS)}, "
            "or a folder that `halluspan train` or `halluspan calibrate` made."
        )
    return folder


def cache_dir() -> Path:
    """The root of every cache. Any part of it can be deleted at any time."""
    if chosen := os.environ.get("HALLUSPAN_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "halluspan"


def shipped(folder: str) -> Path:
    """A folder of the repository, such as `data/published`, or the wheel's copy of it."""
    in_wheel = PACKAGE / Path(folder).name
    return in_wheel if in_wheel.is_dir() else CHECKOUT / folder


def digest(*parts: object) -> str:
    """A stable hash of JSON-like values, for cache keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(*parts: object) -> str:
    """A hash that changes with the code of these functions or classes.

    Pickling covers one from a notebook, with what it refers to; its file covers any other.
    """
    import cloudpickle

    files = (getattr(inspect.getmodule(part), "__file__", None) for part in parts if callable(part))
    code = cloudpickle.dumps(parts) + b"".join(Path(file).read_bytes() for file in files if file)
    return hashlib.sha256(code).hexdigest()[:12]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")
