"""Frozen linear layers through oneDNN, with their weights laid out once for the processor.

torch's own layer lays a bf16 weight out again at every call, and in fp32 it goes through MKL,
which runs at less than half the speed on AMD's processors.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import nn


class FrozenLinear(nn.Module):
    """A layer whose weight is no longer a tensor. Gradients pass through to its input."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype)
        self.dtype = dtype

    def product(self, x: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def transposed_product(self, gradient: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return _Product.apply(x, self) if x.requires_grad else self.product(x)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, layer: FrozenLinear) -> torch.Tensor:
        ctx.layer = layer
        return layer.product(x)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.layer.transposed_product(grads[0]), None


class PackedLinear(FrozenLinear):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype = torch.float32) -> None:
        super().__init__(linear, dtype)
        self.packed = _pack(linear.weight.detach().to(dtype))

    @cached_property
    def transposed(self) -> torch.Tensor:
        return _pack(self.packed.to_dense().T.contiguous())

    def product(self, x: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")

    def transposed_product(self, gradient: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(gradient, self.transposed, None, "none", [], "")


def _pack(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 512)


def replace_linears(model: nn.Module, make: Callable[[nn.Linear], nn.Module]) -> None:
    """Every frozen one, and one at a time, so that each old weight is freed at once."""
    for name in [name for name, _ in model.named_modules()]:
        layer = model.get_submodule(name)
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            model.set_submodule(name, make(layer))
