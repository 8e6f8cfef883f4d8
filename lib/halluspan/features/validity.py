"""Whether a backbone can give the features that a config names, told without its weights."""

from difflib import get_close_matches

import torch

from halluspan.backbone import anatomy, deberta
from halluspan.backbone.checkpoint import Checkpoint, peek
from halluspan.backbone.lens import LensBackend
from halluspan.backbone.loading import skeleton
from halluspan.backbone.scoring import is_scoring
from halluspan.errors import InputError
from halluspan.features.config import FeatureConfig
from halluspan.features.kinds import KINDS, hook_names, kind_of, source_of, text_kinds

_HOOKS = (*anatomy.BLOCK_HOOKS, anatomy.FINAL_SCALE)


def checked_names(config: FeatureConfig, found: Checkpoint) -> list[str]:
    """The full names of the config's hooks, if they pass the checks that cost no time."""
    names = hook_names(config, found.blocks)
    if any((anatomy.block_of(name) or 0) >= found.blocks for name in names):
        raise InputError(f"{found.name} has blocks 0 to {found.blocks - 1} only.")
    if config.window > found.positions:
        raise InputError(f"{found.name} takes windows of at most {found.positions} tokens.")
    if not names:
        raise InputError("features.hooks must name at least one that reads the backbone.")
    for name in map(source_of, names) if config.backend == "hooks" else ():
        if (hook := anatomy.within_block(name)) not in _HOOKS and not is_scoring(name):
            raise InputError(_unknown(hook, anatomy.is_causal(skeleton(found))))
    return names


def _unknown(hook: str, decoder: bool) -> str:
    known = [*_HOOKS, *KINDS]
    close = get_close_matches(hook, known, 1, 0.8)
    advice = f"Did you mean {close[0]}?" if close else f"There are {', '.join(known)}."
    more = " Any other name of TransformerLens needs `backend: transformer_lens`." * decoder
    return f"features.hooks: {hook} is neither a hook nor a feature kind. {advice}{more}"


def check_features(config: FeatureConfig) -> int:
    """Raise what extraction would raise, or give the values per token.

    A hook that only TransformerLens knows counts as wide as the residual stream.
    """
    found = peek(config.backbone, config.revision)
    names, lens = checked_names(config, found), config.backend == "transformer_lens"
    sources = list(map(source_of, names))
    if lens:
        meta = torch.device("meta")
        LensBackend(found.folder, torch.float32, meta, load_weights=False).check(sources)
    else:
        causal = not deberta.suits(found.settings) and anatomy.is_causal(skeleton(found))
        if any(map(is_scoring, sources)) and not causal:
            raise InputError("Likelihood and gradient features need a causal backbone.")

    def width(name: str) -> int:
        plain = 1 if name.endswith("hook_scale") else found.hidden
        return kind.columns(found.config) if (kind := kind_of(name)) else plain

    return sum(map(width, [*names, *text_kinds(config)]))
