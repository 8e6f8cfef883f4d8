import pytest
import torch

from halluspan.backbone.device import works
from halluspan.backbone.hooks import Batch, HookBackend
from halluspan.backbone.int8 import Int8Linear
from halluspan.backbone.loading import load_model
from halluspan.bench.shapes import SHAPES
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.errors import HalluspanError, InputError
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import hook_names
from halluspan.features.validity import check_features

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
RECORDS = load_sample()[::14]


@torch.no_grad()
def features(extractor, records):
    return extractor.activations([extractor.prepare(record) for record in records])


def test_the_back_ends_agree_on_real_smollm2():
    config = FeatureConfig(backbone=SMOLLM2, precision="fp32")
    records = [
        Record("Paris, 北京 and 😀.", "Which cities?", "Paris is in France."),
        Record("Yes, it is."),
    ]
    hooks = torch.cat(features(Extractor(config), records))
    extra = (*config.hooks, "blocks.3.mlp.hook_post")
    lens = torch.cat(
        features(Extractor(config.changed(backend="transformer_lens", hooks=extra)), records)
    )
    assert (hooks.shape[1], lens.shape[1]) == (34_621, 34_621 + 1536)
    torch.testing.assert_close(hooks, lens[:, :34_621], rtol=1e-3, atol=5e-3)


@pytest.mark.parametrize(("shape", "width"), [("llama-1b", 65_569), ("llama-3b", 172_089)])
def test_llamas_shapes_give_the_papers_widths(shape, width):
    import transformers

    with torch.device("meta"):
        model = transformers.LlamaModel(transformers.LlamaConfig(**SHAPES[shape]))
    names, widths = hook_names(FeatureConfig(), model.config.num_hidden_layers), []
    ids = torch.zeros(1, 1, dtype=torch.long, device="meta")
    with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
        batch = Batch(ids, [1], ids)
        HookBackend(model, names).read(batch, names, lambda _, x: widths.append(x.shape[-1]))
    assert sum(widths) == width


@pytest.mark.parametrize("backbone", ["encoder", "decoder", "deberta"])
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.1), ("int8", 1e-5)]
)
def test_batched_and_single_results_agree(backbone, precision, tolerance, request):
    config = FeatureConfig(
        backbone=request.getfixturevalue(backbone), precision=precision, window=200
    )
    if precision == "int8" and not works(Int8Linear):
        pytest.skip("this build of torch has no int8 operators")
    extractor = Extractor(config.changed(hooks=(*config.hooks, "hook_match")))
    for record, batched in zip(RECORDS, features(extractor, RECORDS), strict=True):
        torch.testing.assert_close(
            batched, features(extractor, [record])[0], atol=tolerance, rtol=0
        )
    assert extractor.width == 2 * 3 * 32 + 2 * 3 + 1 + 3 * 8


def test_an_encoders_hooks_read_what_they_name(encoder):
    extractor = Extractor(FeatureConfig(backbone=encoder, precision="fp32", layers=(1,)))
    example = extractor.prepare(RECORDS[4])
    [window], model = example.windows, load_model(extractor.checkpoint.folder)
    states = model(torch.tensor([window.ids]), output_hidden_states=True).hidden_states
    before, after = (states[i][0, slice(*window.answer)] for i in (1, 2))
    attention, residual, scale, *_ = extractor.activations([example])[0].split([32, 32, 1, 2], 1)
    torch.testing.assert_close(residual, after)
    torch.testing.assert_close(scale[:, 0], (before + attention).std(1, correction=0))
    assert len(extractor.reader.backend.model.encoder.layer) == 2  # the third is never run


@pytest.mark.skipif(not works(Int8Linear), reason="this build of torch has no int8 operators")
def test_int8_is_close_to_fp32_both_ways_despite_an_outlier_channel():
    torch.manual_seed(0)
    plain, x, pull = torch.nn.Linear(256, 128), torch.randn(2, 9, 256), torch.randn(2, 9, 128)
    x[..., 7] *= 50
    found = []
    for layer in (plain, Int8Linear(plain)):
        y = layer(leaf := x.clone().requires_grad_())
        found.append((y, *torch.autograd.grad(y, leaf, pull)))
    assert all(
        (fast - exact).norm() / exact.norm() < 0.025 for exact, fast in zip(*found, strict=True)
    )


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated")]
)
def test_batches_shrink_after_running_out_of_memory(decoder, monkeypatch, error):
    extractor = Extractor(FeatureConfig(backbone=decoder, precision="fp32"))
    records = RECORDS[4:5] * 5
    expected, run, limit = features(extractor, records), extractor.reader.backend.read, [1]

    def cramped(batch, *rest):
        if len(batch.lengths) > limit[0]:
            raise error
        run(batch, *rest)

    monkeypatch.setattr(extractor.reader.backend, "read", cramped)
    torch.testing.assert_close(features(extractor, records), expected)
    assert extractor.reader.batch_tokens < 1024
    limit[0] = 0
    with pytest.raises(HalluspanError, match="does not fit"):
        features(extractor, records)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"layers": [3]}, "blocks 0 to 2 only"),
        ({"window": 600}, "at most 512"),
        ({"hooks": ["mlp.hook_post"]}, r"There are hook_resid_post, .*gradient\.$"),
        ({"hooks": ["hook_resid_pots"]}, r"Did you mean hook_resid_post\?$"),
        ({"backend": "transformer_lens"}, "TransformerLens cannot load"),
        ({"hooks": ["likelihood"]}, "need a causal backbone"),
        ({"hooks": ["overlap"]}, "at least one that reads the backbone"),
    ],
)
def test_impossible_settings_say_why(encoder, changes, message):
    with pytest.raises(InputError, match=message):
        features(Extractor(FeatureConfig(backbone=encoder, **changes)), RECORDS[:1])
    with pytest.raises(InputError, match=message):
        check_features(FeatureConfig(backbone=encoder, **changes))


def test_the_advice_to_use_transformer_lens_works(decoder):
    config = FeatureConfig(backbone=decoder, hooks=["mlp.hook_post"])
    with pytest.raises(InputError, match="needs `backend: transformer_lens`"):
        check_features(config)
    assert check_features(config.changed(backend="transformer_lens"))
    with pytest.raises(InputError, match=r"has no hook blocks\.0\.nothing"):
        check_features(config.changed(backend="transformer_lens", hooks=["nothing"]))


@pytest.mark.parametrize("backbone", ["encoder", "decoder", "deberta"])
def test_the_width_is_known_without_the_weights(backbone, request):
    config = FeatureConfig(backbone=request.getfixturevalue(backbone), overlap=True)
    extractor = Extractor(config := config.changed(hooks=(*config.hooks, "hook_match")))
    assert check_features(config) == extractor.width + sum(extractor.text_widths.values())


def test_groups_shrink_to_a_cards_free_memory(decoder, monkeypatch):
    extractor = Extractor(FeatureConfig(backbone=decoder, precision="bf16"))
    examples = [extractor.prepare(Record("It opened in 1942."))] * 12
    each = len(examples[0]) * extractor.width * 2
    assert list(map(len, extractor.groups(examples))) == [12]
    monkeypatch.setattr("halluspan.features.extractor.free_memory", lambda _: 8 * 3 * each)
    assert list(map(len, extractor.groups(examples))) == [3] * 4
