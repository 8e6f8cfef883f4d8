import random
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from halluspan.backbone.device import works
from halluspan.backbone.int8 import Int8Linear
from halluspan.data.records import LANGUAGES, Labels, Record
from halluspan.datasets.contrast import load_cases
from halluspan.datasets.registry import DATASETS, Dataset
from halluspan.datasets.sample import load_pairs, load_sample
from halluspan.detector import Detector
from halluspan.errors import InputError
from halluspan.experiment.steps import Fitting
from halluspan.features.extractor import Extractor
from halluspan.probe import adapters, loop, resuming
from halluspan.probe.augment import with_evidence
from halluspan.probe.calibration import HeldOut, fit_decoder
from halluspan.probe.config import AdapterConfig, DecodingConfig, HeadConfig
from halluspan.probe.decoding import AnswerScore, Decoder
from halluspan.probe.heads import KINDS, Head
from halluspan.probe.loop import token_losses
from halluspan.probe.pairs import training_pairs
from halluspan.probe.recipes import BEST, PAPER
from halluspan.probe.trainer import Trainer
from halluspan.probe.training_set import group_of

TRAIN = load_sample("train")


@pytest.fixture
def config(encoder):
    return BEST.changed(**tiny.best_changes(encoder))


def test_the_papers_head_is_two_layers_on_the_whole_vector():
    head = Head(PAPER.head, 18_457, 0)
    assert [tuple(p.shape) for p in head.parameters()] == [(128, 18_457), (128,), (1, 128), (1,)]


def test_a_sequence_head_reads_both_ways_but_no_other_answer():
    torch.manual_seed(0)
    head, rows = Head(HeadConfig(kind="sequence", members=2), 10, 2).eval(), torch.randn(12, 10)
    together = head(rows, [3, 9])
    torch.testing.assert_close(together, torch.cat([head(rows[:3], [3]), head(rows[3:], [9])]))
    rows[1] += 1
    assert (head(rows, [3, 9]) != together).all(1).tolist() == [True] * 3 + [False] * 9


def test_standardising_ignores_a_large_mean_and_a_constant():
    rows = torch.randn(400, 2) * torch.tensor([3.0, 0]) + 23_200
    head = Head(HeadConfig(), 2, 0)
    head.standardise(rows.split(7))
    assert head.scale.tolist() == pytest.approx([1 / float(rows[:, 0].std(correction=0)), 0], 1e-3)


def test_training_learns_and_follows_its_seed(config):
    trainer = Trainer(config.changed(training={"epochs": 8, "learning_rate": 0.01}), TRAIN)
    held_out = trainer.cross_validate().held_out
    gold, raw = (np.concatenate([getattr(one, n) for one in held_out]) for n in ("gold", "raw"))
    assert roc_auc_score(gold, raw) > 0.8  # a constant has 0.5
    quick = [config.changed(seed=seed, training={"epochs": 1}) for seed in (0, 0, 1)]
    same, again, other = (Trainer(c, TRAIN).fit(Decoder()).weights() for c in quick)
    assert same == again != other


@pytest.mark.parametrize("by", ["question", "language"])
def test_folds_keep_a_group_together_with_its_pairs(config, by):
    records = TRAIN + [replace(r, id=f"{r.id}b", answer=r.answer + "!") for r in TRAIN]
    trainer = Trainer(config.changed(training={"folds_by": by, "pairs": 0.5}), records)

    def groups(data):
        examples = [views["given"] for views in data.records] + [pair[0] for pair in data.pairs]
        return {e.record.lang if by == "language" else e.record.question for e in examples}

    folds = list(trainer.folds())
    assert len(folds) == (14 if by == "language" else 2)
    assert not any(groups(kept) & groups(left) for kept, left in folds)
    assert sum(len(left.records) for _, left in folds) == len(records)


def test_one_question_cannot_be_cross_validated(config):
    with pytest.raises(InputError, match="differ in their question"):
        Trainer(config, TRAIN[:1] * 3)


