"""The parts of a run's feature vector and their widths, without loading a model."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from halluspan.features.config import PAPER_HOOKS

PAPER_FEATURES = {"hooks": list(PAPER_HOOKS), "layers": None}
PAPER_PARTS = {"hook_attn_out": "attention", "hook_resid_post": "residual", "hook_scale": "scales"}


def composition(model: Mapping[str, Any], features: Mapping[str, Any]) -> Counter[str]:
    """Values per token of each kind of feature. All the norms' scales are one kind."""
    kinds: Counter[str] = Counter()
    for name, width in (model.get("widths") or _derived(model, features)).items():
        kinds["hook_scale" if name.endswith("hook_scale") else name] += width
    if "features" in model:
        kinds["other"] = model["features"] - kinds.total()
    return +kinds


def _derived(model: Mapping[str, Any], features: Mapping[str, Any]) -> Counter[str]:
    """A manifest of format 1 has no widths, but those of the paper's hooks follow from it."""
    read = {
        hook if hook.startswith(("blocks.", "ln_final.")) else f"blocks.{block}.{hook}"
        for hook in features["hooks"]
        for block in features["layers"] or range(model["blocks"])
    }
    widths: Counter[str] = Counter()
    for name in (re.sub(r"^blocks\.\d+\.", "", hook) for hook in read):
        if name in PAPER_HOOKS:
            widths[name] += 1 if name.endswith("hook_scale") else model["hidden"]
    return widths
