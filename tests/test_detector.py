import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan import Detector, HalluspanError, InputError
from halluspan.datasets.sample import load_sample

QUESTION = "When did the Golden Gate Bridge open?"
ANSWER = "The Golden Gate Bridge opened in 1942."
CONTEXT = "Otters eat urchins.[2] Traffic first crossed the Golden Gate Bridge in 1937.[1]"


@pytest.fixture(scope="module")
def detector(tiny_detector):
    return Detector.load(tiny_detector)


@pytest.fixture
def copy(tiny_detector, tmp_path):
    return shutil.copytree(tiny_detector, tmp_path / "detector")


def edit(folder, change):
    saved = json.loads((folder / "detector.json").read_text())
    change(saved)
    (folder / "detector.json").write_text(json.dumps(saved))


@given(st.text(max_size=60))
def test_spans_index_the_answer_as_given(detector, answer):
    result = detector.detect(QUESTION, answer, CONTEXT, threshold=0.05)
    assert result.probabilities.shape == (len(answer),)
    assert all(span.text == answer[span.start : span.end] != "" for span in result.spans)
    assert np.array_equal(result.labels.mask(len(answer)), result.probabilities >= 0.05)


@pytest.mark.parametrize("answer", ["", " \n"])
def test_an_empty_answer_has_no_spans(detector, answer):
    result = detector.detect(QUESTION, answer, CONTEXT, threshold=1e-9)
    assert (result.spans, result.score) == ([], 0)


def test_a_span_comes_with_the_nearest_evidence_as_written(detector):
    result = detector.detect(QUESTION, ANSWER, CONTEXT, threshold=1e-9)
    [span] = result.spans
    assert span.evidence == "Traffic first crossed the Golden Gate Bridge in 1937.[1]"
    assert result.score == result.probabilities.max()
    assert detector.detect(None, ANSWER, threshold=1e-9).spans[0].evidence is None


def test_a_lower_threshold_marks_more(detector):
    cuts = np.quantile(detector.detect(QUESTION, ANSWER).probabilities, [0.9, 0.5, 0.1])
    marked = [detector.detect(QUESTION, ANSWER, threshold=t).labels.mask(99).sum() for t in cuts]
    assert marked[0] < marked[1] < marked[2]
    with pytest.raises(InputError, match="above 0"):
        detector.detect(QUESTION, ANSWER, threshold=50)


def test_batch_and_single_results_agree(detector):
    records = load_sample("test")[::4]
    frame = pd.DataFrame([(r.question, r.answer, r.context) for r in records])
    frame.columns = ["Question", "reply", "context"]
    results = detector.detect_batch(frame, columns={"answer": "reply"})
    for record, result in zip(records, results, strict=True):
        alone = detector.detect(record.question, record.answer, [record.context])
        np.testing.assert_allclose(result.probabilities, alone.probabilities, atol=1e-4)


def test_a_saved_detector_gives_the_same_results(detector, tmp_path):
    detector.save(tmp_path / "again")
    again = Detector.load(tmp_path / "again").detect(QUESTION, ANSWER, CONTEXT)
    assert again.as_json() == detector.detect(QUESTION, ANSWER, CONTEXT).as_json()


def test_a_newer_format_is_refused(copy):
    edit(copy, lambda saved: saved.update(format_version=3, novelty=1))
    with pytest.raises(InputError, match=r"format version 3 is newer.*Upgrade"):
        Detector.load(copy)


def test_another_backbone_is_refused(copy, decoder):
    edit(copy, lambda saved: saved["config"]["features"].update(backbone=decoder))
    with pytest.raises(HalluspanError, match=r"is at revision .* but revision .* is needed"):
        Detector.load(copy)


def test_other_features_are_refused(copy):
    edit(copy, lambda saved: saved["config"]["features"].update(layers=[1]))
    with pytest.raises(InputError, match=r"trained on 108 features.*gives 68"):
        Detector.load(copy)


def test_damaged_weights_are_refused(copy):
    [weights] = copy.glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match="missing or damaged"):
        Detector.load(copy)


def test_an_interrupted_save_leaves_the_old_detector(copy, monkeypatch):
    changed = Detector.load(copy)
    before = changed.detect(QUESTION, ANSWER).as_json()
    changed.probe.head.mean += 1

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("halluspan.probe.saved.write_json", full_disk)
    with pytest.raises(OSError, match="No space"):
        changed.save(copy)
    assert Detector.load(copy).detect(QUESTION, ANSWER).as_json() == before