def test_merged_adapters_equal_attached_ones(config):
    live = Extractor(
        config.features, adapt=partial(adapters.attach, AdapterConfig(layers=(1, 2)), None)
    )
    model, examples = live.reader.backend.model, [live.prepare(TRAIN[20])]
    with torch.no_grad():
        before = live.activations(examples)[0]
        for weight in (w for w in model.parameters() if w.requires_grad):
            weight.normal_(std=0.05)
        merged = Extractor(config.features, adapt=partial(adapters.merge, adapters.factors(model)))
        after = merged.activations(examples)[0]
        torch.testing.assert_close(after, live.activations(examples)[0], atol=5e-3, rtol=0)
    assert (after - before).abs().max() > 0.05


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_adapters_train_and_survive_saving(config, precision, tmp_path):
    if precision == "int8" and not works(Int8Linear):
        pytest.skip("this build of torch has no int8 operators")
    lora = {"layers": [1, 2], "rank": 2, "epochs": 1, "warm_up": 1}
    config = config.changed(adapter=lora, features={"precision": precision})
    probe = Trainer(config, TRAIN[::5]).fit(Decoder())
    assert len(probe.adapter) == 2 * 6 * 2 and all(f.any() for f in probe.adapter.values())
    probe.save(tmp_path)
    results = (d.detect("Why?", "Because.") for d in (Detector(probe), Detector.load(tmp_path)))
    np.testing.assert_array_equal(*(result.probabilities for result in results))


@pytest.mark.parametrize("killed_in", ["head", "adapters"])
def test_a_killed_training_goes_on_to_the_same_weights(config, killed_in, tmp_path, monkeypatch):
    lora = {"layers": [2], "rank": 2, "epochs": 2, "warm_up": 2, "batch": 4}
    config, passes, limit = config.changed(adapter=lora, training={"batch": 4}), [], [None]

    def counted(*arguments, **named):
        if len(passes) == limit[0]:
            raise KeyboardInterrupt
        passes.append(arguments)
        return token_losses(*arguments, **named)

    def weights(state=None, kill_after=None):
        passes.clear()
        limit[0] = kill_after
        return Trainer(config, TRAIN[::6]).fit(Decoder(), state).weights()

    token_losses = loop.token_losses
    monkeypatch.setattr(loop, "token_losses", counted)
    monkeypatch.setattr(resuming, "SAVE_SECONDS", 0)
    expected, total = weights(), len(passes)
    done = total // 3 if killed_in == "head" else total - 2
    with pytest.raises(KeyboardInterrupt):
        weights(tmp_path, kill_after=done)
    assert (tmp_path / f"{killed_in}.pt").exists()
    assert weights(tmp_path) == expected
    assert len(passes) == total - done and not list(tmp_path.iterdir())


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=12).map(np.array))
def test_expected_iou_finds_the_best_cut(p):
    def expected(mask):
        return p[mask].sum() / (mask.sum() + p[~mask].sum())

    mask = Decoder(rule="expected_iou", threshold=0).mask(p)
    assert expected(mask) == pytest.approx(max(expected(p >= cut) for cut in p))


def test_the_gate_the_floors_and_word_means():
    decoder = Decoder(rule="expected_iou", threshold=0.4, floor=0.05, relative_floor=0.3)
    assert decoder.labels(np.array([0.04, 0.01])) == Labels()
    assert decoder.labels(np.array([0.3, 0.01])).hard == ()
    labels = decoder.labels(np.array([0.2, 0.9, 0.9, 0.3]))
    assert labels == Labels(((1, 3),), ((1, 3, 0.9), (3, 4, 0.3)))
    by_word = Decoder(by_word=True).calibrate(np.array([0.2, 0.4, 0.1, 0.6, 0.8]), "ab 北京")
    assert by_word == pytest.approx([0.3, 0.3, 0.1, 0.6, 0.8])


def test_the_threshold_is_fitted_within_the_limit_on_false_alarms():
    wrong = Record("a b", labels=Labels.from_hard([(0, 1)]))
    held_out = [HeldOut(wrong, np.array([0.31, 0.1, 0.21]), "given", 1)] * 9
    held_out.append(HeldOut(Record("a", labels=Labels()), np.array([0.61]), "pair", 1))
    assert fit_decoder(held_out, DecodingConfig()).threshold == 0.225
    assert fit_decoder(held_out, DecodingConfig(false_alarms=0.1)).threshold == 0.625


