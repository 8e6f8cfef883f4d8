"""The detectors in the package, on the real backbones."""

import json
from pathlib import Path

import pytest

from halluspan import Detector
from halluspan.data.records import Record
from halluspan.datasets.sample import load_sample
from halluspan.experiment.profile import Profile
from halluspan.files import DETECTORS
from halluspan.probe.recipes import BEST
from halluspan.probe.saved import Probe

RUNS = Path(__file__).parents[1] / "results/runs"
QUESTION = "When did the Golden Gate Bridge open?"
PLACE = "The Golden Gate Bridge is a suspension bridge between San Francisco and Marin County."
DATE = "Traffic first crossed the Golden Gate Bridge in 1937."


@pytest.fixture(scope="module", params=list(DETECTORS))
def detector(request):
    return Detector.load(request.param)


@pytest.mark.parametrize("name", DETECTORS)
def test_it_is_the_run_whose_figures_are_reported(name):
    saved = json.loads((DETECTORS[name] / "detector.json").read_bytes())
    for key in ("weights_sha256", "config", "decoder"):
        assert saved[key] == manifest(name)[key]
    assert sum(path.stat().st_size for path in DETECTORS[name].iterdir()) < 12e6


def test_they_follow_their_recipes():
    grounded, mushroom, xlmr = (Probe.load(DETECTORS[n]) for n in ("grounded", "mushroom", "xlmr"))
    planned = Profile.load("grounded").configs()
    assert grounded.config.changed(features={"revision": None}) == planned["grounded"]
    assert mushroom.config.changed(features={"revision": None}) == planned["mushroom"]
    assert xlmr.config.changed(features={"revision": None}) == BEST
    assert manifest("mushroom")["partners"] == [xlmr.digest()]
    assert grounded.decoder.answer and mushroom.decoder.answer and not xlmr.decoder.answer


def manifest(run):
    return json.loads((RUNS / run / "manifest.json").read_bytes())


def test_each_span_points_to_its_own_evidence(detector):
    answer = "The Golden Gate Bridge opened in 1942 and links San Francisco with Oakland."
    spans = detector.detect(QUESTION, answer, [PLACE, DATE]).spans
    town = "with Oakland" if detector.needs_evidence else "Oakland"
    assert [(span.text, span.evidence) for span in spans] == [("1942", DATE), (town, PLACE)]


def test_the_default_says_whether_a_span_is_contradicted_or_unsupported():
    detector, claim = Detector.load(), "A brass band played at the ceremony"
    [wrong] = detector.detect(QUESTION, "It opened in 1942.", [PLACE, DATE]).spans
    [added] = detector.detect(QUESTION, f"{DATE} {claim}.", [PLACE, DATE]).spans
    assert (wrong.text, wrong.kind, wrong.evidence) == ("1942", "contradicted", DATE)
    assert (added.text, added.kind, added.evidence) == (claim, "unsupported", None)


def test_evidence_is_the_whole_sentence_where_lines_were_wrapped(detector):
    wrapped = "Traffic first crossed the Gol-\nden Gate Bridge\nin 1937."
    [span] = detector.detect(QUESTION, "It opened in 1942.", f"{PLACE} {wrapped}\n{PLACE}").spans
    assert (span.evidence, span.evidence_start) == (wrapped, len(PLACE) + 1)


def test_predict_can_name_the_evidence_of_any_span(detector):
    record = Record("It opened in 1942.", QUESTION, f"{PLACE} {DATE}")
    example, _, resemblance = next(detector.predict([record]))
    assert record.context[slice(*resemblance.place(example, 13, 17))] == DATE


def test_a_right_answer_is_left_alone(detector):
    assert detector.detect(QUESTION, "It opened in 1937.", DATE).spans == []


@pytest.fixture(scope="module")
def after_a_long_context(detector):
    """The spans of the right answer, and of the wrong one."""
    others = [r.context for r in load_sample() if "Golden Gate" not in r.context]
    filler = "\n".join(f"{text} ({n})" for n in range(15) for text in others)
    assert len(filler) > 200_000
    answers = (f"It opened in {year}." for year in (1937, 1942))
    return [detector.detect(QUESTION, answer, [filler, DATE]).spans for answer in answers]


def test_evidence_at_the_end_of_a_long_context_is_used(after_a_long_context):
    right, wrong = after_a_long_context
    assert right == [] and [span.text for span in wrong] == ["1942"]


def test_a_span_points_to_the_end_of_a_long_context(detector, after_a_long_context, request):
    if detector.probe.reasons:
        known = "The learnt pointer takes another building's opening, as the model card says."
        request.applymarker(pytest.mark.xfail(reason=known, raises=AssertionError, strict=True))
    assert [span.evidence for span in after_a_long_context[1]] == [DATE]


def test_a_span_in_a_later_window_finds_its_evidence(detector):
    answer = f"{PLACE} " * 20 + "It opened in 1942."
    span = detector.detect(QUESTION, answer, [PLACE, DATE]).spans[-1]
    assert (span.text, span.evidence) == ("1942", DATE)
