"""Find a backbone's files, on disk or on the hub, and say exactly which version they are."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from huggingface_hub import constants as hub
from huggingface_hub import errors as hub_errors

from halluspan.backbone import deberta
from halluspan.errors import HalluspanError, InputError
from halluspan.files import digest, file_digest

_SMALL_FILES = ["config.json", "tokenizer*.json", "special_tokens_map.json"]
_FILES = [*_SMALL_FILES, "model*.safetensors*"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The hub commit, or a hash of a local folder's files."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        """config.json as it is written."""
        return json.loads((self.folder / "config.json").read_bytes())

    @cached_property
    def config(self) -> Any:
        """The same, under the names that all families share."""
        if deberta.suits(self.settings):  # it has them already, and need not wait for an import
            return SimpleNamespace(**self.settings)
        from transformers import AutoConfig

        try:
            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        except ValueError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.name} is not a supported backbone: {cause}") from None
        if config.is_encoder_decoder or not hasattr(config.get_text_config(), "num_hidden_layers"):
            raise InputError(
                f"{self.name} is not a supported backbone: it is not one stack of blocks over text."
            )
        return config.get_text_config()

    @property
    def blocks(self) -> int:
        return self.config.num_hidden_layers

    @property
    def hidden(self) -> int:
        return self.config.hidden_size

    @property
    def positions(self) -> int:
        """The longest window. RoBERTa numbers its positions from 2."""
        unused = 2 if self.config.model_type.endswith(("roberta", "camembert")) else 0
        return getattr(self.config, "max_position_embeddings", 2**20) - unused


def peek(name: str, revision: str | None = None) -> Checkpoint:
    """The same as `locate`, but of a model on the hub only the config and tokenizer are fetched."""
    return locate(name, revision, weights=False)


def locate(name: str, revision: str | None = None, weights: bool = True) -> Checkpoint:
    """The files of a backbone. A complete cached copy is used without any request."""
    local, wanted = Path(name).is_dir(), (name, revision, weights)
    folder = Path(name) if local else _cached(*wanted) or _download(*wanted)
    if missing := _missing(folder, weights or local):
        raise HalluspanError(f"The backbone {name} has no {', '.join(missing)}.")
    if not local:
        return Checkpoint(name, folder, folder.name)
    files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
    found = digest([_digest(path, _stamp(path)) for path in files])[:40]
    if revision not in (None, found):
        raise HalluspanError(
            f"The backbone in {folder.resolve()} is at revision {found}, but revision {revision} "
            "is needed. Restore those files, or train again on these."
        )
    return Checkpoint(str(folder.resolve()), folder, found)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_ctime_ns


@cache
def _digest(path: Path, stamp: object) -> str:
    """Once per state of the file: a run looks for its backbone many times, and it is large."""
    return file_digest(path)


def _missing(folder: Path, weights: bool) -> list[str]:
    shards = {"model.safetensors"}
    if (index := folder / "model.safetensors.index.json").exists():
        shards = set(json.loads(index.read_text(encoding="utf-8"))["weight_map"].values())
    needed = ["config.json", "tokenizer.json", *(sorted(shards) if weights else [])]
    return [name for name in needed if not (folder / name).exists()]


def _cached(name: str, revision: str | None, weights: bool) -> Path | None:
    """With no revision: `main`, or else the newest copy, as a download by revision sets no ref."""
    root = Path(hub.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    if (ref := root / "refs" / (revision or "main")).is_file():
        revision = ref.read_text().strip()
    copies = [root / "snapshots" / revision] if revision else root.glob("snapshots/*")
    whole = [folder for folder in copies if not _missing(folder, weights)]
    return max(whole, key=lambda folder: folder.stat().st_mtime, default=None)


def _download(name: str, revision: str | None, weights: bool) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # The commit comes from a file: a mirror's listing may name one that it does not hold.
        commit = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
        files = _FILES if weights else _SMALL_FILES
        return Path(snapshot_download(name, revision=commit, allow_patterns=files))
    except hub_errors.RevisionNotFoundError:
        raise HalluspanError(f"The backbone {name} has no revision {revision}.") from None
    except hub_errors.HFValidationError:
        raise HalluspanError(f"The backbone {name} is neither a folder nor a hub name.") from None
    except Exception as error:  # the hub's HTTP client has exception classes of its own
        raise HalluspanError(_explain(name, revision, error)) from None


def _explain(name: str, revision: str | None, error: BaseException) -> str:
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    reply = next((reply for reply in responses if reply is not None), None)
    status = None if reply is None else reply.status_code
    wanted = f"{name} at revision {revision}" if revision else name
    if reply is not None and status in (401, 403, 404):
        reason = reply.headers.get("X-Error-Message") or "The model is gated, or does not exist"
        return (
            f"The hub refused {wanted} (HTTP {status}): {reason.rstrip('.')}. "
            f"Request access at https://huggingface.co/{name}, then run `hf auth login` "
            "or set HF_TOKEN."
        )
    if status:
        state = "is limiting requests" if status == 429 else "is failing"
        return f"Could not download {wanted}: the hub {state} (HTTP {status}). Try again later."
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"Could not download {name}: {error.strerror}. HF_HOME moves the model cache."
    return (
        f"Could not download {wanted}: no network connection to the Hugging Face hub, and no "
        "cached copy. Connect once, or copy the model cache (HF_HOME) from another machine."
    )
