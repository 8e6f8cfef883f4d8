"""Fitting a detector to one's own answers: calibrate, train --from, and exporting features."""

import json
import logging
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import load_file
from typer.testing import CliRunner

from halluspan import Detector, InputError, calibrate_detector, train_detector
from halluspan.cli import app
from halluspan.datasets.sample import BUNDLED, load_sample
from halluspan.detector import Prediction
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.nearest import Resemblance
from halluspan.io.writers import record_row, write_rows
from halluspan.probe.saved import Probe

SAMPLE = str(BUNDLED / "sample.jsonl")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def timid(tiny_grounded, monkeypatch):
    """A detector whose probability for an answer is the number that the answer spells."""

    def predict(self, records):
        for example in (SimpleNamespace(record=record) for record in records):
            peak = float(example.record.answer.split()[0])
            raw = np.array([peak] * 6 + [0.001] * (len(example.record.answer) - 6))
            yield Prediction(example, raw, Resemblance([]))

    monkeypatch.setattr(Detector, "predict", predict)
    monkeypatch.setattr(Resemblance, "place", lambda *_: None)
    detector = Detector.load(tiny_grounded)
    return detector.with_decoder(
        detector.probe.decoder.changed(slope=1, intercept=0, threshold=0.5)
    )


def verdicts(count, seed):
    """Right answers score 0.01 to 0.11, and wrong ones 0.06 to 0.16: all under the threshold."""
    rng = np.random.default_rng(seed)
    return [
        {
            "question": f"q{n}",
            "answer": f"{rng.uniform(0.01, 0.11) + n % 2 / 20:.4f} m",
            "context": "3 m",
            "wrong": n % 2 == 1,
        }
        for n in range(count)
    ]


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_verdicts_alone_set_the_operating_point(timid, rate, caplog):
    calibrated, figures = calibrate_detector(verdicts(400, 0), timid, false_alarms=rate)
    assert (figures["before"]["answer_recall"], figures["after"]["span_f1"]) == (0, None)
    assert figures["after"]["false_alarms"] == pytest.approx(rate, abs=0.03)
    new = calibrated.detect_batch(verdicts(1000, 1))
    right, wrong = (np.mean([result.flagged for result in new[n::2]]) for n in (0, 1))
    assert (right, wrong) == pytest.approx((rate, rate + 0.5), abs=0.07)
    assert np.mean([result.score for result in new]) == pytest.approx(0.5, abs=0.03)
    assert calibrated.probe.digest() == timid.probe.digest() and "Too little" not in caplog.text


def test_labelled_spans_refit_the_threshold(timid):
    rows = [row | {"hard_labels": [[0, 6]] * row["wrong"]} for row in verdicts(100, 0)]
    figures = calibrate_detector(rows, timid)[1]
    assert figures["before"]["span_f1"] == 0 and figures["after"]["span_f1"] > 0.7


def test_a_verdict_counts_beside_empty_labels(timid):
    rows = verdicts(60, 0)
    with_empty = [row | {"hard_labels": []} for row in rows]
    assert calibrate_detector(with_empty, timid)[1] == calibrate_detector(rows, timid)[1]


@pytest.mark.parametrize("rate", [None, 0.3])
def test_a_refit_that_proves_worse_is_not_adopted(timid, rate, caplog):
    peaks = [0.49 - n / 100 for n in range(10)] + [0.51] + [0.9] * 9
    rows = [
        {"question": f"q{n}", "answer": f"{peak:.4f} m", "context": "3 m", "wrong": peak > 0.5}
        for n, peak in enumerate(peaks)
    ]
    perfect = timid.with_decoder(timid.probe.decoder.at(0.5))
    calibrated, figures = calibrate_detector(rows, perfect, false_alarms=rate)
    assert figures["after"]["answer_f1"] < figures["before"]["answer_f1"] == 1
    assert calibrated.probe.decoder == perfect.probe.decoder and "stays as it was" in caplog.text


def test_guesses_are_calibrated_only_on_request(timid):
    rows = [*verdicts(20, 0), {"id": "bare", "answer": "0.1500 m", "wrong": True}]
    with pytest.raises(InputError, match="1 of 21 records, such as id 'bare', have no context"):
        calibrate_detector(rows, timid)
    assert calibrate_detector(rows, timid, guess=True)[1]["after"]["answer_recall"] > 0.5


def test_the_command_calibrates_guesses_with_evidence_none(timid, tiny_grounded, tmp_path):
    pd.DataFrame(verdicts(20, 0)).drop(columns="context").to_csv(tmp_path / "in.csv", index=False)
    command = (
        "calibrate",
        tmp_path / "in.csv",
        "-o",
        tmp_path / "out",
        "--detector",
        tiny_grounded,
    )
    with pytest.raises(InputError, match="20 of 20 records"):
        run(*command)
    assert not (tmp_path / "out").exists()
    assert "answer recall" in run(*command, "--evidence", "none")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"context": "-"}, "id 'a', have no context .this detector could only guess"),
        ({"context": "No.", "wrong": True}, "id 'a' is wrong, but has no span"),
    ],
)
def test_training_takes_no_guess_and_no_wrong_answer_for_right(tiny_grounded, row, message):
    with pytest.raises(InputError, match=message):
        train_detector(
            [{"id": "a", "answer": "Yes.", "hard_labels": []} | row], start=tiny_grounded
        )


