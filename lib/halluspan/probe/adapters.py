"""Low-rank adapters: trained with peft, stored as two factors a layer, merged at load."""

from typing import Any

import torch
from torch import nn

from halluspan.backbone.anatomy import anatomy_of
from halluspan.errors import InputError
from halluspan.probe.config import AdapterConfig

Factors = dict[str, torch.Tensor]
_NO_CHANGE: Factors = {}


def attach(config: AdapterConfig, model: nn.Module, start: Factors = _NO_CHANGE) -> None:
    """Add adapters to train. They begin as `start`, or as no change."""
    from peft import LoraConfig, inject_adapter_in_model

    model.float()
    blocks = tuple(f"{anatomy_of(model).blocks}.{layer}." for layer in config.layers)
    linear = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]
    if not (targets := [name for name in linear if name.startswith(blocks)]):
        raise InputError("adapter.layers names no block that the features are read from or above.")
    lora = LoraConfig(r=config.rank, lora_alpha=2 * config.rank, target_modules=targets)
    inject_adapter_in_model(lora, model)
    for name in _layers(start):
        layer: Any = model.get_submodule(name)
        layer.lora_A["default"].weight.data.copy_(start[f"{name}.down"])
        layer.lora_B["default"].weight.data.copy_(start[f"{name}.up"] / layer.scaling["default"])


def factors(model: nn.Module) -> Factors:
    """`NAME.up` and `NAME.down` for each adapted layer; their product is its change."""
    from peft.tuners.lora import LoraLayer

    found = {}
    for name, layer in model.named_modules():
        if isinstance(layer, LoraLayer):
            found[f"{name}.down"] = layer.lora_A["default"].weight
            found[f"{name}.up"] = layer.lora_B["default"].weight * layer.scaling["default"]
    return {name: tensor.detach().cpu().half() for name, tensor in found.items()}


def towards(trained: Factors, start: Factors, share: float) -> Factors:
    """A share of the way back to `start`. A layer that it lacks began as no change."""
    return {
        name: factor.lerp(start[name], share) if name in start else factor * (1 - share) ** 0.5
        for name, factor in trained.items()
    }


def merge(adapter: Factors, model: nn.Module) -> None:
    """Add the adapters into the weights, so that detection pays nothing for them."""
    for name in _layers(adapter):
        weight = model.get_parameter(f"{name}.weight")
        up, down = adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float()
        weight.data = (weight.data.float() + up @ down).to(weight.dtype)


def _layers(adapter: Factors) -> list[str]:
    return [key.removesuffix(".up") for key in adapter if key.endswith(".up")]
