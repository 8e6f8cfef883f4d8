"""Where things live on disk, and how to write them so that a crash damages nothing."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from halluspan.errors import InputError

PACKAGE = Path(__file__).parent
CHECKOUT = PACKAGE.parents[1]
DETECTORS = {name: PACKAGE / "shipped" / name for name in ("grounded", "mushroom", "xlmr")}
SHIPPED_DETECTOR = DETECTORS["grounded"]
"""The default."""
_CACHES = ("backbones", "evidence", "features", "precision", "steps")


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
    """The root of every cache. Any part of it can be deleted at any time.

    It holds users' text, so it is closed to others. A root with other things in it, such as /tmp,
    is not ours to close: there only our own folders are.
    """
    if chosen := os.environ.get("HALLUSPAN_CACHE"):
        root = Path(chosen).expanduser().absolute()
    else:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "halluspan"
    for name in _CACHES:
        _make_private(root / name)
    with suppress(OSError):
        if all(path.name in (*_CACHES, "data") for path in root.iterdir()):
            _make_private(root)
    return root


def _make_private(path: Path) -> None:
    """Close a file or folder to other users, if it exists and its file system has modes."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def shipped(name: str) -> Path:
    """A folder or file of the repository, such as `data/cases`, or the wheel's copy of it."""
    in_wheel = PACKAGE / Path(name).name
    return in_wheel if in_wheel.exists() else CHECKOUT / name


def digest(*parts: object) -> str:
    """A stable hash of JSON-like values, for cache keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """What tells, without reading them, that files have changed."""
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def source_digest(paths: Iterable[Path]) -> str:
    """A hash of these files of code, for the key of what they compute."""
    return digest(list(map(file_digest, sorted(paths))))[:16]


def code_key(*patterns: str) -> Callable[[], str]:
    """Gives the hash that these files of the package have now, as a module is imported.

    After an edit, nobody knows which of the two versions runs. It then gives a new key each time.
    """

    def present() -> str:
        return source_digest(path for pattern in patterns for path in PACKAGE.glob(pattern))

    imported = present()
    return lambda: imported if present() == imported else uuid.uuid4().hex


def in_package(code: object) -> bool:
    return getattr(code, "__module__", "").startswith("halluspan.")


@contextmanager
def atomic(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield an empty scratch file that replaces `path` only if the block finishes.

    A file that is written over keeps its readers. One that is `private`, as all in the cache are,
    has none but its owner, and nor have the folders made for it.
    """
    path = path.resolve()
    private = private or path.is_relative_to(cache_dir().resolve())
    for folder in reversed([folder for folder in path.parents if not folder.is_dir()]):
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp{path.suffix}")
    scratch.touch(0o600 if private or path.exists() else 0o666, exist_ok=False)
    try:
        yield scratch
        if path.exists() and not private:
            _copy_access(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """A mode means the same only for the same owner and group. Where it cannot be kept, as for
    a group that we are not in, the file stays private."""
    was = old.stat()
    with suppress(OSError):
        if new.stat().st_gid != was.st_gid:
            os.chown(new, -1, was.st_gid)
        shutil.copystat(old, new)  # with any access control list
        new.touch()
        if new.stat().st_uid != was.st_uid:
            os.chown(new, was.st_uid, -1)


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
