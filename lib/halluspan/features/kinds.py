"""The registry of derived features. Add an entry, then name it in `features.hooks`.

A kind that `reads` a hook is computed per window, and per block if the hook is. One that reads
none is computed from the text. The store files a kind's values under a hash of its code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from halluspan.backbone.scoring import GRADIENT, LIKELIHOOD
from halluspan.features import internals, literals, matching, overlap


@dataclass(frozen=True)
class Kind:
    width: int | Callable[[Any], int]
    """Values per token, or a function of the model's config that gives that."""
    function: Callable[[Any], Any]
    """A row per token: a tensor from a `Seen`; with no hook, an array from an `Example`."""
    reads: str | None = None

    def columns(self, model_config: Any) -> int:
        return self.width(model_config) if callable(self.width) else self.width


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