def test_calibration_corrects_overconfidence():
    record = Record("a" * 10, labels=Labels.from_hard([(0, 3), (5, 6)]))
    held_out = [HeldOut(record, np.repeat([0.99, 0.01], 5), "given", 1)] * 20
    decoder = fit_decoder(held_out, DecodingConfig(calibrate=True))
    assert decoder.calibrate(np.array([0.99, 0.01]), "a.") == pytest.approx([0.6, 0.2], abs=0.01)


def test_other_evidence():
    own = {record.context: record for record in TRAIN}
    for record, other in zip(TRAIN, with_evidence(TRAIN, "unrelated"), strict=True):
        assert own[other.context].id != record.id and other.answer == record.answer
    assert not any(record.context for record in with_evidence(TRAIN, "none"))
    assert with_evidence(TRAIN, "snippets") == with_evidence(TRAIN, "snippets") != TRAIN


def test_twins_differ_only_in_the_marked_span():
    pairs = training_pairs(TRAIN) + load_pairs("heldout")
    assert any(pair.id.startswith("sample") for pair in pairs)
    for right, wrong in zip(pairs[::2], pairs[1::2], strict=True):
        [(start, end)] = wrong.gold.hard
        assert (
            right.answer != wrong.answer and right.context == wrong.context and not right.gold.hard
        )
        assert right.answer.startswith(wrong.answer[:start]) and right.answer.endswith(
            wrong.answer[end:]
        )


def test_the_bundled_data_covers_every_language_and_keeps_the_held_out_pairs_apart():
    sample, held_out = load_sample(), load_pairs("heldout")
    for lang in LANGUAGES:
        own = [record for record in sample if record.lang == lang]
        assert len(own) >= 8 and all(r.context for r in own) and any(not r.gold.hard for r in own)
    assert len(held_out) >= 200 and {record.lang for record in held_out} == set(LANGUAGES)
    assert not {r.question for r in held_out} & {
        r.question for r in training_pairs(sample) + sample
    }


