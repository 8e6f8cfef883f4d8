"""Where things live on disk, and how to write them so that a crash damages nothing."""

import hashlib
import inspect
import io
import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from halluspan.errors import InputError

PACKAGE = Path(__file__).parent
CHECKOUT = PACKAGE.parents[1]
DETECTORS = {name: PACKAGE / "shipped" / name for name in ("grounded", "mushroom", "xlmr")}
SHIPPED_DETECTOR = DETECTORS["grounded"]
"""The default."""
_STARTED = time.time()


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


def source_digest(paths: Iterable[Path]) -> str:
    """A hash of these files of code, for the key of what they compute.

    A file that was saved after this process began may not be the code that it runs. The hash is
    then this process's own, so that no later one takes old values for those of the new code.
    """
    paths = sorted(paths)
    edited = any(path.stat().st_mtime > _STARTED for path in paths)
    return digest(list(map(file_digest, paths)), edited and _STARTED)[:16]


def code_digest(*parts: object) -> str:
    """A hash that changes with the code of these functions, classes or partials.

    Pickling covers one from a notebook, with what it refers to; its file covers any other.
    """
    import cloudpickle

    files = set()

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: object) -> object:
            if callable(part) or inspect.ismodule(part):
                files.add(getattr(inspect.getmodule(part), "__file__", None))
            return super().reducer_override(part)

    Pickler(pickled := io.BytesIO()).dump(parts)
    sources = (Path(file) for file in files if file and file.endswith(".py"))
    return digest(pickled.getvalue().hex(), source_digest(filter(Path.is_file, sources)))[:12]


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


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")
