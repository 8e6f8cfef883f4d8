"""The features that the paper names as future work: attention, likelihood and gradients."""

import torch

from halluspan.features.matching import Seen


def attention_shares(seen: Seen) -> torch.Tensor:
    """Per head, the share of an answer token's attention on evidence, question and answer."""
    window = seen.window
    weights = seen.values[slice(*window.answer)].float()
    parts = (window.evidence, window.question, window.answer)
    return torch.cat([weights[..., start:end].sum(2) for start, end in parts], dim=1)


def likelihood(seen: Seen) -> torch.Tensor:
    """The token's log-probability, and the entropy before it."""
    return seen.values[slice(*seen.window.answer)]


def gradient_sizes(seen: Seen) -> torch.Tensor:
    """The gradient's log norm and its cosine with the residual, at the token and the one before.

    The one before predicts the token; the token itself bears only on those that follow it.
    """
    start, end = seen.window.answer
    residual, gradient = seen.values[start - 1 : end].float().unbind(1)
    size = (gradient.norm(dim=1) + 1e-8).log()
    rows = torch.stack([size, torch.cosine_similarity(residual, gradient, dim=1)], dim=1)
    return torch.cat([rows[:-1], rows[1:]], dim=1)
