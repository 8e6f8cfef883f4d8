"""Two more hooks, for a causal model: how likely it finds the answer, and that figure's gradient.

Logits are computed at the answer's positions alone.
"""

import torch
from torch import nn

from halluspan.backbone.anatomy import FINAL_SCALE, block_of
from halluspan.backbone.hooks import Batch, HookBackend, Listener
from halluspan.errors import InputError

LIKELIHOOD = "ln_final.hook_likelihood"
"""Each answer token's log-probability, and the entropy before it."""
GRADIENT = "hook_resid_grad"
"""A block's residual, stacked with the gradient there of the answer's log-probability."""


def is_scoring(name: str) -> bool:
    return name.endswith((LIKELIHOOD, GRADIENT))


class ScoringBackend(HookBackend):
    def __init__(self, model: nn.Module, unembed: nn.Module, names: list[str]) -> None:
        plain = [_residual(name) for name in names if name != LIKELIHOOD]
        super().__init__(model, [*plain, FINAL_SCALE])
        if not self.causal:
            raise InputError("Likelihood and gradient features need a causal backbone.")
        self.unembed = unembed

    def read(self, batch: Batch, names: list[str], listen: Listener) -> None:
        wanted = [name for name in names if name.endswith(GRADIENT)]
        residuals: dict[str, torch.Tensor] = {}
        lowest = min(map(_residual, wanted), key=lambda name: block_of(name) or 0, default=None)

        def keep(name: str, activation: torch.Tensor) -> None:
            if name == lowest:
                activation.requires_grad_()
            if name.replace("hook_resid_post", GRADIENT) in wanted:
                residuals[name] = activation
            if name in names:
                listen(name, activation.detach())

        plain = dict.fromkeys(_residual(name) for name in names if name != LIKELIHOOD)
        with torch.set_grad_enabled(bool(wanted)):
            final = super().read(batch, list(plain), keep).last_hidden_state
            logits = self.unembed(final.flatten(0, 1)[batch.answer - 1]).float()
            if cap := getattr(self.model.config, "final_logit_softcapping", None):
                logits = cap * (logits / cap).tanh()
            every = logits.log_softmax(1)
            own = every.gather(1, batch.ids.flatten()[batch.answer, None])
            total = own.sum()
        if LIKELIHOOD in names:
            rows = own.new_zeros(batch.ids.numel(), 2)
            entropy = -(every.exp() * every).sum(1, keepdim=True)
            rows[batch.answer] = torch.cat([own, entropy], 1).detach()
            listen(LIKELIHOOD, rows.view(*batch.ids.shape, 2))
        if wanted:
            inputs = [residuals[_residual(name)] for name in wanted]
            gradients = torch.autograd.grad(total, inputs)
            for name, residual, gradient in zip(wanted, inputs, gradients, strict=True):
                listen(name, torch.stack([residual.detach(), gradient], dim=2))


def _residual(name: str) -> str:
    return name.replace(GRADIENT, "hook_resid_post")
