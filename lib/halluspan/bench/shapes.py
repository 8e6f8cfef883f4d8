"""Models with random weights, which need no download: Llama-3.2's shapes, and tiny ones."""

from pathlib import Path
from typing import Any

import torch

from halluspan.backbone.device import pick_device
from halluspan.datasets.sample import load_sample

_LLAMA = {"vocab_size": 128256, "intermediate_size": 8192, "num_key_value_heads": 8}
SHAPES = {
    "llama-1b": _LLAMA | {"num_hidden_layers": 16, "hidden_size": 2048, "num_attention_heads": 32},
    "llama-3b": _LLAMA | {"num_hidden_layers": 28, "hidden_size": 3072, "num_attention_heads": 24},
}
LONG = 8192

_SIZES = {"vocab_size": 1500, "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
TINY = _SIZES | {"intermediate_size": 64}
_DECODER = TINY | {"num_key_value_heads": 1, "head_dim": 16}
_DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 32,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "initializer_range": 0.2,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "bert": TINY,
    "deberta-v2": TINY | _DEBERTA_V3,
    "distilbert": _SIZES | {"hidden_dim": 64},
    "eurobert": _DECODER | {"mask_token_id": 0},
    "gemma": _DECODER,
    "gemma2": _DECODER,
    "gemma3_text": _DECODER,
    "gpt2": _SIZES,
    "llama": TINY,
    "modernbert": TINY | {"cls_token_id": 0, "sep_token_id": 0},
    "qwen2": _DECODER,
    "qwen3": _DECODER,
    "xlm-roberta": TINY | {"max_position_embeddings": 514},
}
"""A tiny config for each model type that is supported."""


def random_model(model_type: str, shape: dict[str, Any], folder: str | Path) -> str:
    """Save a random model, with a byte-level tokenizer trained on the bundled sample."""
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    transformers.logging.disable_progress_bar()
    texts = [text for r in load_sample() for text in (r.question, r.answer, r.context)]
    tokenizer = ByteLevelBPETokenizer()
    size = shape["vocab_size"]
    tokenizer.train_from_iterator(texts, size, show_progress=False, special_tokens=["<|im_end|>"])
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>"
    )
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    special = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), 0)
    config = transformers.AutoConfig.for_model(model_type, **special | shape)
    auto = transformers.AutoModelForCausalLM if model_type == "llama" else transformers.AutoModel
    with pick_device():  # three billion numbers take a CPU a minute to draw
        auto.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    return str(folder)


def random_llama(shape: dict[str, Any], folder: Path) -> str:
    usual = {"tie_word_embeddings": True, "max_position_embeddings": 2 * LONG}
    return random_model("llama", shape | usual, folder)
