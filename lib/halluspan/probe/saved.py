"""A trained probe, and its folder: `detector.json` beside `weights-<hash>.safetensors`."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load, save

from halluspan.errors import InputError
from halluspan.features.extractor import Extractor
from halluspan.files import atomic, read_json, write_json
from halluspan.probe.adapters import Factors, merge
from halluspan.probe.config import RunConfig
from halluspan.probe.decoding import Decoder
from halluspan.probe.heads import Head
from halluspan.probe.reasons import Reasons
from halluspan.settings import Precision, Settings

DETECTOR_FORMAT = 3
"""Earlier ones lack only the reasons and keys that have defaults, so they are read as they are."""
CONFIG_FILE = "detector.json"


class _Saved(Settings):
    format_version: int
    config: RunConfig
    decoder: Decoder
    width: int
    derived: int
    blocks: int = 1
    weights_sha256: str


@dataclass(frozen=True)
class Probe:
    """Everything that was learnt. `config.features` names the backbone and its revision."""

    config: RunConfig
    head: Head
    decoder: Decoder
    adapter: Factors
    reasons: Reasons | None = None

    def weights(self) -> bytes:
        reasons = self.reasons.state_dict() if self.reasons else {}
        parts = {"head": self.head.state_dict(), "adapter": self.adapter, "reasons": reasons}
        return save({f"{p}.{name}": t.cpu() for p, own in parts.items() for name, t in own.items()})

    def digest(self) -> str:
        return hashlib.sha256(self.weights()).hexdigest()

    def extractor(self, device: str | None = None, precision: Precision | None = None) -> Extractor:
        """Its backbone, with the adapters merged in."""
        features = self.config.features
        return Extractor(
            features.changed(precision=precision or features.precision),
            device,
            adapt=partial(merge, self.adapter) if self.adapter else None,
        )

    def save(self, folder: Path) -> None:
        """The config is written last and names its weights, so an old detector outlives a crash."""
        weights = self.weights()
        saved = _Saved(
            format_version=DETECTOR_FORMAT,
            config=self.config,
            decoder=self.decoder,
            width=len(self.head.mean),
            derived=len(self.head.mean) - self.head.split,
            blocks=self.head.blocks,
            weights_sha256=hashlib.sha256(weights).hexdigest(),
        )
        path = _weights_path(folder, saved)
        with atomic(path) as scratch:
            scratch.write_bytes(weights)
        write_json(folder / CONFIG_FILE, saved.model_dump(mode="json"))
        for old in set(folder.glob(f"weights-{'[0-9a-f]' * 8}.safetensors")) - {path}:
            old.unlink()

    @classmethod
    def load(cls, folder: Path) -> "Probe":
        saved = _read_config(folder / CONFIG_FILE)
        path = _weights_path(folder, saved)
        weights = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(weights).hexdigest() != saved.weights_sha256:
            raise InputError(f"{path}: the weights are missing or damaged.")
        parts: dict[str, dict[str, torch.Tensor]] = {"head": {}, "adapter": {}, "reasons": {}}
        for key, tensor in load(weights).items():
            part, _, name = key.partition(".")
            parts[part][name] = tensor
        head = Head(saved.config.head, saved.width, saved.derived, saved.blocks)
        try:
            head.load_state_dict(parts["head"])
        except RuntimeError:
            raise InputError(f"{path}: the weights do not fit the head in {CONFIG_FILE}.") from None
        reasons = None
        if parts["reasons"]:
            reasons = Reasons(*parts["reasons"]["contradiction"].shape)
            reasons.load_state_dict(parts["reasons"])
        return cls(saved.config, head.eval(), saved.decoder, parts["adapter"], reasons)


def _weights_path(folder: Path, saved: _Saved) -> Path:
    return folder / f"weights-{saved.weights_sha256[:8]}.safetensors"


def _read_config(path: Path) -> _Saved:
    if not path.is_file():
        raise InputError(
            f"{path.parent}: no {CONFIG_FILE} here. `halluspan train` makes a detector."
        )
    values = read_json(path)
    version = values.get("format_version") if isinstance(values, dict) else None
    if isinstance(version, int) and version > DETECTOR_FORMAT:
        raise InputError(
            f"{path}: format version {version} is newer than this halluspan reads "
            f"({DETECTOR_FORMAT}). Upgrade halluspan."
        )
    return _Saved.parse(values, path)
