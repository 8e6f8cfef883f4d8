"""TransformerLens as a backend: slower and larger, but it knows every activation by name."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

from halluspan.backbone.hooks import Batch, Listener
from halluspan.errors import InputError


class LensBackend:
    packs = False

    def __init__(self, folder: Path, dtype: torch.dtype, device: torch.device, **boot: Any) -> None:
        from transformer_lens.model_bridge import TransformerBridge

        try:
            self.model: Any = TransformerBridge.boot_transformers(
                str(folder), device=device, dtype=dtype, **boot
            )
        except (ValueError, NotImplementedError) as error:
            cause = str(error).splitlines()[0][:200]
            raise InputError(f"TransformerLens cannot load this backbone: {cause}") from None
        self.model.eval()

    def check(self, names: list[str]) -> None:
        if unknown := [name for name in names if name not in self.model.hook_dict]:
            raise InputError(f"TransformerLens has no hook {unknown[0]} in this backbone.")

    def read(self, batch: Batch, names: list[str], listen: Listener) -> None:
        def relay(name: str, activation: torch.Tensor, hook: object) -> None:
            listen(name, activation.transpose(1, 2) if "hook_pattern" in name else activation)

        self.check(names)
        hooks = [(name, partial(relay, name)) for name in names]
        self.model.run_with_hooks(batch.ids, return_type=None, fwd_hooks=hooks)
