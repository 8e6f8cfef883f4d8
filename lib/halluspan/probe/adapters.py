"""Low-rank adapters: trained and stored as two factors a layer, and merged at load."""

import torch
from torch import nn

from halluspan.backbone.anatomy import anatomy_of
from halluspan.errors import InputError
from halluspan.probe.config import AdapterConfig

Factors = dict[str, torch.Tensor]
SCALE = 2
"""LoRA's alpha over its rank."""


class Adapted(nn.Module):
    """The factors are kept in fp32, but multiplied in the precision of the layer's input."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base, self.down = base, nn.Linear(base.in_features, rank).weight
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        out, low = self.base(x), x.flatten(0, -2) @ (SCALE * self.down).to(x.dtype).T
        return out.flatten(0, -2).addmm(low, self.up.to(x.dtype).T).view_as(out)


def attach(config: AdapterConfig, start: Factors | None, model: nn.Module) -> None:
    """Add adapters to train. They begin as `start`, or as no change."""
    blocks = tuple(f"{anatomy_of(model).blocks}.{layer}." for layer in config.layers)
    linear = {name: m for name, m in model.named_modules() if isinstance(m, nn.Linear)}
    if not (targets := [name for name in linear if name.startswith(blocks)]):
        raise InputError("adapter.layers names no block that the features are read from or above.")
    for name in targets:
        model.set_submodule(name, layer := Adapted(linear[name], config.rank))
        if start and f"{name}.up" in start:
            layer.down.data.copy_(start[f"{name}.down"])
            layer.up.data.copy_(start[f"{name}.up"] / SCALE)


def share(config: AdapterConfig, first: nn.Module, model: nn.Module) -> None:
    """Give a second copy of the backbone the very adapters of the first."""
    attach(config, None, model)
    for name, layer in model.named_modules():
        if isinstance(layer, Adapted):
            layer.down, layer.up = (first.get_parameter(f"{name}.{n}") for n in ("down", "up"))


def factors(model: nn.Module) -> Factors:
    """`NAME.up` and `NAME.down` for each adapted layer; their product is its change."""
    found: Factors = {}
    for name, layer in model.named_modules():
        if isinstance(layer, Adapted):
            found |= {f"{name}.down": layer.down, f"{name}.up": layer.up * SCALE}
    return {name: tensor.detach().cpu().half() for name, tensor in found.items()}


def towards(trained: Factors, start: Factors, share: float) -> Factors:
    """A share of the way back to `start`. A layer that it lacks began as no change."""
    return {
        name: factor.lerp(start[name], share) if name in start else factor * (1 - share) ** 0.5
        for name, factor in trained.items()
    }


def merge(adapter: Factors, model: nn.Module) -> None:
    """Add the adapters into the weights, so that detection pays nothing for them."""
    for name in (key.removesuffix(".up") for key in adapter if key.endswith(".up")):
        weight = model.get_parameter(f"{name}.weight")
        up, down = adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float()
        weight.data = (weight.data.float() + up @ down).to(weight.dtype)
