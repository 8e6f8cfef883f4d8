import json
from collections import Counter
from itertools import groupby

import pytest

from halluspan.data.records import GROUP_COLUMN, LANGUAGES
from halluspan.datasets import ragtruth
from halluspan.datasets.contrast import SLOT, Case, load_cases, load_contrast
from halluspan.datasets.registry import DATASETS, dataset
from halluspan.datasets.wrong_spans import WRONG_SPANS, wrong_spans
from halluspan.errors import InputError

CASES = load_cases("train") + load_cases("test")
FERRY = Case(
    "ferry", "en", "documents", "When?", "Boats go at ⟦1|9:00|10:00⟧.⟦2| Tea is free.|⟧",
    "At ⟦1|nine|ten⟧.⟦2| Tea costs nothing.|⟧", ("value", "added"),
)  # fmt: skip


@pytest.mark.parametrize(
    ("in_context", "in_answer", "marked", "kind"),
    [
        ({1, 2}, {1, 2}, [], ""),
        ({1}, (), ["nine"], "value"),
        ((), {1}, ["ten"], "value"),
        ({2}, (), ["Tea costs nothing."], "added"),
        ((), {2}, [], ""),
    ],
)
def test_exactly_the_slots_that_differ_are_wrong(in_context, in_answer, marked, kind):
    record = FERRY.render(in_context, in_answer, "x")
    assert [record.answer[start:end] for start, end in record.gold.hard] == marked
    assert record.extra["kind"] == kind and "⟦" not in record.answer + record.context


@pytest.mark.parametrize(
    ("context", "kind", "evidence", "fact"),
    [
        ("Hi. Bus: ⟦1|ten|nine⟧. Boat: ⟦1|nine|ten⟧.", "contradicted", "Boat: ten.", "ten"),
        ("Boat: ⟦1|9:00|10:00⟧\nBus: ⟦1|10:00|9:00⟧", "contradicted", "Boat: 10:00", "10:00"),
        ("Hi.⟦1| Boats go at nine.|⟧ Tea is free.", "unsupported", None, None),
        ('{"boat": ⟦1|"9:00"|null⟧}', "unsupported", None, None),
    ],
)
def test_a_wrong_span_says_why(context, kind, evidence, fact):
    record = Case("ferry", "en", "", "", context, "At ⟦1|nine|ten⟧.").render({1}, (), "x")
    [span] = record.extra[WRONG_SPANS]
    assert (span["start"], span["end"], span["kind"]) == (3, 7, kind)
    found = [record.context[slice(*span[k])] if k in span else None for k in ("evidence", "fact")]
    assert found == [evidence, fact]


@pytest.mark.parametrize("name", ["contrast", "brief", "tables", "swaps", "additions", "everyday"])
def test_every_case_is_well_formed(name):
    cases = load_cases("train", name) + load_cases("test", name)
    assert {case.lang for case in cases} == set(LANGUAGES)
    for case in cases:
        in_answer, in_context = SLOT.findall(case.answer), SLOT.findall(case.context)
        assert len(set(case.slots)) == len(case.slots), case.id
        assert {int(n) for n, _, _ in in_context} == set(case.slots), case.id
        assert all(a and a != b for _, a, b in in_answer), case.id
        assert len(case.kinds) in (0, len(case.slots)), case.id
        assert not {"⟦", "⟧"} & set(SLOT.sub("", case.context + case.answer) + case.question)


def test_a_fifth_of_every_language_is_held_out():
    held_out, every = Counter(c.lang for c in load_cases("test")), Counter(c.lang for c in CASES)
    assert set(every) == set(LANGUAGES) and len({case.context for case in CASES}) == len(CASES)
    assert all(abs(5 * held_out[lang] - count) < 10 for lang, count in every.items())
    assert len(CASES) >= 1200


def test_each_wording_is_trained_on_as_right_and_as_wrong():
    units = groupby(load_contrast("train"), lambda r: (r.id[:-2], r.answer))
    pairs = [unit for unit in (list(records) for _, records in units) if len(unit) > 1]
    assert len(pairs) > 3000
    for one, other in pairs:
        assert one.context != other.context and bool(one.gold.hard) != bool(other.gold.hard), one.id


def test_the_everyday_cases_hold_out_every_kind_and_language():
    train, test = (load_cases(split, "everyday") for split in ("train", "test"))
    assert {case.lang for case in test} == {case.lang for case in train} == set(LANGUAGES)
    assert {case.kinds[0] for case in test} == {case.kinds[0] for case in train}
    assert len({case.context for case in train + test}) == len(train + test) >= 350
    assert 3 * sum(case.lang != "en" for case in train + test) >= len(train + test)


