"""Llama's forward pass on a CPU, for speed. A test holds it equal to that of transformers.

- Windows go through the linear layers as one row, with no padding. What they all begin with,
  such as the instruction, goes through once.
- Attention in bf16 is made of plain products, which take a third of the fused kernel's time.
- The residual stream stays in fp32, since a few of its values reach tens of thousands.

Modules have the names that they have in transformers, so one anatomy serves both.
"""

from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

BAND = 128
"""Queries per product. Each band meets only the keys up to its own end."""
_FUTURE = torch.full((BAND, BAND), -torch.inf, dtype=torch.bfloat16).triu(1)


class Layout(NamedTuple):
    lengths: list[int]
    cos: torch.Tensor
    sin: torch.Tensor
    distinct: torch.Tensor
    """The tokens, without the beginning that later windows share with the first."""
    every: torch.Tensor
    """For each token, its place among those."""


class Norm(nn.Module):
    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.weight, self.eps = norm.weight, norm.variance_epsilon

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        squares = torch.linalg.vector_norm(x, dim=-1, keepdim=True) ** 2 / x.shape[-1]
        return (x * (squares + self.eps).rsqrt()).to(self.weight.dtype) * self.weight


class Attention(nn.Module):
    is_causal = True

    def __init__(self, own: Any) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj = own.q_proj, own.k_proj, own.v_proj
        self.o_proj, self.size = own.o_proj, own.head_dim

    def forward(self, x: torch.Tensor, at: Layout) -> torch.Tensor:
        x = x[0].index_select(0, at.distinct)
        query, key, value = (
            projection(x).index_select(0, at.every).unflatten(1, (-1, self.size))
            for projection in (self.q_proj, self.k_proj, self.v_proj)
        )
        parts = (_turned(query, at), _turned(key, at), value)
        windows = (part.transpose(0, 1).split(at.lengths, dim=1) for part in parts)
        mixed = torch.cat(list(map(_attend, *windows))).flatten(1).index_select(0, at.distinct)
        return self.o_proj(mixed).index_select(0, at.every)[None]


def _turned(x: torch.Tensor, at: Layout) -> torch.Tensor:
    return (x * at.cos).addcmul_(x.roll(x.shape[-1] // 2, -1), at.sin)


def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """From (heads, tokens, size) to (tokens, heads, size). Several queries may share a key."""
    if query.dtype != torch.bfloat16:
        inputs = (query[None], key[None], value[None])
        mixed = scaled_dot_product_attention(*inputs, is_causal=True, enable_gqa=True)
        return mixed[0].transpose(0, 1)
    (heads, _, size), bands, end = query.shape, [], 0
    for rows in query.split(BAND, dim=1):
        count, end = rows.shape[1], end + rows.shape[1]
        grouped = rows.reshape(len(key), -1, size) * size**-0.5
        scores = grouped @ key[:, :end].contiguous().mT
        scores.view(heads, count, end)[..., -count:] += _FUTURE[:count, :count]
        mixed = scores.softmax(-1) @ value[:, :end].contiguous()
        bands.append(mixed.view(heads, count, size).transpose(0, 1))
    return torch.cat(bands)


class Block(nn.Module):
    def __init__(self, own: Any) -> None:
        super().__init__()
        self.input_layernorm, self.self_attn = Norm(own.input_layernorm), Attention(own.self_attn)
        self.post_attention_layernorm, self.mlp = Norm(own.post_attention_layernorm), own.mlp

    def forward(self, x: torch.Tensor, at: Layout) -> torch.Tensor:
        x = x + self.self_attn(self.input_layernorm(x), at).float()
        inner = self.post_attention_layernorm(x)[0].index_select(0, at.distinct)
        return x + self.mlp(inner).index_select(0, at.every).float()


class Llama(nn.Module):
    def __init__(self, own: Any) -> None:
        """`own` is transformers' model, whose weights and rotary frequencies are taken over."""
        super().__init__()
        self.config, self.embed_tokens, self.rotary = own.config, own.embed_tokens, own.rotary_emb
        self.layers, self.norm = nn.ModuleList(map(Block, own.layers)), Norm(own.norm)

    def forward(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        """`ids` is one row of all the windows, one after another."""
        x = self.embed_tokens(ids)
        positions = torch.cat([torch.arange(length) for length in lengths])
        cos, sin = (part[0, :, None] for part in self.rotary(x, positions[None]))
        sin[..., : sin.shape[-1] // 2] *= -1
        starts = torch.stack([window[: min(lengths)] for window in ids[0].split(lengths)])
        shared = (starts == starts[0]).all(0).cumprod(0).sum()
        repeats = (positions < shared) & (torch.arange(len(positions)) >= lengths[0])
        every = torch.where(repeats, positions, (~repeats).cumsum(0) - 1)
        at, x = Layout(lengths, cos, sin, (~repeats).nonzero()[:, 0], every), x.float()
        for block in self.layers:
            x = block(x, at)
        return self.norm(x)
