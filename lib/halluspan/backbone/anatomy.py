"""Where each family of models keeps the modules that the paper's five hooks read."""

from dataclasses import dataclass

from torch import nn

from halluspan.errors import InputError

FINAL_SCALE = "ln_final.hook_scale"
BLOCK_HOOKS = (
    "hook_resid_post", "hook_attn_out", "attn.hook_pattern", "ln1.hook_scale", "ln2.hook_scale",
)  # fmt: skip


@dataclass(frozen=True)
class Anatomy:
    blocks: str
    """The list of blocks. The next three paths are within a block."""
    attention: str
    """The module whose output attention adds to the residual stream."""
    ln1: str
    ln2: str
    ln_final: str
    """An encoder that normalises after each sublayer has none: its embeddings' norm stands in."""
    causal: bool | None = None
    """By default the model says."""
    weights: str | None = None
    """The module that also returns the attention weights, if it is not `attention`."""

    def path(self, hook: str) -> str:
        """The module that a hook, by its TransformerLens name, is read from."""
        if hook == FINAL_SCALE:
            return self.ln_final
        modules = ("", self.attention, self.weights or self.attention, self.ln1, self.ln2)
        module = modules[BLOCK_HOOKS.index(within_block(hook))]
        return f"{self.blocks}.{block_of(hook)}.{module}".rstrip(".")


ANATOMIES = [
    # Gemma 2 and 3 also normalise what each sublayer adds.
    Anatomy(
        "layers", "post_attention_layernorm", "input_layernorm", "pre_feedforward_layernorm",
        "norm", weights="self_attn",
    ),
    # Llama, SmolLM2, Mistral, Qwen, Gemma 1, EuroBERT
    Anatomy("layers", "self_attn", "input_layernorm", "post_attention_layernorm", "norm"),
    # BERT, XLM-R, DeBERTa
    Anatomy(
        "encoder.layer", "attention.output.dense", "attention.output.LayerNorm",
        "output.LayerNorm", "embeddings.LayerNorm", weights="attention.self",
    ),
    # DistilBERT
    Anatomy(
        "transformer.layer", "attention", "sa_layer_norm", "output_layer_norm",
        "embeddings.LayerNorm",
    ),
    # ModernBERT
    Anatomy("layers", "attn", "attn_norm", "mlp_norm", "final_norm"),
    # GPT-2
    Anatomy("h", "attn", "ln_1", "ln_2", "ln_f"),
]  # fmt: skip
"""The first entry whose modules a model has is its own."""


def anatomy_of(model: nn.Module) -> Anatomy:
    modules = dict(model.named_modules())
    hooks = ("blocks.0.hook_attn_out", "blocks.0.ln1.hook_scale", "blocks.0.ln2.hook_scale")
    for anatomy in ANATOMIES:
        if all(anatomy.path(hook) in modules for hook in (*hooks, FINAL_SCALE)):
            return anatomy
    raise InputError(
        f"{type(model).__name__} is not a supported backbone. Say where its modules are, with "
        "one more entry in halluspan.backbone.anatomy.ANATOMIES."
    )


def is_causal(model: nn.Module) -> bool:
    """Whether a token sees only those before it. Module names do not tell: attention does."""
    if (stated := anatomy_of(model).causal) is not None:
        return stated
    flags = [module.is_causal for module in model.modules() if hasattr(module, "is_causal")]
    return bool(flags) and all(flags) and getattr(model.config, "is_causal", True)


def within_block(name: str) -> str:
    """`blocks.5.hook_match` is `hook_match`."""
    return name if block_of(name) is None else name.split(".", 2)[-1]


def block_of(name: str) -> int | None:
    number = name.split(".")[1] if name.startswith("blocks.") else ""
    return int(number) if number.isdecimal() else None
