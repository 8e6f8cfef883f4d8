"""Find the public datasets' files: in HALLUSPAN_DATA, or else fetched from their pinned commits.

`pinned.json` holds a SHA-256 for each file. Mu-SHROOM's 4,802 evidence files come as one
archive, whose own bytes GitHub does not keep stable, so they are checked after unpacking, by
one digest per folder. Nothing reaches its final place before it has passed.
"""

import gzip
import json
import logging
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from filelock import FileLock

from halluspan.errors import HalluspanError
from halluspan.files import CHECKOUT, cache_dir, digest, file_digest

SPLITS, CONTEXTS = "mu-shroom/splits", "ucsc/data/context"
SPLITS_URL = (
    "https://raw.githubusercontent.com/Helsinki-NLP/mu-shroom/"
    "7fea78a0e5af887d196931721147ace5b4c4d9a8/splits"
)
EVIDENCE_URL = (
    "https://github.com/nlp-ucsc/semeval-2025-task3/archive/"
    "b82eeb6177940b5eaaeb4e8aeecd314ebfe5316b.tar.gz"
)
RAW_URL = "https://raw.githubusercontent.com"
REPOSITORIES = {
    "faithjudge": "vectara/FaithJudge/ca35eb45d0d32cffd5ddc2d6513c4e8342cb9f5d",
    "ncl-uor": "tongwu17/SemEval2025Task3-NCL-UoR/cf3bccbc869c7e66ad54ba0e381298afdc6af835",
    "raglens": "gzxiong/RAGLens/0e486fd74b4a7668d028c767f487b6f3f949f240",
    "vitaminc": "TalSchuster/talschuster.github.io/152c9639f1e33ca295d0776b618c17884088f72f",
}
"""Each is kept under this name, in its own layout."""
EVIDENCE_SUFFIX = ".context.txt"
PINNED: dict[str, dict[str, str]] = json.loads(
    Path(__file__).with_name("pinned.json").read_text(encoding="utf-8")
)

log = logging.getLogger(__name__)


def data_root() -> Path:
    if chosen := os.environ.get("HALLUSPAN_DATA"):
        return Path(chosen).expanduser()
    return (CHECKOUT if (CHECKOUT / "lib" / "halluspan").is_dir() else cache_dir()) / "data"


def pinned_file(name: str) -> Path:
    """A file of one of the REPOSITORIES. Nothing is ever written into HALLUSPAN_DATA."""
    path, expected = data_root() / name, PINNED["files"][name]
    folder, _, inside = name.partition("/")
    if not os.environ.get("HALLUSPAN_DATA"):
        with _locked(data_root()):
            _retrieve(f"{RAW_URL}/{REPOSITORIES[folder]}/{inside}", expected, path)
    elif not path.is_file():
        raise HalluspanError(
            f"{path} is missing. Copy it from github.com/{REPOSITORIES[folder].rpartition('/')[0]}"
            ", or unset HALLUSPAN_DATA to download it."
        )
    elif file_digest(path) != expected:
        log.warning("%s differs from the pinned release: scores are not comparable.", path)
    return path


def folder_digest(folder: Path) -> str:
    """A hash of the names and contents of a folder's evidence files."""
    return digest({path.name: file_digest(path) for path in folder.glob(f"*{EVIDENCE_SUFFIX}")})


def fetch_splits(root: Path) -> None:
    """Make every benchmark file under `root` match its hash."""
    with _locked(root):
        for name, expected in PINNED["splits"].items():
            _retrieve(f"{SPLITS_URL}/{name}", expected, root / SPLITS / name)


def fetch_evidence(root: Path) -> None:
    """Make every evidence folder under `root` match its digest."""
    with _locked(root):
        wanted = {
            name: expected
            for name, expected in PINNED["evidence"].items()
            if folder_digest(root / CONTEXTS / name) != expected
        }
        if not wanted:
            return
        (root / CONTEXTS).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix=".unpacking-") as folder:
            scratch = Path(folder)
            _retrieve(EVIDENCE_URL, None, scratch / "archive.tar.gz")
            _unpack(scratch / "archive.tar.gz", set(wanted), scratch)
            for name, expected in wanted.items():
                if folder_digest(scratch / name) != expected:
                    raise _failure(EVIDENCE_URL, f"its folder {name} does not match its hash")
            for name in wanted:
                shutil.rmtree(root / CONTEXTS / name, ignore_errors=True)
                (scratch / name).replace(root / CONTEXTS / name)


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".download.lock"):
        yield


def _retrieve(url: str, sha256: str | None, path: Path) -> None:
    if path.is_file() and file_digest(path) == sha256:
        return
    import pooch
    import requests

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=pooch.HTTPDownloader())
    except requests.HTTPError as error:
        raise _failure(url, str(error).partition(" for url")[0]) from None
    except requests.RequestException:
        raise _failure(url, "the connection failed or was cut off") from None
    except ValueError:
        raise _failure(url, "the file does not match its hash") from None


def _unpack(archive: Path, folders: set[str], target: Path) -> None:
    """Copy the folders' evidence files out by name, so no member decides where it lands."""
    try:
        with tarfile.open(archive, "r:gz") as members:
            for member in members:
                path = PurePosixPath(member.name)
                inside = path.parts[1:-2] == ("data", "context") and path.parent.name in folders
                evidence = inside and member.isfile() and path.name.endswith(EVIDENCE_SUFFIX)
                if evidence and (content := members.extractfile(member)):
                    (target / path.parent.name).mkdir(exist_ok=True)
                    (target / path.parent.name / path.name).write_bytes(content.read())
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error):
        raise _failure(EVIDENCE_URL, "the archive is cut off or damaged") from None


def _failure(url: str, cause: str) -> HalluspanError:
    return HalluspanError(
        f"Could not download {url}: {cause}. Try again with a network connection, or set "
        "HALLUSPAN_DATA to a folder with a copy, as docs/data.md describes. "
        "The demo profile needs none."
    )
