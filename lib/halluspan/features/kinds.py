"""The registry of derived features. Add an entry, then name it in `features.hooks`.

A kind that `reads` a hook is computed per window, and per block if the hook is. One that reads
none is computed from the text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from halluspan.backbone.scoring import GRADIENT, LIKELIHOOD
from halluspan.errors import InputError
from halluspan.features import internals, literals, matching, overlap
from halluspan.files import code_digest


@dataclass(frozen=True)
class Kind:
    width: int | Callable[[Any], int]
    """Values per token, or a function of the model's config that gives that."""
    function: Callable[[Any], Any]
    """A row per answer token: from a `Seen` or, with no hook, from an `Example`."""
    reads: str | None = None

    def columns(self, model_config: Any) -> int:
        return self.width(model_config) if callable(self.width) else self.width

    def digest(self) -> str:
        """A hash of what decides its values, for the store and for finished steps."""
        return code_digest(self.function, self.reads, self.reads and matching.Seen)


KINDS = {
    "hook_match": Kind(len(matching.MATCH_FEATURES), matching.matches, "hook_resid_post"),
    "overlap": Kind(len(overlap.OVERLAP_FEATURES), overlap.token_features),
    "local_overlap": Kind(len(overlap.LOCAL_FEATURES), overlap.local_features),
    "literals": Kind(len(literals.LITERAL_FEATURES), literals.literal_features),
    "attention": Kind(
        lambda model: 3 * model.num_attention_heads, internals.attention_shares, "attn.hook_pattern"
    ),
    "likelihood": Kind(2, internals.likelihood, LIKELIHOOD),
    "gradient": Kind(4, internals.gradient_sizes, GRADIENT),
}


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
    return KINDS.get(name.split(".", 2)[-1] if name.startswith("blocks.") else name)


def source_of(name: str) -> str:
    """The model's own hook that a feature is read from."""
    if not (kind := kind_of(name)) or not kind.reads:
        return name
    return (
        ".".join([*name.split(".")[:2], kind.reads]) if name.startswith("blocks.") else kind.reads
    )
