"""Small random backbones with real tokenizer types, so that most tests download nothing."""

import shutil

from halluspan.datasets.sample import load_sample
from halluspan.probe.recipes import BEST


def _texts():
    records = load_sample()
    return [text for r in records for text in (r.question, r.answer, r.context)] + ["</s> <|_>#:"]


def encoder(folder):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    special = ["<s>", "<pad>", "</s>", "<unk>"]
    words = sorted({f"▁{word}" for text in _texts() for word in text.split() if word.isalpha()})
    characters = sorted({"▁", *"".join(_texts())} - {" "})
    vocabulary = [(p, 0.0) for p in special] + [(p, -5.0) for p in words + characters]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    torch.manual_seed(0)
    config = transformers.XLMRobertaConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=514,
    )
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def decoder(folder):
    from halluspan.bench.shapes import TINY, random_llama

    return random_llama(TINY, folder)


def family(model_type, encoder, folder, **settings):
    """A random model of another family, with the tiny encoder's tokenizer."""
    import transformers

    from halluspan.bench.shapes import FAMILIES, random_model

    size = transformers.AutoConfig.from_pretrained(encoder).vocab_size
    settings |= {"vocab_size": size, "pad_token_id": 1}
    random_model(model_type, FAMILIES.get(model_type, {}) | settings, folder)
    shutil.copy(f"{encoder}/tokenizer.json", folder)
    return str(folder)


def grounded_changes(backbone):
    """What shrinks the `grounded` recipe to a tiny backbone and no further data."""
    changes = best_changes(backbone)
    changes["training"] |= {"mix": None, "development": 0}
    return changes


def best_changes(backbone):
    """What shrinks the `best` recipe to a tiny backbone."""
    return {
        "features": {"backbone": backbone, "revision": None, "layers": [1, 2], "precision": "fp32"},
        "head": {"hidden": 16, "members": 1},
        "training": {
            "epochs": 4,
            "folds": 2,
            "pairs": 0,
            "variants": dict.fromkeys(BEST.training.variants, 0),
        },
        "adapter": None,
    }
