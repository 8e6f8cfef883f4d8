import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unicodedata import is_normalized, normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan import Detector, HalluspanError, InputError, Record
from halluspan.datasets.sample import load_sample
from halluspan.files import DETECTORS, detector_folder
from halluspan.probe.saved import Probe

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


@pytest.mark.parametrize("name", ["tiny_detector", "tiny_grounded"])
def test_threads_that_share_a_detector_each_get_their_own_result(name, request):
    answers = [f"It opened in {1900 + n}{'!' * (n % 3)}" for n in range(80)]
    shared = Detector(Probe.load(request.getfixturevalue(name)))  # they also race to load it

    def check(answer):
        example = shared.extractor.prepare(Record(answer, QUESTION, CONTEXT))
        [rows] = shared.extractor.activations([example])
        return rows.tolist(), shared.detect(QUESTION, answer, CONTEXT, threshold=0.1).as_json()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(check, answers)) == list(map(check, answers))


@pytest.mark.parametrize("name", ["tiny_detector", "tiny_grounded"])
@pytest.mark.parametrize("lang", ["cs", "fr", "ar"])
def test_decomposed_text_gets_the_spans_and_evidence_of_composed(name, lang, request):
    detector = Detector.load(request.getfixturevalue(name))
    record = next(
        r
        for r in load_sample()
        if r.lang == lang and not is_normalized("NFD", r.answer + r.context)
    )

    def spans(form):
        question, answer, context = (
            normalize(form, t) for t in (record.question, record.answer, record.context)
        )
        bar = np.median(
            detector.detect(record.question, record.answer, record.context).probabilities
        )
        found = detector.detect(question, answer, context, threshold=bar).spans
        assert all(s.text == answer[s.start : s.end] for s in found)
        assert all(s.evidence == context[s.evidence_start : s.evidence_end] for s in found)
        return [
            (normalize("NFC", s.text), s.probability, normalize("NFC", s.evidence)) for s in found
        ]

    assert spans("NFD") == spans("NFC") != []


def test_a_spans_evidence_is_a_row_and_not_the_whole_object(tiny_grounded):
    context = json.dumps({"plans": [{"name": "Zoë", "fee": 3}, {"name": "Max", "fee": 9}]})
    [span] = Detector.load(tiny_grounded).detect("", "Zoë", context, threshold=1e-9).spans
    assert span.evidence in ('"name": "Zo\\u00eb", "fee": 3', '"name": "Max", "fee": 9')


def test_with_no_context_it_says_once_that_it_is_guessing(tiny_grounded, caplog):
    detector = Detector.load(tiny_grounded)
    found = [
        detector.detect(QUESTION, ANSWER, context).as_json() for context in (CONTEXT, None, " ")
    ]
    assert [line["guessing"] for line in found] == [False, True, True]
    assert caplog.text.count("only guessing") == 1


def test_partners_are_averaged(tiny_detector, tiny_grounded):
    own, partner = Detector.load(tiny_grounded), Detector.load(tiny_detector)
    both = Detector(
        replace(own.probe, config=own.probe.config.changed(partners=[str(tiny_detector)]))
    )
    mean, *each = (
        next(d.predict([Record(ANSWER, QUESTION, CONTEXT)]))[1] for d in (both, own, partner)
    )
    np.testing.assert_allclose(mean, (each[0] + each[1]) / 2)
    assert not np.allclose(*each)


def test_a_folder_wins_over_a_name(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert detector_folder("xlmr") == DETECTORS["xlmr"]
    copy.rename("xlmr")
    assert Detector.load("xlmr").probe.head.config.hidden == 16
    with pytest.raises(InputError, match="Give one of grounded, mushroom, xlmr"):
        Detector.load("best")
