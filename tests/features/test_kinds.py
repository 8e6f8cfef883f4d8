"""The registry of feature kinds, and the kinds whose values can be worked out another way."""

import numpy as np
import pytest
import torch

from halluspan.backbone.loading import load_model
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.detector import Detector
from halluspan.errors import HalluspanError, InputError
from halluspan.experiment.steps import Fitting
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.kinds import KINDS, Kind
from halluspan.features.literals import LITERAL_FEATURES
from halluspan.features.tokens import to_characters
from halluspan.probe.decoding import Decoder
from halluspan.probe.recipes import PAPER
from halluspan.probe.trainer import Trainer

RECORD = Record("It opened in 1942.", "When did it open?", "The bridge opened in 1937.")


def test_a_new_kind_is_one_entry(encoder, monkeypatch):
    def size(seen):
        return seen.values[slice(*seen.window.answer)].norm(dim=1, keepdim=True)

    def leak(example):
        labels = example.record.labels
        return [[bool(labels and labels.mask(10**4)[start])] for start, _ in example.offsets]

    monkeypatch.setitem(KINDS, "size", Kind(1, size, reads="hook_resid_post"))
    monkeypatch.setitem(KINDS, "leak", Kind(1, leak))
    features = {"backbone": encoder, "hooks": ["size", "leak", "hook_resid_post"], "layers": [1]}
    config = PAPER.changed(features=features, training={"epochs": 6, "learning_rate": 0.02})
    fitting = Fitting(config, load_sample("train"))
    assert np.mean(fitting.validation()["value"]["validation"]["iou"]) > 0.9
    extractor = Detector(fitting.probe()[0]).extractor
    [rows] = extractor.activations([extractor.prepare(RECORD)])
    assert (extractor.width, extractor.derived_width) == (33, 2)
    torch.testing.assert_close(rows[:, 32], rows[:, :32].norm(dim=1), atol=0.05, rtol=0)


def test_a_kind_of_the_wrong_width_is_named(encoder, monkeypatch):
    monkeypatch.setitem(KINDS, "ones", Kind(2, lambda example: np.ones((len(example), 3))))
    with pytest.raises(InputError, match="ones gives 3 values a token, not its 2"):
        Extractor(FeatureConfig(backbone=encoder, hooks=["hook_resid_post", "ones"])).prepare(
            RECORD
        )


@pytest.mark.parametrize("form", [torch.clone, lambda x: x.float().numpy(), torch.Tensor.tolist])
def test_one_value_a_token_may_come_flat_and_as_any_array(encoder, monkeypatch, form):
    own = Kind(1, lambda seen: form(seen.values[slice(*seen.window.answer), 3]), "hook_resid_post")
    monkeypatch.setitem(KINDS, "own", own)
    monkeypatch.setitem(KINDS, "place", Kind(1, lambda example: form(torch.arange(len(example)))))
    hooks = ["hook_resid_post", "own", "place"]
    extractor = Extractor(FeatureConfig(backbone=encoder, hooks=hooks, layers=[0]))
    [rows] = extractor.activations([example := extractor.prepare(RECORD)])
    assert torch.equal(rows[:, 32], rows[:, 3])
    assert example.text_features.tolist() == [[place] for place in range(len(example))]


@pytest.mark.parametrize(
    "kind",
    [
        Kind(1, lambda seen: seen.values[:, :1], "hook_resid_post"),
        Kind(1, lambda seen: seen.values.mean(), "hook_resid_post"),
        Kind(1, lambda example: np.ones((len(example.record.answer), 1))),
    ],
    ids=["every token of the window", "one number", "every character"],
)
def test_a_kind_with_the_wrong_rows_is_named(encoder, monkeypatch, kind):
    monkeypatch.setitem(KINDS, "mine", kind)
    extractor = Extractor(FeatureConfig(backbone=encoder, hooks=["hook_resid_post", "mine"]))
    with pytest.raises(InputError, match=r"mine gives the shape .* a row for each answer token"):
        extractor.activations([extractor.prepare(RECORD)])


def test_a_feature_that_is_no_number_stops_training_and_detection(encoder, monkeypatch):
    def ratio(example):
        return [1 if example.record.context else np.nan] * len(example)

    monkeypatch.setitem(KINDS, "ratio", Kind(1, ratio))
    config = PAPER.changed(features={"backbone": encoder, "hooks": ["hook_resid_post", "ratio"]})
    records = load_sample("train")[:12]
    detector = Detector(Fitting(config, records).probe()[0])
    with pytest.raises(HalluspanError, match="a feature is NaN"):
        detector.detect(RECORD.question, RECORD.answer)
    with pytest.raises(HalluspanError, match="a feature is NaN"):
        Trainer(config.changed(evidence="none"), records).fit(Decoder())


def test_likelihood_and_gradients_are_the_models_own(decoder):
    hooks = ["hook_resid_post", "likelihood", "gradient"]
    extractor = Extractor(
        FeatureConfig(backbone=decoder, precision="fp32", hooks=hooks, layers=[0, 1])
    )
    examples = [
        extractor.prepare(r)
        for r in (RECORD, Record("It was 1942.", RECORD.question, RECORD.context))
    ]
    with torch.no_grad():
        rows = extractor.activations(examples)[0]
    [window] = examples[0].windows
    ids, (start, end) = torch.tensor([window.ids]), window.answer
    model = load_model(extractor.checkpoint.folder, logits=True).requires_grad_()
    out = model(ids, output_hidden_states=True)
    before = torch.distributions.Categorical(logits=out.logits[0, start - 1 : end - 1])
    own = before.log_prob(ids[0, start:end])
    [gradient] = torch.autograd.grad(own.sum(), out.hidden_states[2])
    assert rows.shape[1] == 2 * 32 + 2 + 2 * 4 and not rows.requires_grad
    torch.testing.assert_close(rows[:, 64:66], torch.stack([own, before.entropy()], 1))
    sizes = gradient[0, start - 1 : end - 1].norm(dim=1).log()
    torch.testing.assert_close(rows[:, 70], sizes, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("answer", "context", "feature", "marked"),
    [
        ("It is 4 or -7 or 9.", "Lows: −4, -7, 3-9.", "other_sign", "4"),
        ("低温为4度", "低温为-4度", "other_sign", "4"),
        ("1,200.50 or 0.5 or 12", "۱۲۰۰٫۵ and 5", "same_value", "1,200.50"),
        ("2.5 million, 35, 8", "2,500,000 and 3.5 and 8", "same_digits", "2.535"),
        ("At www.a.org/x or http://a.org/y.", "(https://a.org/x).", "same_address", "www.a.org/x"),
    ],
)
def test_literals(deberta, answer, context, feature, marked):
    config = FeatureConfig(
        backbone=deberta, prompt="entailment", hooks=["hook_attn_out", "literals"]
    )
    example = Extractor(config).prepare(Record(answer, "", context))
    values = example.text_features[:, LITERAL_FEATURES.index(feature)]
    spread = to_characters(values, example.offsets, len(answer))
    assert "".join(c for c, value in zip(answer, spread, strict=True) if value > 0.5) == marked
