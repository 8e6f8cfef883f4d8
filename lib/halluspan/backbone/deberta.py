"""DeBERTa-v3's forward pass, for speed. A test holds it equal to that of transformers.

- Relative positions are projected once, at load. So adapters change what a query or key makes
  of content, and leave positions as they were.
- The bias depends on a distance alone, so a strided view of it replaces the gather. Fused attention
  takes it as a mask, except in bf16 on a CPU, where plain products take a third of the time.
- Windows go through the linear layers as one row.
- oneDNN compiles a kernel for each new shape, which takes longer than the product. So that row,
  and in bf16 each window, is padded to one of a few lengths.
- The weights stay mapped from disk, and transformers is never imported: that takes seconds.

Modules have the names that they have in transformers, so one anatomy serves both.
"""

import math
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn.functional import gelu, layer_norm, linear, pad, scaled_dot_product_attention

BAND = 80
ROW_MULTIPLE, WINDOW_MULTIPLE = 32, 16
_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "max_relative_positions": -1,
    "type_vocab_size": 0,
}


def suits(config: dict[str, Any]) -> bool:
    """Whether a model's config.json describes the one variant that is written here."""
    unusual = {"conv_kernel_size", "embedding_size", "attention_head_size"} & config.keys()
    both_ways = all(term in str(config.get("pos_att_type")) for term in ("c2p", "p2c"))
    bucketed = config.get("position_buckets", -1) > 0
    return _V3.items() <= config.items() and both_ways and bucketed and not unusual


class Block(nn.Module):
    position_keys: torch.Tensor
    position_queries: torch.Tensor
    """(heads, head size, distances), scaled, from the farthest back to the farthest ahead."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        width, inner = config.hidden_size, config.intermediate_size

        def closing(inputs: int) -> nn.ModuleDict:
            norm = nn.LayerNorm(width, config.layer_norm_eps)
            return nn.ModuleDict({"dense": nn.Linear(inputs, width), "LayerNorm": norm})

        projections = {f"{n}_proj": nn.Linear(width, width) for n in ("query", "key", "value")}
        self.attention: Any = nn.ModuleDict(
            {"self": nn.ModuleDict(projections), "output": closing(width)}
        )
        self.intermediate: Any = nn.ModuleDict({"dense": nn.Linear(width, inner)})
        self.output: Any = closing(inner)
        self.heads = config.num_attention_heads
        self.scale = (3 * width / self.heads) ** -0.5

    def project_positions(self, table: torch.Tensor, rows: torch.Tensor) -> None:
        """`rows` gives the row of `table` for each distance of a query ahead of its key."""

        def projected(layer: Any) -> torch.Tensor:
            values = linear(table, layer.weight.float(), layer.bias.float()) * self.scale
            return values[rows].T.unflatten(0, (self.heads, -1))

        own = self.attention.self
        self.position_keys = nn.Buffer(
            projected(own.key_proj).flip(2).contiguous(), persistent=False
        )
        self.position_queries = nn.Buffer(projected(own.query_proj).contiguous(), persistent=False)

    def forward(self, x: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        sizes = [*lengths, x.shape[1] - sum(lengths)]
        queries, keys, (*values, padding) = (
            projection(x)[0].unflatten(1, (self.heads, -1)).transpose(0, 1).split(sizes, dim=1)
            for projection in self.attention.self.values()
        )
        windows = [*map(self._attend, queries, keys, values), padding.transpose(0, 1)]
        mixed = torch.cat(windows).flatten(1)[None]
        x = self.attention.output.LayerNorm(self.attention.output.dense(mixed) + x)
        return self.output.LayerNorm(self.output.dense(gelu(self.intermediate.dense(x))) + x)

    def _attend(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        length, plain = query.shape[1], query.is_cpu and query.dtype == torch.bfloat16
        sides = (0, 0, 0, -length % WINDOW_MULTIPLE if plain else 0)
        query, key, value = (pad(part, sides).contiguous() for part in (query, key, value))
        bias = _Transposed.apply(_by_distance(key, self.position_queries))
        bias += _by_distance(query, self.position_keys)
        if plain:
            bias.detach()[..., length:] = -math.inf  # the softmax gives these no gradient
            scores = bias.baddbmm_(query, key.mT, alpha=self.scale)
            return (scores.softmax(-1) @ value)[:, :length].transpose(0, 1)
        inputs = (query[None], key[None], value[None], bias[None])
        return scaled_dot_product_attention(*inputs, scale=self.scale)[0].transpose(0, 1)


class _Transposed(torch.autograd.Function):
    """Copying a transposed matrix is three times as fast as computing with it, both ways."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        return x.mT.contiguous()

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> torch.Tensor:
        return grads[0].mT.contiguous()