def test_a_layer_mix_learns_which_block_tells():
    torch.manual_seed(0)
    head, rows = (
        Head(HeadConfig(kind="layer_mix", hidden=8, dropout=0), 12, 0, 3),
        torch.randn(500, 12),
    )
    optimiser = torch.optim.Adam(head.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        (head(rows, [500])[:, 0] - rows[:, 5]).square().mean().backward()
        optimiser.step()
    assert (10 * head.mix).softmax(0)[1] > 0.9 and head.wide.in_features == 4


@pytest.mark.parametrize("unit", [0, slice(1)], ids=["flat", "a column"])
def test_a_new_head_is_one_entry(config, monkeypatch, tmp_path, unit):
    class First(torch.nn.Module):
        def __init__(self, config):
            super().__init__()

        def forward(self, hidden, lengths):
            return hidden[:, unit]

    config = config.changed(head={"kind": "first"}, training={"epochs": 1})
    with pytest.raises(InputError, match="first is none of mlp, sequence"):
        Trainer(config, TRAIN[::7]).fit(Decoder())
    monkeypatch.setitem(KINDS, "first", First)
    Trainer(config, TRAIN[::7]).fit(Decoder()).save(tmp_path)
    assert Detector.load(tmp_path).detect("Why?", "Because.").probabilities.min() >= 0.5


def test_a_mixed_dataset_is_drawn_in_turn_and_its_development_part_never(config, monkeypatch):
    cases = [case for case in load_cases("train") if case.genre == "minimal"][:40]
    records = [record for case in cases for record in case.renderings()]
    monkeypatch.setitem(DATASETS, "few", Dataset(lambda split: records))
    settings = {"mix": {"few": {"passes": 0.5}}, "development": 0.3, "own": False}
    trainer = Trainer(config.changed(training=settings), TRAIN)
    [(kept, left)] = trainer.folds()
    epochs = list(islice(kept.epochs(trainer.config.training, random.Random(0)), 2))
    drawn, held_out = (
        [e.record for e in some] for some in (epochs[0] + epochs[1], left.examples())
    )
    assert len({r.id for r in drawn}) == len(drawn) == sum(map(len, kept.mixed["few"]))
    assert left.mixed["few"] and not set(map(group_of, drawn)) & set(map(group_of, held_out))
    assert all(a.answer == b.answer for a, b in zip(drawn[::2], drawn[1::2], strict=True))


def test_a_cap_on_answers_keeps_every_case_with_both_its_contexts(config, monkeypatch):
    cases = [case for case in load_cases("train", "swaps") if case.lang == "en"][:6]
    records = [record for case in cases for record in case.renderings(every_slot=True)]
    monkeypatch.setitem(DATASETS, "few", Dataset(lambda split: records))
    config = config.changed(training={"mix": {"few": {"answers": 1}}})
    units = Trainer(config, TRAIN).data.thinned(config.training, 0).mixed["few"]
    assert [list(map(group_of, unit)) for unit in units] == [[c.id] * 2 for c in cases]


@pytest.mark.parametrize(("spans", "decisive"), [([], -1.0), ([(0, 1)], -2.0)])
def test_the_peak_loss_is_that_of_the_likeliest_wrong_token_or_else_of_any(config, spans, decisive):
    record = Record("a b", labels=Labels.from_hard(spans))
    example = Extractor(config.features).prepare(record)
    logits = torch.tensor([[-2.0 if start < 1 else -1.0] for start, _ in example.offsets])

    def head(rows, lengths):
        return logits

    head.mean = logits
    plain, with_peak = (
        token_losses(head, [example], lambda _: [logits], config.training.changed(peak=weight))
        for weight in (0, 2)
    )
    chance = expit(decisive) if spans else 1 - expit(decisive)
    assert float(with_peak - plain) == pytest.approx(-2 * np.log(chance), abs=1e-5)


def test_with_a_development_split_the_decoder_is_fitted_on_the_adapted_model(config):
    lora = {"layers": [1, 2], "rank": 2, "epochs": 1, "warm_up": 1, "learning_rate": 0.05}
    fitting = Fitting(config.changed(adapter=lora, training={"development": 0.3}), TRAIN[::2])
    scores = pd.DataFrame(fitting.validation()["value"]["validation"])
    results = Detector(fitting.probe()[0]).detect_batch(
        [r for r in TRAIN if r.id in set(scores.id)]
    )
    assert 0 < len(scores) < 20
    assert scores.score.tolist() == pytest.approx([result.score for result in results], abs=1e-4)


def test_a_warm_up_on_a_sample_extracts_only_that(config, monkeypatch, tmp_path):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path))
    lora = {"layers": [1, 2], "rank": 2, "epochs": 1, "warm_up": 2, "warm_up_examples": 5}
    trainer = Trainer(config.changed(adapter=lora, training={"development": 0.3}), TRAIN[::2])
    assert trainer.fit(Decoder()).adapter and not trainer.store.missing(trainer.stored_examples())
    assert len(trainer.examples) - len(trainer.store.missing(trainer.examples)) == 5


def test_a_large_dataset_keeps_its_vote_with_a_sample_of_its_answers(config, monkeypatch):
    monkeypatch.setattr("halluspan.probe.training_set.DECODER_UNITS", 7)
    trainer = Trainer(config.changed(training={"mix": {"sample": {"vote": 0.5}}}), TRAIN)
    found = trainer.data.weighted(trainer.config.training)
    weights = [weight for _, kind, weight in found if kind == "sample"]
    assert len(weights) == 7 and sum(weights) == pytest.approx(0.5 * len(TRAIN))


