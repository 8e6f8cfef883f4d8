"""Run windows through a backend in batches, and keep only the answer tokens' activations."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from itertools import accumulate

import torch

from halluspan.backbone.device import is_out_of_memory
from halluspan.backbone.hooks import Backend, Batch
from halluspan.errors import HalluspanError, InputError
from halluspan.features.kinds import as_rows, kind_of, source_of
from halluspan.features.matching import Seen
from halluspan.features.windows import Window

CPU_BATCH_TOKENS = 1024
"""Larger batches fall out of a CPU's cache."""
GPU_BATCH_TOKENS = 16384
BEFORE_BATCH: ContextVar[Callable[[], object]] = ContextVar("before_batch", default=lambda: None)
"""Called while no lock is held. A server waits there to let others go first, or raises to stop."""

Sharer = Callable[[str, Seen], None]
"""Gets a hook's activation over a whole window, with what the feature kinds computed from it."""


class ActivationReader:
    """Reads named activations. Gradients flow unless the caller turns them off."""

    def __init__(
        self, backend: Backend, names: list[str], device: torch.device, padding: float = 0.1
    ) -> None:
        self.backend, self.names, self.device = backend, names, device
        self.padding = 1 if self.backend.packs else padding
        """How much shorter than its batch's longest a window may be, as a share."""
        self.batch_tokens = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
        self.widths: dict[str, int] = {}
        """Columns per name, known after the first pass."""
        self._derived: dict[str, list[str]] = {}
        for name in names:
            self._derived.setdefault(source_of(name), []).append(name)
        self._copies = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._turn = threading.Lock()
        """Hooks sit on the shared model, so threads take turns at it, a batch each."""

    def __call__(
        self, windows: Sequence[Window], to_host: bool = False, share: Sharer | None = None
    ) -> list[torch.Tensor]:
        """A matrix of (answer tokens, features) for each window, in the order given."""
        waiting = sorted(range(len(windows)), key=lambda i: -len(windows[i].ids))
        done: dict[int, torch.Tensor] = {}
        while len(done) < len(windows):
            longest = len(windows[waiting[len(done)]].ids)
            chosen = waiting[len(done) : len(done) + max(self.batch_tokens // longest, 1)]
            chosen = [i for i in chosen if len(windows[i].ids) >= longest * (1 - self.padding)]
            batch = [windows[i] for i in chosen]
            BEFORE_BATCH.get()()
            try:
                with self._turn:
                    rows = self._pass(batch, share)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise HalluspanError(
                        f"One window of {longest} tokens does not fit in the device's memory. "
                        "Lower `window`, or choose a smaller backbone."
                    ) from None
                self.batch_tokens = len(batch) // 2 * longest
                continue
            rows = self._to_host(rows) if to_host else rows
            done.update(zip(chosen, rows.split([w.answer_tokens for w in batch]), strict=True))
        if self._copies:
            self._copies.synchronize()
        return [done[i] for i in range(len(windows))]

    def _pass(self, windows: list[Window], share: Sharer | None) -> torch.Tensor:
        lengths = [len(window.ids) for window in windows]
        if self.backend.packs:
            starts = [0, *accumulate(lengths[:-1])]
            ids = torch.tensor([[token for window in windows for token in window.ids]])
        else:
            starts = [row * lengths[0] for row in range(len(windows))]
            ids = self._send([w.ids + w.ids[-1:] * (lengths[0] - len(w.ids)) for w in windows])
        placed = list(zip(starts, windows, strict=True))
        answer = self._send([start + p for start, w in placed for p in range(*w.answer)])
        sent, parts = ids.flatten().to(self.device), {}

        def listen(source: str, activation: torch.Tensor) -> None:
            if activation.shape[:2] != ids.shape:
                raise InputError(f"The hook {source} does not give one vector per token.")
            tokens = activation.flatten(0, 1)
            own = [(w, slice(start, start + len(w.ids))) for start, w in placed]
            seen = [Seen(window, tokens[rows], sent[rows]) for window, rows in own]
            if share:
                for one in seen:
                    share(source, one)
            for name in self._derived[source]:
                if kind := kind_of(name):
                    found = [as_rows(name, kind.function(s), s.window.answer_tokens) for s in seen]
                    parts[name] = torch.cat(found).to(activation)
                else:
                    parts[name] = tokens.index_select(0, answer).flatten(1)

        self.backend.read(Batch(ids, lengths, answer), list(self._derived), listen)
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