def _by_distance(vectors: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """(heads, L, L): entry (i, j) is vector i times the position at the distance j - i.

    A band of n rows meets only L + n distances, and each row's are one column left of the last's.
    """
    length, middle, bands = vectors.shape[1], positions.shape[2] // 2, []
    for rows in vectors.split(BAND, dim=1):
        count = rows.shape[1]
        scores = rows @ positions[..., middle - count + 1 : middle + length + 1].to(rows.dtype)
        strides = (scores.stride(0), scores.stride(1) - 1, 1)
        bands.append(scores.as_strided((len(rows), count, length), strides, count - 1))
        middle -= count
    return torch.cat(bands, dim=1)


class Deberta(nn.Module):
    def __init__(self, folder: Path, settings: dict[str, Any], longest: int) -> None:
        """`longest` is the most tokens that a window will have."""
        super().__init__()
        self.config = config = SimpleNamespace(**settings)
        weights = {
            name.removeprefix("deberta."): tensor
            for file in sorted(folder.glob("model*.safetensors"))
            for name, tensor in load_file(file).items()
        }
        width, eps = config.hidden_size, config.layer_norm_eps
        with torch.device("meta"):
            blocks = [Block(config) for _ in range(config.num_hidden_layers)]
            self.encoder: Any = nn.ModuleDict({"layer": nn.ModuleList(blocks)})
            self.embeddings: Any = nn.ModuleDict({"LayerNorm": nn.LayerNorm(width, eps)})
        self.load_state_dict({name: weights[name] for name in self.state_dict()}, assign=True)
        self.requires_grad_(False)
        self.words = weights["embeddings.word_embeddings.weight"]
        """No parameter: it stays on the host as it was saved, and only the rows in use are read."""
        names = ("rel_embeddings.weight", "LayerNorm.weight", "LayerNorm.bias")
        table, gain, shift = (weights[f"encoder.{name}"].float() for name in names)
        table = layer_norm(table, [width], gain, shift, eps)
        longest += -longest % WINDOW_MULTIPLE
        used, rows = _position_rows(config, longest).unique(return_inverse=True)
        for block in blocks:
            block.project_positions(table[used], rows)

    def forward(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        """`ids` is one row, on the host, of all the windows one after another."""
        norm = self.embeddings.LayerNorm
        x = norm(self.words[ids].to(norm.weight))
        x = pad(x, (0, 0, 0, -ids.shape[1] % ROW_MULTIPLE))
        for block in self.encoder.layer:
            x = block(x, lengths)
        return x[:, : ids.shape[1]]


def _position_rows(config: Any, longest: int) -> torch.Tensor:
    """For the distances from -longest to longest: near ones have a row each, far ones share."""
    buckets, half = config.position_buckets, config.position_buckets // 2
    distance = torch.arange(-longest, longest + 1)
    reach = math.log((config.max_position_embeddings - 1) / half)
    far = ((distance.abs().clamp_min(half) / half).log() / reach * (half - 1)).ceil().long() + half
    bucket = torch.where(distance.abs() <= half, distance, far * distance.sign())
    return (bucket + buckets).clamp(0, 2 * buckets - 1)