def test_too_little_data_gives_a_warning(timid, caplog):
    with caplog.at_level(logging.WARNING):
        calibrate_detector(verdicts(20, 0), timid)
    assert "Too little data to rely on: 10 right and 10 wrong" in caplog.text


@pytest.mark.parametrize(
    ("rows", "rate", "message"),
    [
        ([{"id": "x", "answer": "a", "wrong": "maybe"}], None, "id 'x' has the verdict 'maybe'"),
        ([{"id": "x", "answer": "a"}], None, "id 'x' has no label"),
        ([{"answer": "a", "wrong": False, "hard_labels": [[0, 1]]}], None, "spans, but false"),
        (verdicts(9, 0)[1::2], 0.1, "0 right and 4 wrong"),
        (verdicts(9, 0), 10, "share from 0 to under 1"),
    ],
)
def test_what_cannot_be_calibrated_says_why(rows, rate, message):
    with pytest.raises(InputError, match=message):
        calibrate_detector(rows, "xlmr", false_alarms=rate)


def test_the_command_saves_a_detector_with_the_same_weights(tiny_detector, tmp_path):
    printed = run(
        "calibrate",
        SAMPLE,
        "-o",
        tmp_path,
        "--detector",
        tiny_detector,
        "--false-alarms",
        0.2,
        "--json",
    )
    old, new = Detector.load(tiny_detector), Detector.load(tmp_path)
    right = [record for record in load_sample() if not record.gold.hard]
    assert (
        set(json.loads(printed)) == {"before", "after"} and old.probe.digest() == new.probe.digest()
    )
    assert np.mean([result.flagged for result in new.detect_batch(right)]) <= 0.2
    assert old.probe.decoder.answer is None and new.probe.decoder.answer.gate > 0


def test_training_goes_on_from_the_head_and_the_adapters(tiny_grounded, tmp_path):
    lora = {"layers": [1, 2], "rank": 2, "epochs": 1, "warm_up": 1, "learning_rate": 0.01}
    records = load_sample("test")[::6]
    first, _ = train_detector(records, start=tiny_grounded, adapt=True, changes={"adapter": lora})
    first.save(tmp_path / "first")
    still = {
        "training": {"learning_rate": 1e-9},
        "adapter": {"learning_rate": 1e-9, "head_learning_rate": 1e-9},
    }
    again, _ = train_detector(records, start=tmp_path / "first", adapt=True, changes=still)
    for name, factor in first.probe.adapter.items():
        torch.testing.assert_close(again.probe.adapter[name], factor)
    torch.testing.assert_close(again.probe.head.state_dict(), first.probe.head.state_dict())

    write_rows(map(record_row, records), tmp_path / "few.jsonl")
    run("train", tmp_path / "few.jsonl", "-o", tmp_path / "head", "--from", tmp_path / "first")
    head_only = Probe.load(tmp_path / "head")
    torch.testing.assert_close(head_only.adapter, first.probe.adapter)
    assert not torch.equal(head_only.head.wide.weight, first.probe.head.wide.weight)
    with pytest.raises(InputError, match="cannot change its features"):
        train_detector(records, start=tiny_grounded, changes={"features": {"layers": [0]}})


def test_a_retained_share_takes_the_weights_back_towards_their_start(tiny_grounded, tmp_path):
    lora = {"layers": [1], "rank": 2, "epochs": 1, "warm_up": 1, "learning_rate": 0.01}

    def trained(start, **changes):
        changes["adapter"] = lora
        records = load_sample("test")[::6]
        return train_detector(records, start=start, adapt=True, changes=changes)[0].probe

    first = trained(tiny_grounded, retain=0.75)
    for name, factor in trained(tiny_grounded).adapter.items():  # a quarter of each product
        torch.testing.assert_close(first.adapter[name], factor / 2)
    first.save(tmp_path)
    far, near = trained(tmp_path), trained(tmp_path, retain=0.25)
    for weights in (lambda probe: probe.adapter, lambda probe: probe.head.state_dict()):
        start, end = weights(first), weights(far)
        assert not all(torch.equal(start[name], end[name]) for name in start)
        wanted = {name: 0.25 * start[name] + 0.75 * end[name] for name in start}
        torch.testing.assert_close(weights(near), wanted, atol=1e-3, rtol=1e-3)


def test_exported_rows_are_the_activations_of_the_tables_tokens(encoder, tmp_path):
    config = {"backbone": encoder, "precision": "fp32", "layers": [1], "overlap": True}
    (tmp_path / "config.yaml").write_text(json.dumps({"features": config}))
    run("features", SAMPLE, "-o", tmp_path / "out", "--config", tmp_path / "config.yaml")
    tokens = pd.read_parquet(tmp_path / "out" / "tokens.parquet")
    record = next(r for r in load_sample()[40:] if r.lang == "es" and r.gold.hard)
    own = tokens[tokens.id == record.id]
    tensors = load_file(tmp_path / "out" / own.file.iloc[0])
    extractor = Extractor(FeatureConfig(**config))
    [expected] = extractor.activations([extractor.prepare(replace(record, labels=None))])
    np.testing.assert_allclose(
        tensors["blocks.1.hook_resid_post"][own.row], expected[:, 32:64], atol=1e-4
    )
    assert tensors["overlap"].shape == (len(tokens), 28)
    marked = "".join(record.answer[start:end] for start, end in record.gold.hard)
    assert "".join(own.text[own.label]).replace(" ", "") == marked.replace(" ", "")
