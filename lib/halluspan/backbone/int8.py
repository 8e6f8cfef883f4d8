"""Linear layers in 8-bit integers, for CPUs without hardware bf16.

Each token has its own scale, so its result does not depend on the rest of the batch. Both
operands are first turned by a Hadamard matrix, which spreads the few huge channels of a
transformer over their neighbours and halves the rounding error. Gradients pass through in
int8 too, so adapters train on the arithmetic that they will run on.
"""

from functools import cached_property
from typing import Any

import torch
from torch import nn

BLOCK = 32
_ROTATION = torch.ones(1, 1)
while len(_ROTATION) < BLOCK:
    _ROTATION = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, _ROTATION)
_ZERO = 128
_ZERO_ROUNDED = torch.tensor(_ZERO + 0.5)
# AVX2 sums pairs of products in 16 bits, which would saturate with 8-bit weights.
_LARGEST_WEIGHT = 63

Quantised = tuple[torch.Tensor, torch.Tensor]


def _rotated(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    turned = (rows.reshape(-1, BLOCK) @ _ROTATION).view(-1, rows.shape[-1])
    largest = torch.maximum(turned.amax(1, keepdim=True), -turned.amin(1, keepdim=True))
    return turned, largest.clamp_min_(1e-20)


def quantise(rows: torch.Tensor) -> Quantised:
    turned, largest = _rotated(rows)
    scale = largest / 127
    return torch.addcmul(_ZERO_ROUNDED, turned, 1 / scale, out=turned).to(torch.uint8), scale


class Int8Matrix:
    def __init__(self, weight: torch.Tensor) -> None:
        turned, largest = _rotated(weight.float())
        self.scale = largest.flatten() / _LARGEST_WEIGHT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = turned.div_(self.scale[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def times(self, rows: Quantised, bias: torch.Tensor | None = None) -> torch.Tensor:
        values, scale = rows
        out = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _ZERO, self.packed, self.scale, self.zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return out.mul_(scale) if bias is None else torch.addcmul(bias, out, scale, out=out)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.bias = None if linear.bias is None else linear.bias.detach().float()
        self.matrix = Int8Matrix(linear.weight.detach())

    @cached_property
    def transposed(self) -> Int8Matrix:
        """For gradients. It is made from the integers, so no copy in floats need be kept."""
        identity = torch.eye(self.in_features)
        return Int8Matrix(self.matrix.times(quantise(identity)))

    def product(self, x: torch.Tensor) -> torch.Tensor:
        # Query, key and value read the same tensor: quantise it once.
        if (rows := x.__dict__.get("_int8")) is None:
            rows = x.__dict__["_int8"] = quantise(x)
        return self.matrix.times(rows, self.bias).view(*x.shape[:-1], -1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return _Product.apply(x, self) if x.requires_grad else self.product(x)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, layer: Int8Linear) -> torch.Tensor:
        ctx.layer = layer
        return layer.product(x)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.layer.transposed.times(quantise(grads[0])).view(*grads[0].shape[:-1], -1), None


def to_int8(model: nn.Module) -> None:
    """Replace every frozen linear layer whose sides are whole blocks."""
    for name in [name for name, _ in model.named_modules()]:
        layer: Any = model.get_submodule(name)  # one at a time, so that each is freed at once
        frozen = isinstance(layer, nn.Linear) and not layer.weight.requires_grad
        if frozen and not any(side % BLOCK for side in layer.weight.shape):
            model.set_submodule(name, Int8Linear(layer))
