"""Every supported family, as a tiny random model, under the paper's five hooks."""

from functools import partial

import pytest
import tiny
import torch

from halluspan.backbone import anatomy
from halluspan.backbone.deberta import Deberta
from halluspan.backbone.loading import load_model
from halluspan.bench.shapes import FAMILIES
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.probe import adapters
from halluspan.probe.config import AdapterConfig

CAUSAL = {"gemma", "gemma2", "gemma3_text", "gpt2", "llama", "qwen2", "qwen3"}
CONTEXT = "The bridge opened in 1937. " * 9
RECORDS = [Record("It opened in 1942.", "When?", CONTEXT), Record("In 1942.", "When?", CONTEXT)]


@pytest.fixture(scope="module", params=FAMILIES)
def config(request, encoder, tmp_path_factory):
    folder = tiny.family(request.param, encoder, tmp_path_factory.mktemp(request.param))
    return FeatureConfig(backbone=folder, precision="fp32")


@torch.no_grad()
def named(extractor, record):
    [rows] = extractor.activations([extractor.prepare(record)])
    return dict(zip(extractor.widths, rows.split(list(extractor.widths.values()), 1), strict=True))


def test_the_hooks_read_what_they_name(config):
    extractor = Extractor(config)
    found, [window] = named(extractor, RECORDS[0]), extractor.prepare(RECORDS[0]).windows
    model = load_model(extractor.checkpoint.folder)
    states = model(torch.tensor([window.ids]), output_hidden_states=True).hidden_states
    before, after = (states[i][0, slice(*window.answer)] for i in (1, 2))
    assert extractor.width == 2 * 3 * 32 + 2 * 3 + 1
    torch.testing.assert_close(found["blocks.1.hook_resid_post"], after, atol=1e-4, rtol=1e-4)
    # The norm after attention sees the residual with attention's output added.
    middle = before + found["blocks.1.hook_attn_out"]
    family = model.config.model_type
    after_sublayer = family in ("bert", "deberta-v2", "distilbert", "xlm-roberta")
    centred = after_sublayer or family in ("gpt2", "modernbert")
    scale = (middle - centred * middle.mean(1, keepdim=True)).square().mean(1).sqrt()
    norm = "ln1" if after_sublayer else "ln2"
    torch.testing.assert_close(found[f"blocks.1.{norm}.hook_scale"][:, 0], scale, atol=1e-3, rtol=0)


def test_padding_changes_nothing_and_causality_comes_from_the_model(config):
    extractor = Extractor(config)
    examples = list(map(extractor.prepare, RECORDS))
    long, short = (len(example.windows[0].ids) for example in examples)
    assert 0.9 * long <= short < long  # so they share a batch
    together, alone = extractor.activations(examples)[1], extractor.activations(examples[1:])[0]
    torch.testing.assert_close(together, alone, atol=2e-5, rtol=1e-4)
    assert extractor.reader.backend.causal == (extractor.checkpoint.config.model_type in CAUSAL)


def test_attention_shares_are_those_of_the_models_own_weights(config):
    extractor = Extractor(config.changed(hooks=["attention"], layers=[1]))
    [window] = extractor.prepare(RECORDS[0]).windows
    model = load_model(extractor.checkpoint.folder, patterns=True)
    weights = model(torch.tensor([window.ids]), output_attentions=True).attentions[1][0]
    expected = weights[:, slice(*window.answer), slice(*window.evidence)].sum(2).T
    shares = named(extractor, RECORDS[0])["blocks.1.attention"]
    assert shares.shape[1] == extractor.derived_width == 6
    torch.testing.assert_close(shares[:, :2], expected)


def test_adapters_reach_every_family(config):
    attach = partial(adapters.attach, AdapterConfig(layers=(1,)), None)
    extractor = Extractor(config, adapt=attach)
    extractor.activations([extractor.prepare(RECORDS[0])])[0].square().sum().backward()
    ups = [w for n, w in extractor.reader.backend.model.named_parameters() if n.endswith(".up")]
    assert len(ups) >= 4 and all(weight.grad is not None for weight in ups)


@pytest.mark.parametrize("length", [1, 2, 17, 300])
def test_the_fast_deberta_equals_that_of_transformers(deberta, length):
    found = Extractor(FeatureConfig(backbone=deberta)).checkpoint
    fast, plain = Deberta(found.folder, found.settings, 300).float(), load_model(found.folder)
    one, other = torch.randint(100, (1, length)), torch.randint(100, (1, 40))
    expected = torch.cat([plain(ids).last_hidden_state for ids in (one, other)], 1)
    torch.testing.assert_close(
        fast(torch.cat([one, other], 1), [length, 40]), expected, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("length", [3, 16, 81, 300])
def test_padding_in_bf16_changes_neither_attention_nor_its_gradients(deberta, length):
    found = Extractor(FeatureConfig(backbone=deberta)).checkpoint
    block = Deberta(found.folder, found.settings, 300).float().encoder.layer[0]
    torch.manual_seed(0)
    inputs = torch.randn(3, block.heads, length, block.position_keys.shape[1], requires_grad=True)

    def attended(dtype):
        mixed = block._attend(*inputs.to(dtype)).float()
        return mixed, *torch.autograd.grad(mixed.square().sum(), inputs)

    for padded, plain in zip(attended(torch.bfloat16), attended(torch.float32), strict=True):
        assert (padded - plain).norm() < 0.02 * plain.norm()


def test_another_variant_of_deberta_goes_through_transformers(encoder, tmp_path):
    folder = tiny.family("deberta-v2", encoder, tmp_path, share_att_key=False)
    extractor = Extractor(FeatureConfig(backbone=folder, precision="fp32"))
    assert extractor.width == 199 and not extractor.reader.backend.packs


def test_an_unsupported_family_says_so_until_it_has_an_entry(encoder, tmp_path, monkeypatch):
    sizes = FAMILIES["bert"]
    config = FeatureConfig(backbone=tiny.family("gpt_neox", encoder, tmp_path, **sizes))
    with pytest.raises(InputError, match=r"GPTNeoXModel is not a supported backbone.*ANATOMIES"):
        named(Extractor(config), RECORDS[0])
    entry = anatomy.Anatomy(
        "layers", "attention", "input_layernorm", "post_attention_layernorm", "final_layer_norm"
    )
    monkeypatch.setattr(anatomy, "ANATOMIES", [*anatomy.ANATOMIES, entry])
    assert Extractor(config).width == 199


def test_an_encoder_decoder_is_refused(encoder, tmp_path):
    folder = tiny.family("t5", encoder, tmp_path, d_model=8, d_ff=8, d_kv=4, num_layers=1)
    with pytest.raises(InputError, match="not a supported backbone: it is not one stack"):
        Extractor(FeatureConfig(backbone=folder))
