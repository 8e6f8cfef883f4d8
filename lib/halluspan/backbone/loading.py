"""From a checkpoint to a backend that is ready to run, in a precision and on a device."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from halluspan.backbone import deberta
from halluspan.backbone.checkpoint import Checkpoint
from halluspan.backbone.device import cpu_floats, keep_freed_memory, works
from halluspan.backbone.hooks import Backend, HookBackend
from halluspan.backbone.int8 import BLOCK, Int8Linear
from halluspan.backbone.linear import PackedLinear, replace_linears
from halluspan.backbone.llama import Llama
from halluspan.backbone.scoring import ScoringBackend, is_scoring
from halluspan.errors import InputError
from halluspan.settings import Precision

Adapt = Callable[[nn.Module], None]
"""Merges or attaches adapters, before the model's precision is set."""


def load_backend(
    checkpoint: Checkpoint,
    names: list[str],
    window: int,
    precision: Precision,
    device: torch.device,
    adapt: Adapt | None = None,
) -> Backend:
    """A backend for these hooks, and for windows of up to `window` tokens."""
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    dtype = cpu_floats() if precision == "int8" else dtype
    patterns = any(name.endswith("hook_pattern") for name in names)
    backend: HookBackend
    if any(map(is_scoring, names)):
        if adapt:
            raise InputError("Likelihood and gradient features need the backbone without adapters.")
        whole: Any = load_model(checkpoint.folder, dtype, patterns, logits=True)
        backend = ScoringBackend(whole.base_model, whole.get_output_embeddings().to(device), names)
    elif deberta.suits(checkpoint.settings) and not patterns:
        backend = HookBackend(
            deberta.Deberta(checkpoint.folder, checkpoint.settings, window), names
        )
    else:
        loaded = load_model(checkpoint.folder, torch.float32 if adapt else dtype, patterns)
        if device.type == "cpu" and loaded.config.model_type == "llama" and not patterns:
            loaded = Llama(loaded)
        backend = HookBackend(loaded, names)
    model = backend.model
    if adapt:
        adapt(model)
    if device.type == "cpu":
        replace_linears(model, partial(fastest_linear, precision, dtype))
    for weight in model.parameters():
        if not weight.requires_grad:  # adapters in training stay in fp32
            weight.data = weight.data.to(dtype)
    model.to(device)
    if device.type == "cpu":
        keep_freed_memory()
    return backend


def skeleton(checkpoint: Checkpoint) -> Any:
    """The model's modules, without weights."""
    import transformers

    with torch.device("meta"):
        return transformers.AutoModel.from_config(checkpoint.config)


def fastest_linear(precision: str, dtype: torch.dtype, layer: nn.Linear) -> nn.Module:
    if precision == "int8" and not any(side % BLOCK for side in layer.weight.shape):
        return Int8Linear(layer, dtype)
    return PackedLinear(layer, dtype) if works(PackedLinear, dtype) else layer


def load_model(
    folder: Path, dtype: torch.dtype = torch.float32, patterns: bool = False, logits: bool = False
) -> Any:
    """The frozen model, from transformers. It gives attention weights and logits only if asked."""
    import transformers
    from transformers.pytorch_utils import Conv1D

    transformers.logging.set_verbosity_error()  # it would list the unused output weights
    transformers.logging.disable_progress_bar()
    auto = transformers.AutoModelForCausalLM if logits else transformers.AutoModel
    try:
        model = auto.from_pretrained(
            folder, dtype=dtype, attn_implementation="eager" if patterns else None
        )
    except ValueError as error:
        raise InputError(f"Cannot load this backbone: {str(error).splitlines()[0]}") from None
    model = getattr(model, "language_model", model)  # Gemma 3 also has a vision tower
    model.config.use_cache = False
    if patterns and model.config.model_type.startswith("deberta"):
        model.config.output_attentions = True
    for name, layer in list(model.named_modules()):
        if isinstance(layer, Conv1D):  # GPT-2's: int8 and adapters look for linear layers
            plain = nn.Linear(layer.nx, layer.nf, device="meta")
            plain.weight, plain.bias = nn.Parameter(layer.weight.T.contiguous()), layer.bias
            model.set_submodule(name, plain)
    return model.eval().requires_grad_(False)
