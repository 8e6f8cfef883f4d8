"""Find a backbone's files, on disk or on the hub, and say exactly which version they are."""

import json
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import errors as hub_errors
from huggingface_hub import snapshot_download

from halluspan.errors import HalluspanError
from halluspan.files import digest, file_digest

_FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model*.safetensors*"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The hub commit, or a hash of a local folder's files."""
    blocks: int
    hidden: int
    positions: int


def locate(name: str, revision: str | None = None) -> Checkpoint:
    """The files of a backbone. A complete cached copy is used without any request."""
    local = Path(name).is_dir()
    folder = Path(name) if local else _cached(name, revision) or _download(name, revision)
    if missing := _missing(folder):
        raise HalluspanError(f"The backbone {name} has no {', '.join(missing)}.")
    if local:
        name = str(folder.resolve())
        files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
        found = digest([file_digest(path) for path in files])[:40]
    else:
        found = folder.name
    if local and revision not in (None, found):
        raise HalluspanError(
            f"The backbone in {name} is at revision {found}, but revision {revision} is needed. "
            "Restore those files, or train again on these."
        )
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    try:
        blocks, hidden = config["num_hidden_layers"], config["hidden_size"]
        positions = config["max_position_embeddings"]
    except KeyError as key:
        raise HalluspanError(f"{name} is not a supported backbone: no {key} in config.") from None
    # RoBERTa numbers its positions from 2.
    return Checkpoint(name, folder, found, blocks, hidden, positions - 2)


def _missing(folder: Path) -> list[str]:
    weights = {"model.safetensors"}
    if (index := folder / "model.safetensors.index.json").exists():
        weights = set(json.loads(index.read_text(encoding="utf-8"))["weight_map"].values())
    needed = ["config.json", "tokenizer.json", *sorted(weights)]
    return [name for name in needed if not (folder / name).exists()]


def _cached(name: str, revision: str | None) -> Path | None:
    try:
        found = snapshot_download(
            name, revision=revision, allow_patterns=_FILES, local_files_only=True
        )
    except (OSError, ValueError):
        return None
    return None if _missing(Path(found)) else Path(found)


def _download(name: str, revision: str | None) -> Path:
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except hub_errors.RevisionNotFoundError:
        raise HalluspanError(f"The backbone {name} has no revision {revision}.") from None
    except hub_errors.HFValidationError:
        raise HalluspanError(f"The backbone {name} is neither a folder nor a hub name.") from None
    except Exception as error:  # the hub's HTTP client has exception classes of its own
        raise HalluspanError(_explain(name, revision, error)) from None


def _explain(name: str, revision: str | None, error: BaseException) -> str:
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    status = next((reply.status_code for reply in responses if reply is not None), None)
    wanted = f"{name} at revision {revision}" if revision else name
    if status in (401, 403, 404):
        return (
            f"The hub refused {wanted} (HTTP {status}): the model is gated, or does not exist. "
            f"Request access at https://huggingface.co/{name}, then run `hf auth login` "
            "or set HF_TOKEN."
        )
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"Could not download {name}: {error.strerror}. HF_HOME moves the model cache."
    return (
        f"Could not download {wanted}: no network connection to the Hugging Face hub, and no "
        "cached copy. Connect once, or copy the model cache (HF_HOME) from another machine."
    )
