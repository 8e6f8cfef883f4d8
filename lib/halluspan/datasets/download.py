"""Find the public datasets' files: in HALLUSPAN_DATA, or else fetched from their pinned commits.

`data/pinned.json` holds each repository's commit and each file's SHA-256. Mu-SHROOM's 4,802
evidence files come as one archive, whose own bytes GitHub does not keep stable, so they are checked
after unpacking, by one digest per folder. Nothing reaches its final place before it has passed.
"""

import gzip
import logging
import os
import shutil
import tarfile
import tempfile
import zlib
from functools import cache
from pathlib import Path, PurePosixPath

from filelock import FileLock

from halluspan.errors import HalluspanError
from halluspan.files import CHECKOUT, cache_dir, digest, file_digest, read_json, shipped

PINNED: dict[str, dict[str, str]] = read_json(shipped("data/pinned.json"))
RAW_URL = "https://raw.githubusercontent.com"
EVIDENCE_URL = "https://github.com/{}/{}/archive/{}.tar.gz".format(
    *PINNED["repositories"]["ucsc"].split("/")
)
CONTEXTS, EVIDENCE_SUFFIX = "ucsc/data/context", ".context.txt"

log = logging.getLogger(__name__)


def data_root() -> Path:
    if chosen := os.environ.get("HALLUSPAN_DATA"):
        return Path(chosen).expanduser()
    return (CHECKOUT if (CHECKOUT / "lib" / "halluspan").is_dir() else cache_dir()) / "data"


def pinned_file(name: str) -> Path:
    """`name` starts with its repository's folder. Nothing is ever written into HALLUSPAN_DATA."""
    path, expected = data_root() / name, PINNED["files"][name]
    folder, _, inside = name.partition("/")
    if not os.environ.get("HALLUSPAN_DATA"):
        with FileLock(data_root() / ".download.lock"):
            _retrieve(f"{RAW_URL}/{PINNED['repositories'][folder]}/{inside}", expected, path)
    elif not path.is_file():
        raise _missing(path, folder)
    elif file_digest(path) != expected:
        log.warning("%s differs from the pinned release: scores are not comparable.", path)
    return path


def evidence_folders() -> Path:
    """Where the folders of Mu-SHROOM's recorded evidence are."""
    path = data_root() / CONTEXTS
    if not os.environ.get("HALLUSPAN_DATA"):
        _fetch_evidence(data_root())
    elif not path.is_dir():
        raise _missing(path, "ucsc")
    return path


def folder_digest(folder: Path) -> str:
    """A hash of the names and contents of a folder's evidence files."""
    return digest({path.name: file_digest(path) for path in folder.glob(f"*{EVIDENCE_SUFFIX}")})


@cache
def _fetch_evidence(root: Path) -> None:
    pinned, target = PINNED["evidence"], root / CONTEXTS
    target.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".download.lock"), tempfile.TemporaryDirectory(dir=root) as folder:
        scratch = Path(folder)
        if wanted := {name for name in pinned if folder_digest(target / name) != pinned[name]}:
            _retrieve(EVIDENCE_URL, None, scratch / "archive.tar.gz")
            _unpack(scratch / "archive.tar.gz", wanted, scratch)
        for name in wanted:
            if folder_digest(scratch / name) != pinned[name]:
                raise _failure(EVIDENCE_URL, f"its folder {name} does not match its hash")
            shutil.rmtree(target / name, ignore_errors=True)
            (scratch / name).replace(target / name)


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


def _missing(path: Path, folder: str) -> HalluspanError:
    source = PINNED["repositories"][folder].rpartition("/")[0]
    return HalluspanError(
        f"{path} is missing. Copy it from github.com/{source}, or unset HALLUSPAN_DATA to fetch it."
    )


def _failure(url: str, cause: str) -> HalluspanError:
    return HalluspanError(
        f"Could not download {url}: {cause}. Try again with a network connection, or set "
        "HALLUSPAN_DATA to a folder with a copy (docs/data.md). The demo profile needs none."
    )
