"""Read a model's activations by their TransformerLens names, with plain PyTorch hooks."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Protocol

import torch
from torch import nn

from halluspan.backbone.anatomy import FINAL_SCALE, anatomy_of, block_of, is_causal
from halluspan.backbone.deberta import Deberta
from halluspan.backbone.llama import Llama

Listener = Callable[[str, torch.Tensor], None]
"""Gets a hook's name and its activation, whose first two sides are those of the batch's ids."""


class Batch(NamedTuple):
    ids: torch.Tensor
    """A row per window, padded on the right; or one row of them all, if the backend packs."""
    lengths: list[int]
    answer: torch.Tensor
    """Where the answer tokens are in the flattened ids."""

    @property
    def mask(self) -> torch.Tensor | None:
        if min(self.lengths) == self.ids.shape[1]:
            return None
        mask = torch.arange(self.ids.shape[1]) < torch.tensor(self.lengths)[:, None]
        return mask.long().to(self.ids.device, non_blocking=self.ids.is_cuda)


class Backend(Protocol):
    model: nn.Module
    packs: bool
    """Whether it takes windows of any lengths together, with no padding."""

    def read(self, batch: Batch, names: list[str], listen: Listener) -> Any:
        """One pass, which calls `listen` for each name. Not for two threads at once."""


class HookBackend:
    """Forward hooks on the model, which is cut after the last block that is read."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        self.model, self.anatomy = model, anatomy_of(model)
        self.causal, self.packs = is_causal(model), isinstance(model, Deberta | Llama)
        self._paths = {name: self.anatomy.path(name) for name in names}
        if FINAL_SCALE not in names or self.anatomy.ln_final.startswith("embeddings."):
            blocks: Any = model.get_submodule(self.anatomy.blocks)
            del blocks[max(block_of(name) or 0 for name in names) + 1 :]
        if getattr(model, "pooler", None):
            model.register_module("pooler", None)

    def read(self, batch: Batch, names: list[str], listen: Listener) -> Any:
        def unpadded(x: torch.Tensor) -> torch.Tensor:
            return x[:, : batch.ids.shape[1]] if isinstance(self.model, Deberta) else x

        def hook(name: str, module: nn.Module, inputs: tuple[torch.Tensor, ...], out: Any) -> Any:
            if name.endswith("hook_scale"):
                return listen(name, _norm_scale(module, unpadded(inputs[0])))
            if name.endswith("hook_pattern"):
                listen(name, out[1].transpose(1, 2))
                return out[0], None  # so that the model keeps no block's weights
            return listen(name, unpadded(out[0] if isinstance(out, tuple) else out))

        with ExitStack() as hooks:
            for name in names:
                module = self.model.get_submodule(self._paths[name])
                hooks.enter_context(module.register_forward_hook(partial(hook, name)))
            if self.packs:
                return self.model(batch.ids, batch.lengths)
            # A causal model never looks at padding on the right, and is faster without a mask.
            mask = None if self.causal else batch.mask
            return self.model(input_ids=batch.ids, attention_mask=mask)


def _norm_scale(norm: Any, x: torch.Tensor) -> torch.Tensor:
    """The divisor of a LayerNorm or RMSNorm."""
    x = x.float()
    if isinstance(norm, nn.Identity):  # ModernBERT's first
        return torch.ones_like(x[..., :1])
    if isinstance(norm, nn.LayerNorm):
        x = x - x.mean(-1, keepdim=True)
    eps = norm.eps if hasattr(norm, "eps") else norm.variance_epsilon
    return (torch.linalg.vector_norm(x, dim=-1, keepdim=True) ** 2 / x.shape[-1] + eps).sqrt()
