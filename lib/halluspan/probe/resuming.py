"""The state of a training loop on disk, so that a killed run reaches the same weights."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from halluspan.files import atomic

log = logging.getLogger(__name__)
SAVE_SECONDS = 120


class Saved:
    def __init__(self, path: Path | None, parts: Sequence[Any], device: torch.device) -> None:
        """`parts` have a `state_dict`. With no path, nothing is saved."""
        self._path, self._parts, self._last = path, parts, time.monotonic()
        self._random: Any = torch if device.type == "cpu" else torch.get_device_module(device)

    def restore(self) -> float:
        """Put back what was saved, if anything was, and give the epoch's loss so far."""
        if not self._path or not self._path.exists():
            return 0.0
        log.info("Training goes on from where it was stopped")
        states, random, loss = torch.load(self._path, map_location="cpu")
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
        self._random.set_rng_state(random)
        return loss

    def save_when_due(self, loss: float) -> None:
        if self._path and time.monotonic() - self._last >= SAVE_SECONDS:
            states = [part.state_dict() for part in self._parts]
            with atomic(self._path) as scratch:
                torch.save((states, self._random.get_rng_state(), loss), scratch)
            self._last = time.monotonic()
