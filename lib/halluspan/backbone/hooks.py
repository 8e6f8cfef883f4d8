"""Two ways to read a model's activations, behind one interface and one set of names."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from halluspan.errors import InputError

Listener = Callable[[str, torch.Tensor], None]


class Backend(Protocol):
    model: nn.Module

    def run(
        self, ids: torch.Tensor, mask: torch.Tensor | None, names: list[str], listen: Listener
    ) -> None:
        """One pass over right-padded `ids`, calling `listen(name, activation)` for each name."""


@dataclass(frozen=True)
class Anatomy:
    """Where a family of models keeps the modules that the paper's hooks read."""

    blocks: str
    attention: str
    ln1: str
    ln2: str
    ln_final: str
    causal: bool


ANATOMIES = (
    # Llama, SmolLM2, Mistral, Qwen
    Anatomy("layers", "self_attn", "input_layernorm", "post_attention_layernorm", "norm", True),
    # XLM-R and BERT normalise after each sublayer. Their one norm outside the blocks is the
    # embeddings', so that stands in for the final one.
    Anatomy(
        "encoder.layer", "attention.output.dense", "attention.output.LayerNorm",
        "output.LayerNorm", "embeddings.LayerNorm", False,
    ),
)  # fmt: skip


def anatomy_of(model: nn.Module) -> Anatomy:
    modules = dict(model.named_modules())
    for anatomy in ANATOMIES:
        if f"{anatomy.blocks}.0.{anatomy.ln2}" in modules:
            return anatomy
    raise InputError(f"{type(model).__name__} has no entry in features.backends.ANATOMIES.")


def load_model(folder: Path, dtype: torch.dtype = torch.float32) -> nn.Module:
    """The frozen model without its output layer, so no logits are computed."""
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the unused output weights
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(folder, dtype=dtype, attn_implementation="sdpa")
    return model.eval().requires_grad_(False)


def block_of(name: str) -> int | None:
    number = name.split(".")[1] if name.startswith("blocks.") else ""
    return int(number) if number.isdecimal() else None


class HookBackend:
    """Forward hooks on the Hugging Face model, cut after the last block that is read."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        modules, anatomy = dict(model.named_modules()), anatomy_of(model)
        self.model, self.anatomy = model, anatomy
        self._paths = {name: self._path(name) for name in names}
        if not (anatomy.causal and "ln_final.hook_scale" in names):
            blocks: Any = modules[anatomy.blocks]
            del blocks[max(block_of(name) or 0 for name in names) + 1 :]
        if "pooler" in modules:
            model.register_module("pooler", None)

    def _path(self, name: str) -> str:
        at, block = self.anatomy, block_of(name)
        paths = {
            "ln_final.hook_scale": at.ln_final,
            f"blocks.{block}.hook_resid_post": f"{at.blocks}.{block}",
            f"blocks.{block}.hook_attn_out": f"{at.blocks}.{block}.{at.attention}",
            f"blocks.{block}.ln1.hook_scale": f"{at.blocks}.{block}.{at.ln1}",
            f"blocks.{block}.ln2.hook_scale": f"{at.blocks}.{block}.{at.ln2}",
        }
        if name not in paths:
            raise InputError(f"The hook {name} needs `backend: transformer_lens`.")
        return paths[name]

    def run(
        self, ids: torch.Tensor, mask: torch.Tensor | None, names: list[str], listen: Listener
    ) -> None:
        def hook(name: str, module: nn.Module, inputs: tuple[torch.Tensor, ...], out: Any) -> None:
            if name.endswith("hook_scale"):
                listen(name, _norm_scale(module, inputs[0]))
            else:
                listen(name, out[0] if isinstance(out, tuple) else out)

        with ExitStack() as hooks:
            for name in names:
                module = self.model.get_submodule(self._paths[name])
                hooks.enter_context(module.register_forward_hook(partial(hook, name)))
            # A causal model never looks at padding on the right, and is faster without a mask.
            mask = None if self.anatomy.causal else mask
            self.model(input_ids=ids, attention_mask=mask, use_cache=False)


def _norm_scale(norm: Any, x: torch.Tensor) -> torch.Tensor:
    """The divisor of a LayerNorm or RMSNorm."""
    x = x.float()
    if isinstance(norm, nn.LayerNorm):
        x, eps = x - x.mean(-1, keepdim=True), norm.eps
    else:
        eps = norm.variance_epsilon
    return (torch.linalg.vector_norm(x, dim=-1, keepdim=True) ** 2 / x.shape[-1] + eps).sqrt()


class LensBackend:
    """TransformerLens: slower and larger, but it knows every activation by name."""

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

    def run(
        self, ids: torch.Tensor, mask: torch.Tensor | None, names: list[str], listen: Listener
    ) -> None:
        def relay(name: str, activation: torch.Tensor, hook: object) -> None:
            listen(name, activation)

        if unknown := [name for name in names if name not in self.model.hook_dict]:
            raise InputError(f"TransformerLens has no hook {unknown[0]} in this backbone.")
        hooks = [(name, partial(relay, name)) for name in names]
        self.model.run_with_hooks(ids, return_type=None, fwd_hooks=hooks)
