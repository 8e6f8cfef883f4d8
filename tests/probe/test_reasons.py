"""Kinds and evidence, and the threads that train them, on a tiny random DeBERTa."""

import random
from dataclasses import replace
from itertools import product

import pytest
import tiny
import torch

from halluspan import Detector, InputError
from halluspan.data.records import Labels, Record, Span
from halluspan.datasets.wrong_spans import WRONG_SPANS, wrong_spans
from halluspan.experiment.checks import reasons
from halluspan.experiment.steps import explain_all
from halluspan.probe import loop, resuming
from halluspan.probe.adapting import Adapting
from halluspan.probe.decoding import Decoder
from halluspan.probe.heads import Head
from halluspan.probe.recipes import GROUNDED, continuing
from halluspan.probe.trainer import Trainer
from halluspan.result import Result

PASSAGES = ["The hall is old.", "The boat goes at ten.", "The town is small."]


def answers():
    """A wrong time is contradicted by the boat's sentence, wherever that stands."""
    for number, (answer, kind) in product(
        range(12), [("9", "contradicted"), ("tea", "unsupported")]
    ):
        context = " ".join(random.Random(number).sample(PASSAGES, 3))
        start, span = context.index("ten"), {"start": 0, "end": len(answer), "kind": kind}
        span |= {"evidence": [start, start + 3]} if kind == "contradicted" else {}
        labels = Labels.from_hard([(0, len(answer))])
        yield Record(answer, f"Why {number}?", context, number, "en", labels, {WRONG_SPANS: [span]})


ANSWERS = list(answers())
MARK_ALL = Decoder(threshold=0)


@pytest.fixture(scope="module")
def config(deberta):
    lora = {"layers": [1, 2], "rank": 2, "epochs": 5, "warm_up": 1, "batch": 8, "cool_down": None}
    lora |= {"learning_rate": 0.02, "reasons": 0.3, "workers": 2}
    return GROUNDED.changed(**tiny.grounded_changes(deberta) | {"adapter": lora})


@pytest.fixture(scope="module")
def taught(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    Trainer(config, ANSWERS).fit(MARK_ALL).save(folder)
    return folder


def told(detector):
    return {(s.text, s.kind, s.evidence) for one in detector.stream(ANSWERS) for s in one.spans}


def test_kind_and_evidence_are_learnt_and_saved(taught):
    expected = {("9", "contradicted", PASSAGES[1]), ("tea", "unsupported", None)}
    assert told(Detector.load(taught)) == expected


def test_a_check_reads_each_answer_once_and_remembers_its_reasons(taught, monkeypatch):
    detector = Detector.load(taught)
    expected = [result.as_json() for result in detector.stream(ANSWERS)]
    assert [result.as_json() for result in explain_all(detector, ANSWERS)] == expected
    strict = detector.with_decoder(Decoder(threshold=2))
    assert not any(result.spans for result in explain_all(strict, ANSWERS))
    monkeypatch.delattr(Detector, "predict")
    assert [result.as_json() for result in explain_all(detector, ANSWERS)] == expected


def test_a_guess_has_no_kind(taught):
    [span] = Detector.load(taught).detect("Why?", "9", guess=True).spans
    assert (span.kind, span.evidence) == (None, None)


def test_a_detector_that_saw_one_kind_cannot_tell(config):
    probe = Trainer(config.changed(adapter={"epochs": 1}), ANSWERS[::2]).fit(MARK_ALL)
    assert {kind for _, kind, _ in told(Detector(probe))} == {None}


def test_going_on_with_plain_labels_keeps_the_reasons(config, taught):
    plain = [replace(record, extra={}) for record in ANSWERS]
    probe = Trainer(continuing(config, str(taught)), plain).fit(MARK_ALL)
    assert told(Detector(probe)) == told(Detector.load(taught))


def test_two_workers_give_the_gradients_of_one(config):
    found = []
    for workers in (1, 2):
        torch.manual_seed(0)
        live = Adapting(config.features, config.adapter.changed(workers=workers))
        torch.manual_seed(0)
        width = live.extractor.width + sum(live.extractor.text_widths.values())
        head = Head(config.head, width, 0).eval()

        def loss(some, activations, head=head):
            return loop.token_losses(head, some, activations, config.training)

        with live.working():
            live.backward(list(map(live.extractor.prepare, ANSWERS[:7])), head, loss, abs, 0)
        found.append(torch.cat([w.grad.flatten() for w in [*live.weights, head.wide.weight]]))
    assert found[0].any()
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_a_longer_training_can_go_on_from_before_a_cool_down(config, tmp_path, monkeypatch):
    longer = config.changed(adapter={"epochs": 3, "cool_down": 1})
    expected, save = Trainer(longer, ANSWERS).fit(MARK_ALL).weights(), resuming.Saved.save_when_due

    def save_and_stop(self, loss):
        save(self, loss)
        if (tmp_path / "adapters.pt").exists():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resuming, "SAVE_SECONDS", 0)
        patch.setattr(resuming.Saved, "save_when_due", save_and_stop)
        Trainer(longer.changed(adapter={"epochs": 2}), ANSWERS).fit(MARK_ALL, tmp_path)
    assert Trainer(longer, ANSWERS).fit(MARK_ALL, tmp_path).weights() == expected


@pytest.mark.parametrize("column", ["soon", '[{"start": 0, "end": 1, "kind": "odd"}]'])
def test_a_bad_column_names_its_record(column):
    with pytest.raises(InputError, match="id 'r7', wrong_spans"):
        wrong_spans(Record("a", id="r7", extra={WRONG_SPANS: column}))


@pytest.mark.parametrize(
    ("found", "counts"),
    [
        ({"kind": "contradicted", "evidence_start": 0, "evidence_end": 60}, [1, 1, 1, 1]),
        ({"kind": "contradicted", "evidence_start": 0, "evidence_end": 3}, [1, 1, 1, 0]),
        ({"kind": "unsupported"}, [1, 0, 1, 0]),
        ({}, [0, 0, 0, 0]),
    ],
)
def test_a_check_counts_right_kinds_and_evidence(found, counts):
    result = Result(ANSWERS[0], [Span(0, 1, "9", 1.0, **found)], None, None, 1.0)
    assert list(reasons(result).values()) == counts
