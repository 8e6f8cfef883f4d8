"""Activations on disk: one file per example, one tensor per hook.

A file is named by the hash of its windows and its model, so a changed setting cannot find a
stale one. The hooks are not part of that name: every run that reads a subset of what an
earlier run stored shares its backbone pass. A store with a feature kind from outside the
package has a folder of its own, which goes with it. Values are kept in bf16, whose range is fp32's.
"""

import json
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary, finalize

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from halluspan.errors import HalluspanError
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import all_shipped
from halluspan.features.windows import Example
from halluspan.files import atomic, cache_dir, digest
from halluspan.progress import progress

STORED = torch.bfloat16


class FeatureStore:
    def __init__(self, extractor: Extractor, root: Path | None = None, adapter: str = "") -> None:
        """`adapter` is a hash of any adapters that the extractor has merged."""
        self.extractor, self._adapter = extractor, adapter
        self.root = root or cache_dir() / "features"
        if not all_shipped(extractor.names):
            self.root /= uuid.uuid4().hex
            finalize(self, shutil.rmtree, self.root, ignore_errors=True)
        self.seconds: dict[Path, float] = {}
        """For each file found sound, how long its extraction took, whenever that was."""
        self._paths: WeakKeyDictionary[Example, Path] = WeakKeyDictionary()

    def path(self, example: Example) -> Path:
        if example not in self._paths:
            key = digest(self.extractor.key(example), self._adapter)
            self._paths[example] = self.root / key[:2] / f"{key}.safetensors"
        return self._paths[example]

    def missing(self, examples: Sequence[Example]) -> list[Example]:
        """The examples whose file is absent, damaged, or short of a hook."""
        wanted = {self.path(example): example for example in examples if example}
        return [example for path, example in wanted.items() if not self._sound(path)]

    def bytes_needed(self, examples: Sequence[Example]) -> int:
        tokens = sum(map(len, self.missing(examples)))
        return tokens and tokens * self.extractor.width * STORED.itemsize

    def free_bytes(self) -> int:
        self.root.mkdir(parents=True, exist_ok=True)
        return shutil.disk_usage(self.root).free

    def fill(self, examples: Sequence[Example]) -> None:
        """Extract what is not stored yet, after checking that it will fit."""
        missing = self.missing(examples)
        if not missing:
            return
        if (needed := self.bytes_needed(missing)) > (free := self.free_bytes()):
            raise HalluspanError(
                f"The features need {needed / 1e9:.1f} GB, but the disk of {self.root} has "
                f"{free / 1e9:.1f} GB free. Free some space, or move it with HALLUSPAN_CACHE."
            )
        for example, matrix, seconds in self.stream(missing):
            self._write(example, matrix, seconds)

    def stream(self, examples: Sequence[Example]) -> Iterator[tuple[Example, torch.Tensor, float]]:
        """Each example's activations as the store would hold them, and the seconds they took."""
        with progress("activations", total=len(examples)) as bar:
            for group in self.extractor.groups(examples):
                started = time.perf_counter()
                with torch.no_grad():
                    matrices = self.extractor.activations(group, to_host=True)
                seconds = (time.perf_counter() - started) / len(group)
                for example, matrix in zip(group, matrices, strict=True):
                    yield example, matrix.to(STORED), seconds
                bar.update(len(group))

    def read(self, example: Example) -> torch.Tensor:
        if not example:
            return torch.empty(0, 0)
        path = self.path(example)
        if self._sound(path):
            try:
                with safe_open(path, "pt") as file:
                    return torch.cat([file.get_tensor(name) for name in self.extractor.names], 1)
            except (OSError, SafetensorError):  # deleted or replaced by another run since
                del self.seconds[path]
        [(_, matrix, seconds)] = self.stream([example])
        self._write(example, matrix, seconds)
        return matrix

    def _sound(self, path: Path) -> bool:
        if path not in self.seconds:
            tensors, seconds = _verified(path, self.extractor.names)
            if len(tensors) == len(self.extractor.names):
                self.seconds[path] = seconds
        return path in self.seconds

    def _write(self, example: Example, matrix: torch.Tensor, seconds: float) -> None:
        path, widths = self.path(example), self.extractor.reader.widths
        tensors, _ = _verified(path)
        parts = matrix.split(list(widths.values()), dim=1)
        for name, part in zip(self.extractor.names, parts, strict=True):
            tensors[name] = part.clone(memory_format=torch.contiguous_format)
        sums = json.dumps({name: _checksum(tensor) for name, tensor in tensors.items()})
        with atomic(path) as scratch:
            scratch.write_bytes(save(tensors, {"checksums": sums, "seconds": str(seconds)}))
        self.seconds[path] = seconds


def _verified(path: Path, names: list[str] | None = None) -> tuple[dict[str, torch.Tensor], float]:
    """Those of a file's tensors that match their checksums."""
    try:
        with safe_open(path, "pt") as file:
            sums, seconds = json.loads(file.metadata()["checksums"]), file.metadata()["seconds"]
            found = {name: file.get_tensor(name) for name in names or sums if name in sums}
        sound = {name: tensor for name, tensor in found.items() if _checksum(tensor) == sums[name]}
        return sound, float(seconds)
    except (OSError, SafetensorError, ValueError, KeyError, TypeError):
        return {}, 0.0


def _checksum(tensor: torch.Tensor) -> int:
    return zlib.crc32(tensor.view(torch.uint8).numpy().data)
