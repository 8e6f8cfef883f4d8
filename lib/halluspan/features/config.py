"""What determines a token's features."""

from typing import Literal

from pydantic import Field

from halluspan.settings import Precision, Settings

PAPER_HOOKS = (
    "hook_attn_out",
    "hook_resid_post",
    "ln1.hook_scale",
    "ln2.hook_scale",
    "ln_final.hook_scale",
)


class FeatureConfig(Settings):
    backbone: str = "FacebookAI/xlm-roberta-base"
    """A model's name on the Hugging Face hub, or a folder."""
    revision: str | None = None
    """The backbone's commit; by default the cached or newest one."""
    backend: Literal["hooks", "transformer_lens"] = "hooks"
    """Plain PyTorch hooks, or TransformerLens (decoders only, fp32 or bf16, any hook name)."""
    precision: Precision = "auto"
    """The backbone's arithmetic; `auto` takes the fastest on this machine."""
    prompt: Literal["paper", "plain", "entailment"] = "paper"
    """The paper's four sections; just evidence, question and answer; or a few sentences at a
    time, each with its own evidence, as in parts.py."""
    window: int = Field(default=512, ge=64)
    """Tokens per forward pass. A longer answer takes several overlapping windows."""
    answer_share: float = Field(default=0.67, ge=0.1, le=0.9)
    """The share of a window's room that the answer may take when evidence competes for it."""
    short_context: int = Field(default=0, ge=0)
    """Under `entailment`, a context of up to this many tokens is read whole if it fits. An error
    message or a correction may share no word with the claim."""
    selection: Literal["relevance", "position"] = "relevance"
    """Which evidence fills the room that is left, unless the prompt is `entailment`."""
    hooks: tuple[str, ...] = Field(default=PAPER_HOOKS, min_length=1)
    """TransformerLens names, within a block or whole, and names of kinds.py."""
    layers: tuple[int, ...] | None = Field(default=None, min_length=1)
    """The blocks to read, from 0; by default all."""
    overlap: bool = False
    """Short for `overlap` among the hooks."""
