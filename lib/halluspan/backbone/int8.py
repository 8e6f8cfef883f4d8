"""Linear layers in 8-bit integers, which a CPU multiplies twice as fast as any float.

Each token has its own scale, so its result does not depend on the rest of the batch. Both
operands are first turned by a Hadamard matrix, which spreads the few huge channels of a
transformer over their neighbours and halves the rounding error. Gradients pass through in
int8 too, so adapters train on the arithmetic that they will run on.
"""

from functools import cached_property

import torch
from torch import nn

from halluspan.backbone.linear import FrozenLinear

BLOCK = 32
_SIGNS = torch.ones(1, 1)
while len(_SIGNS) < BLOCK:
    _SIGNS = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _SIGNS)
_ZERO = 128
_LARGEST_VALUE = 126
"""One short of the limit, which a product that is rounded to bf16 may then still reach."""

Quantised = tuple[torch.Tensor, torch.Tensor]


def _rounded(rows: torch.Tensor, limit: int) -> Quantised:
    """The turned rows as integers, and each row's scale."""
    turned = (rows.reshape(-1, BLOCK) @ _SIGNS.to(rows.dtype)).view(-1, rows.shape[-1])
    # Floats without their signs sort as their bits do, and integers are faster to compare.
    bits = turned.view(torch.int16 if turned.itemsize == 2 else torch.int32)
    largest = (bits & torch.iinfo(bits.dtype).max).amax(1, keepdim=True).view(turned.dtype)
    factor = limit / largest.clamp_min_(1e-20)
    return turned.mul_(factor).round_().to(torch.int8), factor.reciprocal()


def quantise(rows: torch.Tensor) -> Quantised:
    values, scale = _rounded(rows, _LARGEST_VALUE)
    return values.view(torch.uint8).bitwise_xor_(_ZERO), scale  # oneDNN is fast on unsigned only


class Int8Matrix:
    def __init__(self, weight: torch.Tensor, dtype: torch.dtype) -> None:
        # AVX2 sums pairs of products in 16 bits, which would saturate with 8-bit weights.
        # A processor that has bf16 has wider sums too.
        values, scale = _rounded(weight.float(), 127 if dtype == torch.bfloat16 else 63)
        self.scale, self.zeros = scale.flatten() / BLOCK, torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(values, None)

    def times(self, rows: Quantised, bias: torch.Tensor | None = None) -> torch.Tensor:
        values, scale = rows
        out = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _ZERO, self.packed, self.scale, self.zeros,
            None, 1.0, 0, scale.dtype, "none", [], "",
        )  # fmt: skip
        return out.mul_(scale) if bias is None else torch.addcmul(bias, out, scale, out=out)


class Int8Linear(FrozenLinear):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype = torch.float32) -> None:
        """`dtype` is that of its input and its output."""
        super().__init__(linear, dtype)
        self.matrix = Int8Matrix(linear.weight.detach(), dtype)

    @cached_property
    def transposed(self) -> Int8Matrix:
        """For gradients. It is made from the integers, so no copy in floats need be kept."""
        return Int8Matrix(self.matrix.times(quantise(torch.eye(self.in_features))), self.dtype)

    def product(self, x: torch.Tensor) -> torch.Tensor:
        # Query, key and value read the same tensor: quantise it once.
        if (rows := x.__dict__.get("_int8")) is None:
            rows = x.__dict__["_int8"] = quantise(x)
        return self.matrix.times(rows, self.bias).view(*x.shape[:-1], -1)

    def transposed_product(self, gradient: torch.Tensor) -> torch.Tensor:
        return self.transposed.times(quantise(gradient)).view(*gradient.shape[:-1], -1)
