"""`hook_match`: how closely each answer token resembles a token of the evidence.

A token that fills the same slot as an evidence token, yet is another token, is the mark of a
contradiction. Unlike word overlap, the resemblance also holds across languages.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch.nn.functional import normalize, pad

from halluspan.features.windows import Window

MATCH_FEATURES = (
    "best", "best_same_token", "best_other_token", "same_token_share",
    "slot", "slot_same_token", "slot_similarity", "best_in_question",
)  # fmt: skip
_SHARPNESS = 20


@dataclass(frozen=True)
class Seen:
    """One hook's activation over one window: what a feature kind is computed from."""

    window: Window
    values: torch.Tensor
    """A row per token of the window, in the backbone's precision, which may be bf16."""
    ids: torch.Tensor
    """The window's tokens, on the same device."""

    @cached_property
    def cosines(self) -> torch.Tensor:
        """Each answer token against every token of the window."""
        states = self.values.float()
        # A few dimensions are huge in every token; unscaled, they would decide every cosine.
        states = normalize((states - states.mean(0)) / (states.std(0) + 1e-3), dim=1)
        return states[slice(*self.window.answer)] @ states.T


def matches(seen: Seen) -> torch.Tensor:
    """One row of MATCH_FEATURES per answer token, from one window's residual stream."""
    window, cosines, ids = seen.window, seen.cosines, seen.ids
    answer, evidence = slice(*window.answer), slice(*window.evidence)
    to_question = pad(cosines[:, slice(*window.question)], (0, 1)).amax(1, keepdim=True)
    if evidence.start == evidence.stop:
        return pad(to_question, (len(MATCH_FEATURES) - 1, 0))
    similar = cosines[:, evidence]
    same = (ids[answer, None] == ids[None, evidence]).float()
    around = pad(similar, (1, 1, 1, 1))
    slot = (around[:-2, :-2] + around[2:, 2:]) / 2
    in_slot = (_SHARPNESS * slot).softmax(1)
    columns = [
        similar.amax(1),
        (similar * same).amax(1),
        (similar * (1 - same)).amax(1),
        ((_SHARPNESS * similar).softmax(1) * same).sum(1),
        slot.amax(1),
        (in_slot * same).sum(1),
        (in_slot * similar).sum(1),
    ]
    return torch.cat([torch.stack(columns, dim=1), to_question], dim=1)
