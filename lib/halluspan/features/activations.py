"""Run windows through a backend in batches, and keep only the answer tokens' activations."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import torch

from halluspan.backbone.hooks import Backend
from halluspan.errors import HalluspanError, InputError
from halluspan.features.matching import match_features
from halluspan.features.windows import Window

CPU_BATCH_TOKENS = 1024
"""Larger batches fall out of a CPU's cache."""
GPU_BATCH_TOKENS = 16384

Watcher = Callable[[str, Window, torch.Tensor], None]
"""Sees a hook's activation at every token of a window, before all but the answer is dropped."""


def source_of(name: str) -> str:
    """The model's own hook that a feature is read from."""
    return name.replace("hook_match", "hook_resid_post")


class ActivationReader:
    """Reads named activations. Gradients flow unless the caller turns them off."""

    def __init__(
        self, backend: Backend, names: list[str], device: torch.device, padding: float = 0.1
    ) -> None:
        self.backend, self.names, self.device = backend, names, device
        self.padding = padding
        """The most that a window is padded, as a share of its batch's length."""
        self.batch_tokens = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
        self.widths: dict[str, int] = {}
        """Columns per name, known after the first pass."""
        self._derived: dict[str, list[str]] = {}
        for name in names:
            self._derived.setdefault(source_of(name), []).append(name)
        self._copies = torch.cuda.Stream(device) if device.type == "cuda" else None

    def __call__(
        self, windows: Sequence[Window], to_host: bool = False, watch: Watcher | None = None
    ) -> list[torch.Tensor]:
        """A matrix of (answer tokens, features) for each window, in the order given."""
        waiting = sorted(range(len(windows)), key=lambda i: -len(windows[i].ids))
        done: dict[int, torch.Tensor] = {}
        while len(done) < len(windows):
            longest = len(windows[waiting[len(done)]].ids)
            chosen = waiting[len(done) : len(done) + max(self.batch_tokens // longest, 1)]
            chosen = [i for i in chosen if len(windows[i].ids) >= longest * (1 - self.padding)]
            batch = [windows[i] for i in chosen]
            try:
                rows = self._pass(batch, watch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise HalluspanError(
                        f"One window of {longest} tokens does not fit in the device's memory. "
                        "Lower `window`, or choose a smaller backbone."
                    ) from None
                self.batch_tokens = len(batch) // 2 * longest
                continue
            rows = self._to_host(rows) if to_host else rows
            sizes = [window.answer[1] - window.answer[0] for window in batch]
            done.update(zip(chosen, rows.split(sizes), strict=True))
        if self._copies:
            self._copies.synchronize()
        return [done[i] for i in range(len(windows))]

    def _pass(self, batch: list[Window], watch: Watcher | None) -> torch.Tensor:
        length = len(batch[0].ids)
        ids = self._send([w.ids + w.ids[-1:] * (length - len(w.ids)) for w in batch])
        mask = None
        if len(batch[-1].ids) < length:
            mask = self._send([[1] * len(w.ids) + [0] * (length - len(w.ids)) for w in batch])
        answer = self._send([i * length + p for i, w in enumerate(batch) for p in range(*w.answer)])
        parts = {}

        def listen(source: str, activation: torch.Tensor) -> None:
            if activation.shape[:2] != ids.shape:
                raise InputError(f"The hook {source} does not give one vector per token.")
            if watch:
                for window, values in zip(batch, activation, strict=True):
                    watch(source, window, values)
            for name in self._derived[source]:
                if name == source:
                    parts[name] = activation.reshape(ids.numel(), -1).index_select(0, answer)
                else:
                    matches = torch.cat(list(map(match_features, activation, batch)))
                    parts[name] = matches.to(activation.dtype)

        self.backend.run(ids, mask, list(self._derived), listen)
        if silent := [name for name in self.names if name not in parts]:
            raise InputError(f"The hook {silent[0]} never fires in this backbone.")
        self.widths = {name: parts[name].shape[1] for name in self.names}
        dtype = max(parts.values(), key=torch.numel).dtype  # scales alone must not double the size
        return torch.cat([parts[name].to(dtype) for name in self.names], dim=1)

    def _send(self, values: Sequence[object]) -> torch.Tensor:
        tensor = torch.tensor(values, pin_memory=self._copies is not None)
        return tensor.to(self.device, non_blocking=self._copies is not None)

    def _to_host(self, rows: torch.Tensor) -> torch.Tensor:
        """On CUDA the copy runs on a stream of its own, beside the next batch."""
        if self._copies:
            self._copies.wait_stream(torch.cuda.current_stream(self.device))
            rows.record_stream(self._copies)
        with torch.cuda.stream(self._copies) if self._copies else nullcontext():
            return rows.to("cpu", non_blocking=self._copies is not None)
