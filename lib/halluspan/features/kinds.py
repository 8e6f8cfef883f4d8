"""The registry of derived features. Add an entry, then name it in `features.hooks`.

A kind that `reads` a hook is computed per window, and per block if the hook is. One that reads
none is computed from the text.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch

from halluspan.backbone.anatomy import within_block
from halluspan.backbone.scoring import GRADIENT, LIKELIHOOD
from halluspan.errors import InputError
from halluspan.features import figures, internals, literals, matching, overlap
from halluspan.features.config import FeatureConfig
from halluspan.files import in_package

_WHOLE_NAMES = ("blocks.", "ln_final.", "hook_embed", "hook_pos_embed")


@dataclass(frozen=True)
class Kind:
    width: int | Callable[[Any], int]
    """Values per token, or a function of the model's config that gives that."""
    function: Callable[[Any], Any]
    """A row per answer token: from a `Seen` or, with no hook, from an `Example`."""
    reads: str | None = None

    def columns(self, model_config: Any) -> int:
        return self.width(model_config) if callable(self.width) else self.width


KINDS = {
    "hook_match": Kind(len(matching.MATCH_FEATURES), matching.matches, "hook_resid_post"),
    "overlap": Kind(len(overlap.OVERLAP_FEATURES), overlap.token_features),
    "local_overlap": Kind(len(overlap.LOCAL_FEATURES), overlap.local_features),
    "literals": Kind(len(literals.LITERAL_FEATURES), literals.literal_features),
    "figures": Kind(len(figures.FIGURE_FEATURES), figures.figure_features),
    "attention": Kind(
        lambda model: 3 * model.num_attention_heads, internals.attention_shares, "attn.hook_pattern"
    ),
    "likelihood": Kind(2, internals.likelihood, LIKELIHOOD),
    "gradient": Kind(4, internals.gradient_sizes, GRADIENT),
}
_SHIPPED = {name: kind for name, kind in KINDS.items() if in_package(kind.function)}


def all_shipped(names: Iterable[str]) -> bool:
    """No hash covers all that another kind may depend on, so its values are never kept."""
    return all(KINDS.get(name) is _SHIPPED.get(name) for name in map(within_block, names))


def hook_names(config: FeatureConfig, blocks: int) -> list[str]:
    """The full name of each part of the feature vector that the backbone gives, in order."""
    names = []
    for hook in config.hooks:
        if not (source := KINDS[hook].reads if hook in KINDS else hook):
            continue
        if source.startswith(_WHOLE_NAMES):
            names.append(hook)
        else:
            names += [f"blocks.{layer}.{hook}" for layer in config.layers or range(blocks)]
    # Heads expect the few derived columns last.
    return sorted(dict.fromkeys(names), key=lambda name: bool(kind_of(name)))


def text_kinds(config: FeatureConfig) -> list[str]:
    """The kinds that are computed from the text, and end the feature vector."""
    named = dict.fromkeys([*config.hooks, *["overlap"] * config.overlap])
    return [name for name in named if name in KINDS and not KINDS[name].reads]


def as_rows(name: str, values: Any, tokens: int) -> torch.Tensor:
    """What a kind's function gave, as a matrix. A flat list is one column."""
    rows = torch.column_stack([torch.atleast_1d(torch.as_tensor(values))])
    if rows.ndim != 2 or len(rows) != tokens:
        raise InputError(
            f"The feature {name} gives the shape {tuple(rows.shape)}. It needs a row for each "
            f"answer token, of which there are {tokens} here."
        )
    return rows


def kind_of(name: str) -> Kind | None:
    """The kind behind a full name, such as `blocks.5.hook_match`; None for a plain hook."""
    return KINDS.get(within_block(name))


def source_of(name: str) -> str:
    """The model's own hook that a feature is read from."""
    if not (kind := kind_of(name)) or not kind.reads:
        return name
    return (
        ".".join([*name.split(".")[:2], kind.reads]) if name.startswith("blocks.") else kind.reads
    )
