"""Detectors that average others, on tiny backbones."""

from dataclasses import replace

import numpy as np
import pytest

from halluspan import Detector
from halluspan.datasets.registry import DATASETS, Dataset
from halluspan.datasets.sample import load_pairs
from halluspan.errors import InputError
from halluspan.experiment import partners
from halluspan.experiment.profile import RunPlan
from halluspan.experiment.steps import detect_all, predict_all
from halluspan.probe.training_set import in_development

RECORDS = load_pairs("training")[:60]


@pytest.fixture
def members(tiny_detector, tiny_grounded, monkeypatch):
    monkeypatch.setitem(DATASETS, "few", Dataset(lambda split: RECORDS))
    return Detector.load(tiny_detector), [str(tiny_grounded)]


def having_trained_on_them(detector, development):
    training = {"mix": {"few": {"passes": 1}}, "development": development}
    config = detector.probe.config.changed(training=training)
    return Detector(replace(detector.probe, config=config))


def test_a_run_scores_what_detection_gives_and_the_score_is_calibrated(members, tmp_path):
    partners.with_partners(*members, ["few"]).save(tmp_path)
    joined = Detector.load(tmp_path)
    results, _ = detect_all(joined, RECORDS)
    for ran, detected in zip(results, joined.stream(RECORDS), strict=True):
        np.testing.assert_allclose(ran.probabilities, detected.probabilities, atol=1e-4)
    alone = next(members[0].stream(RECORDS))
    assert not np.allclose(results[0].probabilities, alone.probabilities, atol=1e-3)
    wrong = np.mean([bool(record.gold.hard) for record in RECORDS])
    assert np.mean([result.score for result in results]) == pytest.approx(wrong, abs=0.01)
    assert joined.probe.decoder.changed(answer=None) == members[0].probe.decoder


def test_the_score_is_fitted_only_on_answers_that_no_member_trained_on(members, monkeypatch):
    asked = []

    def predicting(detector, records):
        asked.extend(record.id for record in records)
        return predict_all(detector, records)

    monkeypatch.setattr(partners, "predict_all", predicting)
    detector = having_trained_on_them(members[0], 0.4)
    partners.with_partners(detector, members[1], ["few"])
    left = {r.id for r in RECORDS if in_development(r, detector.probe.config.training)}
    assert set(asked) == left and 10 < len(left) < 40
    with pytest.raises(InputError, match="trained on all of few"):
        partners.with_partners(having_trained_on_them(members[0], 0), members[1], ["few"])


def test_answers_that_were_trained_on_under_another_name_count_too(members, monkeypatch):
    monkeypatch.setitem(DATASETS, "fewer", Dataset(lambda split: RECORDS[:20]))
    with pytest.raises(InputError, match="trained on all of fewer"):
        partners.with_partners(having_trained_on_them(members[0], 0), members[1], ["fewer"])


def test_what_the_first_weights_were_trained_on_counts_too(members, tmp_path):
    def going_on_from(folder):
        probe = members[0].probe
        return Detector(replace(probe, config=probe.config.changed(start=str(folder))))

    having_trained_on_them(members[0], 0).save(tmp_path / "first")
    going_on_from(tmp_path / "first").save(tmp_path / "second")
    for detector, partner, start in [
        (going_on_from(tmp_path / "second"), members[1], None),
        (going_on_from("a-run"), members[1], tmp_path / "first"),
        (members[0], [str(tmp_path / "second")], None),
    ]:
        with pytest.raises(InputError, match="trained on all of few"):
            partners.with_partners(detector, partner, ["few"], start)


@pytest.mark.parametrize("plan", [{"score_on": ["chat"]}, {"detector": "a", "score_on": ["chat"]}])
def test_a_plan_that_would_ignore_its_datasets_is_refused(plan):
    with pytest.raises(InputError, match="score_on needs partners"):
        RunPlan.parse(plan, "a profile")
