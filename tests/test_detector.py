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
from halluspan.batch.job import Job
from halluspan.data.records import Labels
from halluspan.datasets.sample import load_sample
from halluspan.detector import normalised
from halluspan.features.store import FeatureStore
from halluspan.files import DETECTORS, detector_folder
from halluspan.probe.saved import Probe
from halluspan.result import has_evidence

QUESTION = "When did the Golden Gate Bridge open?"
ANSWER = "The Golden Gate Bridge opened in 1942."
CONTEXT = "Otters eat urchins.[2] Traffic first crossed the Golden Gate Bridge in 1937.[1]"


@pytest.fixture(scope="module")
def detector(tiny_detector):
    return Detector.load(tiny_detector)


@pytest.fixture(scope="module")
def grounded(tiny_grounded):
    return Detector.load(tiny_grounded)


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
    edit(copy, lambda saved: saved.update(format_version=4, novelty=1))
    with pytest.raises(InputError, match=r"format version 4 is newer.*Upgrade"):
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
    answers = [f"It opened in {1900 + n}{'!' * (n % 3)}" for n in range(24)]
    shared = Detector(Probe.load(request.getfixturevalue(name)))  # they also race to load it

    def check(answer):
        example = shared.extractor.prepare(Record(answer, QUESTION, CONTEXT))
        [rows] = shared.extractor.activations([example])
        return rows.tolist(), shared.detect(QUESTION, answer, CONTEXT, threshold=0.1).as_json()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(check, answers)) == list(map(check, answers))


@pytest.mark.parametrize("name", ["detector", "grounded"])
@pytest.mark.parametrize("lang", ["cs", "fr", "ar"])
def test_decomposed_text_gets_the_spans_and_evidence_of_composed(name, lang, request):
    detector = request.getfixturevalue(name)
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


def test_a_spans_evidence_is_a_row_and_not_the_whole_object(grounded):
    context = json.dumps({"plans": [{"name": "Zoë", "fee": 3}, {"name": "Max", "fee": 9}]})
    [span] = grounded.detect("", "Zoë", context, threshold=1e-9).spans
    assert span.evidence in ('"name": "Zo\\u00eb", "fee": 3', '"name": "Max", "fee": 9')


@pytest.mark.parametrize("context", [None, "{}", "\u200b", "nan"])
def test_with_no_evidence_it_guesses_only_if_asked(grounded, context, monkeypatch):
    assert grounded.detect(QUESTION, ANSWER, context, guess=True).guessing
    assert not grounded.detect(QUESTION, ANSWER, CONTEXT, guess=True).guessing
    monkeypatch.delattr(Detector, "predict")  # so the refusal comes before any work
    with pytest.raises(InputError, match=r"id 2 has no context.*guess=True"):
        grounded.detect_batch([{"answer": ANSWER, "context": c} for c in (CONTEXT, context)])


def test_a_placeholder_is_no_evidence():
    blanks = ["", "—", "N/A", "<NA>", "['None', null]", "{{ context }}", "No results found."]
    texts = ["0", "No.", "Nan River", "None of them swim.", "The context", "Available", "无锡"]
    assert [c for c in blanks + texts if has_evidence(Record(ANSWER, context=c))] == texts


def test_a_detector_can_be_made_to_guess_unasked(tiny_grounded, tmp_path):
    probe = Detector.load(tiny_grounded).probe
    replace(probe, config=probe.config.changed(guess=True)).save(tmp_path)
    assert Job(tmp_path).unchecked(Record(ANSWER)) is None
    assert Detector.load(tmp_path).detect(QUESTION, ANSWER).guessing


def test_a_detector_needs_evidence_if_its_partner_does(detector, tiny_grounded, tmp_path):
    config = detector.probe.config.changed(partners=[str(tiny_grounded)])
    Detector(replace(detector.probe, config=config)).save(tmp_path)
    assert Job(tmp_path).unchecked(Record(ANSWER))["flagged"] is None
    with pytest.raises(InputError, match="no context"):
        Detector.load(tmp_path).detect(QUESTION, ANSWER)


@pytest.mark.parametrize("name", ["detector", "grounded"])
@pytest.mark.parametrize(
    "reasoning",
    [
        "<think>\nIn 1850? No <think> needed.\n</think>\n\n",
        "Perhaps in 1850.\n</think>\n",
        " [THINK]1850[/THINK]",
        "<|channel|>analysis<|message|>1850<|end|><|channel|>final<|message|>",
    ],
)
def test_reasoning_changes_nothing_but_the_offsets(name, reasoning, request):
    detector, skip = request.getfixturevalue(name), len(reasoning)
    plain, long = (
        detector.detect(QUESTION, answer, CONTEXT, threshold=1e-9)
        for answer in (ANSWER, reasoning + ANSWER)
    )
    assert long.score == plain.score and not long.probabilities[:skip].any()
    assert [replace(s, start=s.start - skip, end=s.end - skip) for s in long.spans] == plain.spans


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("It is red.<think>Or blue?</think> It is old.", "It is red. It is old."),
        ("<think>It was cut off in 18", ""),
        ("[THINK]It was cut off in 18", ""),
        ("<reasoning>In 1850? <answer>It is red.</answer>", "It is red."),
        ("<scratchpad>1850</scratchpad>\nIt is red.", "It is red."),
        ("<|START_THINKING|>1850<|END_THINKING|><|START_RESPONSE|>Red.<|END_RESPONSE|>", "Red."),
        ("<|begin_of_thought|>1850<|end_of_thought|>\nIt is red.", "It is red."),
        ("Thinking...\nIn 1850?\n...done thinking.\n\nIt is red.", "It is red."),
        ("It costs 5 euros. The </think> tag ends it.", None),
        ("Start with `<think>`, pay 5 euros, and end with `</think>`.", None),
        ("[Reasoning] It is red.", None),
        ("می\u200cشود क्\u200dष 👩\u200d👧 ❤\ufe0f", None),
    ],
)
def test_only_what_is_no_claim_is_left_out(answer, claims):
    assert normalised(Record(answer)).answer == (answer if claims is None else claims)


@pytest.mark.parametrize("name", ["detector", "grounded"])
@pytest.mark.parametrize("unseen", ["\xad", "\xad\r\n", "\xad ", "\ufffe", "\u200b", "\u200c"])
def test_what_splits_a_word_unseen_changes_nothing(name, unseen, request):
    detector = request.getfixturevalue(name)
    texts = [text.replace("Brid", f"Brid{unseen}") for text in (QUESTION, ANSWER, CONTEXT)]
    plain = detector.detect(QUESTION, ANSWER, CONTEXT, threshold=1e-9)
    split = detector.detect(*texts, threshold=1e-9)
    [span], [clean] = split.spans, plain.spans
    assert (split.score, span.text) == (plain.score, texts[1])
    assert span.evidence == clean.evidence.replace("Brid", f"Brid{unseen}")


def test_labels_move_with_the_text():
    record = Record("<think>a</think>Cafe\u0301 1\xad942", labels=Labels.from_hard([(22, 27)]))
    assert normalised(record) == Record("Café 1942", labels=Labels.from_hard([(5, 9)]))


def test_stored_features_give_the_same_probabilities(detector):
    records = [Record(f"Cafe\u0301 {n}", QUESTION, CONTEXT) for n in range(3)]
    stored = detector.predict(records, FeatureStore(detector.extractor))
    for kept, streamed in zip(stored, detector.predict(records), strict=True):
        assert len(kept.raw) == len("Café 1")
        np.testing.assert_allclose(kept.raw, streamed.raw, atol=0.01)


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