def test_every_everyday_wording_is_right_once_and_wrong_once_with_its_evidence():
    records = DATASETS["everyday"].load("train") + DATASETS["everyday"].load("test")
    for _, unit in groupby(records, lambda r: (r.id[:-2], r.answer)):
        right, wrong = sorted(unit, key=lambda record: record.gold.hard)
        assert right.context != wrong.context and wrong.gold.hard and not right.gold.hard
        for span in wrong.extra[WRONG_SPANS]:
            (first, last), (start, end) = span["evidence"], span["fact"]
            assert span["kind"] == "contradicted" and first <= start < end <= last, wrong.id


def test_a_replaced_value_points_to_the_passage_that_holds():
    cases = load_cases("train", "everyday") + load_cases("test", "everyday")
    [case] = (case for case in cases if "Gate change" in case.context)
    record = case.render((), {1}, "x")
    [span] = record.extra[WRONG_SPANS]
    assert record.answer[span["start"] : span["end"]] == "B9"
    assert record.context[slice(*span["evidence"])].endswith("please go to C4.")


def test_an_unknown_dataset_names_the_known():
    with pytest.raises(InputError, match=r"'rag'.*benchmark, sample, ragtruth"):
        dataset("rag")


def test_a_file_of_labelled_answers_can_be_named_for_training(tmp_path):
    path = tmp_path / "mine.jsonl"
    path.write_text('{"answer": "At ten.", "context": "At 9.", "hard_labels": [[3, 6]]}')
    [record] = dataset(str(path)).load("train")
    assert record.gold.hard == ((3, 6),) and dataset(str(path)).load("test") == []
    with pytest.raises(InputError, match=r"lost\.jsonl"):
        dataset(str(tmp_path / "lost.jsonl")).load("train")


def test_ragtruths_own_two_files(tmp_path, monkeypatch):
    sources = [
        {"source_id": "1", "task_type": "QA", "source_info": {"question": "q", "passages": "p"}},
        {"source_id": "2", "task_type": "Data2txt", "source_info": {"open": None}},
        {"source_id": "3", "task_type": "Summary", "source_info": "news"},
    ]
    rows = [
        {"id": n, "source_id": source, "split": split, "response": "abcd", "labels": labels}
        for n, (source, split, labels) in enumerate(
            [("1", "test", [{"start": 1, "end": 3}]), ("2", "train", []), ("3", "test", [])]
        )
    ]
    folder = tmp_path / "ragtruth" / "dataset"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HALLUSPAN_DATA", str(tmp_path))
    (folder / "response.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(InputError, match=r"source_info\.jsonl is missing"):
        ragtruth.load_ragtruth("train")
    (folder / "source_info.jsonl").write_text("\n".join(map(json.dumps, sources)))
    [train], [test] = map(ragtruth.load_ragtruth, ("train", "test"))
    assert (train.context, train.gold.hard) == ('{"open": null}', ())
    assert (test.question, test.context, test.gold.hard) == ("q", "p", ((1, 3),))
    (folder / "source_info.jsonl").write_text(json.dumps(sources[0]))
    with pytest.raises(InputError, match=r"response\.jsonl, line 2: no field or source '2'"):
        ragtruth.load_ragtruth("train")


def test_the_real_data_and_that_no_ragtruth_test_answer_is_trained_on(benchmark_data):
    if not (benchmark_data / "faithjudge").is_dir():
        pytest.skip("HALLUSPAN_DATA has no copy of RAGTruth")
    train, test = map(DATASETS["ragtruth"].load, ("train", "test"))
    others = [r for task in ("data2txt", "summary") for r in ragtruth.load_ragtruth("test", task)]
    assert Counter(r.extra["task"] for r in train) == {"qa": 265, "summary": 126}
    assert (len(test), sum(not r.gold.hard for r in test), len(others)) == (900, 740, 900 + 774)
    kinds = Counter(span.kind for record in test for span in wrong_spans(record))
    assert kinds == {"unsupported": 205, "contradicted": 30}
    assert all(span.kind for record in train + others for span in wrong_spans(record))
    assert not {r.context for r in train} & {r.context for r in test + others}
    assert len({(r.extra[GROUP_COLUMN], r.question) for r in test}) == 150
    claims, twins = (DATASETS[name].load("train") for name in ("vitaminc", "corrected"))
    assert (len(claims), sum(bool(r.gold.hard) for r in claims)) == (4000, 2000)
    assert not any("\ufffd" in r.context or "-LRB-" in r.context for r in claims)
    originals = {record.answer for record in DATASETS["benchmark"].load("train")}
    assert len(twins) > 400 and not any(r.gold.hard or r.answer in originals for r in twins)