def test_the_score_is_calibrated_and_does_not_rise_with_length():
    rng, held_out = np.random.default_rng(0), []
    for number in range(1200):
        words, wrong = (25, 100, 400)[number % 3], number % 4 == 0
        logits = rng.normal(-4, 1.5, words)
        logits[0] += 5 * wrong
        record = Record("abc " * words, labels=Labels.from_hard([(0, 3)] * wrong))
        held_out.append(HeldOut(record, expit(logits.repeat(4)), "given", 1))
    decoder = fit_decoder(held_out, DecodingConfig(answer_score=True, false_alarms=0.05))
    found = [one.probabilities(decoder) for one in held_out]
    table = pd.DataFrame(
        (len(p), one.gold.any(), p.max(), decoder.score(p), decoder.mask(p).any())
        for one, p in zip(held_out, found, strict=True)
    ).set_axis(["length", "wrong", "peak", "score", "marked"], axis=1)
    right = table[~table.wrong].groupby("length").mean()
    assert right.peak[1600] > right.peak[100] + 0.2 and right.score[1600] < right.score[100] + 0.02
    assert table.score.mean() == pytest.approx(0.25, abs=0.01) and right.marked.mean() <= 0.05


def sharp_and_flat():
    """Short answers with one sure error, and long ones with a stretch that is only doubtful."""
    rng = np.random.default_rng(0)
    for number in range(600):
        wrong, long = number % 4 < 2, number % 2
        logits = rng.normal(-3, 0.7, 150) if long else rng.normal(-4, 2, 12)
        words, rise = (30, 2.5) if long else (1, 8)
        logits[:words] += rise * wrong
        record = Record("abc " * len(logits), labels=Labels.from_hard([(0, 4 * words - 1)] * wrong))
        yield HeldOut(record, expit(logits.repeat(4)), "long" if long else "short", 1)


def test_a_long_doubtful_stretch_passes_the_gate_and_is_not_cut_short():
    held_out = list(sharp_and_flat())
    config = DecodingConfig(answer_score=True, false_alarms=0.02, error_rate=0.25)
    found = {}
    for extent in (0, 1.5):
        decoder = fit_decoder(held_out, config.changed(extent=extent))
        marks = [(one, decoder.mask(one.probabilities(decoder))) for one in held_out]
        assert np.mean([mask.any() for one, mask in marks if not one.gold.any()]) <= 0.02
        long = [(one.gold, mask) for one, mask in marks if one.evidence == "long"]
        found[extent] = np.mean([mask[gold].mean() for gold, mask in long if gold.any()])
    assert found[0] < 0.3 and found[1.5] > 0.5


def test_length_lowers_a_doubt_but_never_hides_a_sure_error():
    def answer(peak, length):
        return np.r_[np.full(4, peak), np.full(length - 4, 0.001)]

    unbounded = AnswerScore(extent=1.5, drift=1.5)
    bounded = unbounded.changed(least=0.5)
    assert unbounded.chance(answer(0.9, 2000)) < 0.6
    assert bounded.doubt(answer(0.9, 2000)) == pytest.approx(np.log(9) + 0.5)
    assert bounded.chance(answer(0.9, 100)) == unbounded.chance(answer(0.9, 100)) > 0.95


@pytest.mark.parametrize(
    ("answer", "spans"),
    [
        ("It was 1942.  A band played.", ["It was 1942.", "A band played."]),
        ("它建于去年。乐队演奏了。", ["它建于去年", "乐队演奏了。"]),
    ],
)
def test_a_span_can_end_with_its_sentence(answer, spans):
    def marked(decoder):
        labels = decoder.labels(decoder.calibrate(np.full(len(answer), 0.9), answer))
        return [answer[start:end] for start, end in labels.hard]

    assert marked(Decoder(by_sentence=True)) == spans
    assert marked(Decoder()) == [answer]


def test_an_answer_and_its_spans_each_have_a_firm_bar():
    decoder = Decoder(threshold=0.4, answer=AnswerScore(gate=0.7))
    assert decoder.labels(np.array([0.6, 0.5, 0.14])).hard == ()
    assert decoder.labels(np.array([0.8, 0.5, 0.14])).hard == ((0, 2),)
    assert decoder.at(0.55).labels(np.array([0.6, 0.5, 0.14])).hard == ((0, 1),)
