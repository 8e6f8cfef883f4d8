"""Llama-3.2's shapes with random weights: the `paper` profile's load, with nothing to download."""

import gc
import random
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from halluspan.bench import extraction
from halluspan.bench.timing import medians, peak_megabytes
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.probe.heads import Head
from halluspan.probe.loop import TrainingSet, train
from halluspan.probe.recipes import PAPER

_LLAMA = {"vocab_size": 128256, "intermediate_size": 8192, "num_key_value_heads": 8}
SHAPES = {
    "llama-1b": _LLAMA | {"num_hidden_layers": 16, "hidden_size": 2048, "num_attention_heads": 32},
    "llama-3b": _LLAMA | {"num_hidden_layers": 28, "hidden_size": 3072, "num_attention_heads": 24},
}
LONG = 8192


def random_llama(shape: dict[str, Any], folder: Path) -> str:
    """Save a random Llama, with a byte-level tokenizer trained on the bundled sample."""
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    texts = [text for r in load_sample() for text in (r.question, r.answer, r.context)]
    tokenizer = ByteLevelBPETokenizer()
    size = shape["vocab_size"]
    tokenizer.train_from_iterator(texts, size, show_progress=False, special_tokens=["<|im_end|>"])
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>"
    )
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        **shape, tie_word_embeddings=True, max_position_embeddings=2 * LONG
    )
    transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(
        folder
    )
    return str(folder)


def measure(
    shape: dict[str, Any], records: Sequence[Record], repeats: int, long: int = LONG
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        backbone = random_llama(shape, Path(folder))
        report = extraction.measure(backbone, records, repeats)
        gc.collect()  # the baseline's model must not count below
        return report | _alone(
            FeatureConfig(backbone=backbone, window=extraction.WINDOW), records, long
        )


def _alone(config: FeatureConfig, records: Sequence[Record], long: int) -> dict[str, Any]:
    """Parity with the CPU, memory at `long` tokens, and one epoch of the head at full width."""
    extractor, on_cpu = Extractor(config), Extractor(config.changed(precision="fp32"), "cpu")
    examples = [extractor.prepare(record) for record in records]
    with torch.no_grad():
        stored = dict(zip(examples, extractor.activations(examples, to_host=True), strict=True))
        parity = extraction.difference(stored[examples[0]], on_cpu.activations(examples[:1])[0])
        window = extraction.lengthened(examples[0].windows[0], long)
        above = peak_megabytes(partial(extractor.reader, [window], True), extractor.device)
    weights = sum(w.nbytes for w in extractor.reader.backend.model.parameters()) / 1e6
    head = Head(PAPER.head, extractor.width, 0).to(extractor.device)
    data = TrainingSet([{"given": example} for example in examples], [])

    def epoch() -> object:
        settings = PAPER.training.changed(epochs=1)
        return list(
            train(head, data, lambda some: [stored[e] for e in some], settings, random.Random(0))
        )

    return {
        "difference_from_cpu": parity,
        f"gb_with_weights_at_{long}_tokens": (weights + above) / 1e3,
        "head_training_tokens_per_second": sum(map(len, examples)) / medians({"": epoch}, 3)[""],
    }
