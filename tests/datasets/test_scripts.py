"""The scripts in data/scripts: on made-up files, and on the real ones where there is a copy."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from importlib import import_module

import pytest

from halluspan.data.records import GROUP_COLUMN, LANGUAGES, Record
from halluspan.datasets import download
from halluspan.datasets.contrast import load_cases
from halluspan.datasets.ragtruth import load_ragtruth
from halluspan.datasets.registry import dataset
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.errors import HalluspanError
from halluspan.files import shipped, write_text


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(shipped("data/scripts"))
    return import_module


@pytest.fixture
def pin(tmp_path, monkeypatch):
    """Put a made-up file in place of the pinned ones."""
    monkeypatch.setenv("HALLUSPAN_DATA", str(tmp_path))
    monkeypatch.setitem(download.PINNED, "files", {})

    def put(name, *rows):
        write_text(tmp_path / name, "\n".join(map(json.dumps, rows)))
        download.PINNED["files"][name] = download.file_digest(tmp_path / name)

    return put


def marked(record):
    spans = record.extra[WRONG_SPANS]
    assert record.gold.hard == tuple((span["start"], span["end"]) for span in spans)
    return [(record.answer[span["start"] : span["end"]], span["kind"]) for span in spans]


def test_summedits_marks_the_edits_that_no_faithful_summary_has(script, pin):
    original = "Ida sold two red boats in May."
    edited = {
        "Ida sold 2 red boats in May.": (1, []),
        "Ida sold 2 red boats in June.": (0, ["entity_modification"]),
        "Ida sold two red boats in May at a loss.": (0, ["hallucinated_fact_insertion"]),
        "Bo sold two blue boats in June.": (0, ["entity_modification"]),
    }
    shared = {"doc": "A call.", "original_summary": original}
    rows = [shared | {"summary": s, "label": n, "edit_types": t} for s, (n, t) in edited.items()]
    pin("summedits/summedits_calls.json", rows)
    found = [marked(record) for record in script("summedits").load("train")]
    assert found == [[("June", "contradicted")], [], [("at a loss", "unsupported")]]


def test_quintd_finds_a_span_near_its_offset_or_leaves_the_answer_out(script, pin):
    output = {"in": 'Describe:\n```\n{"rain": 0}\n```', "out": "Rain, then rain and wind."}
    pin("quintd/data/quintd-1/outputs/test/sky/default/m.json", {"generated": [output] * 2})
    errors = [
        {"text": "wind", "start": 22, "type": 1},
        {"text": "rain", "start": 9, "type": 0},
        {"text": "then", "start": 6, "type": 3},
    ]
    lost = [{"text": "snow", "start": 0, "type": 0}]
    rows = [
        {"dataset": "sky", "model": "m", "table_idx": number, "annotations": own}
        for number, own in enumerate([errors, lost])
    ]
    pin("quintd/data/quintd-1/annotations/sky.jsonl", *rows)
    [record] = script("quintd").load("train")
    assert record.context == '{"rain": 0}' and record.gold.hard[0] == (11, 15)
    assert marked(record) == [("rain", "contradicted"), ("wind", "unsupported")]


def test_a_test_source_among_ragtruths_training_answers_stops_the_script(script):
    train = Record("a", context="passages", id="mine", extra={GROUP_COLUMN: "1"})
    for test in (replace(train, context="others"), replace(train, extra={GROUP_COLUMN: "2"})):
        with pytest.raises(HalluspanError, match="mine would be trained on"):
            script("ragtruth_all").keep_apart([train], [test])


def test_the_real_public_sets(script, benchmark_data):
    if not all((benchmark_data / name).is_dir() for name in ("lrp4rag", "summedits", "quintd")):
        pytest.skip("HALLUSPAN_DATA lacks LRP4RAG, SummEdits or QUINTD")
    sets = [script(name).load("train") for name in ("ragtruth_all", "summedits", "quintd")]
    assert [len({record.id for record in records}) for records in sets] == [3505, 3054, 1600]
    assert all(text for records in sets for record in records for text, _ in marked(record))
    test = [r for task in ("qa", "summary", "data2txt") for r in load_ragtruth("test", task)]
    for field in ("question", "context"):
        ours, theirs = ({"".join(getattr(r, field).split()) for r in rs} for rs in (sets[0], test))
        assert ours & theirs <= {""}
    kinds = Counter(kind for record in sets[0] for _, kind in marked(record))
    assert kinds == {"unsupported": 2157, "contradicted": 414}


def test_a_joined_answer_has_one_short_error_and_parts_of_its_own_split(script):
    joined = script("joined")
    for split in ("train", "test"):
        records = joined.load(split)
        allowed = {case.id for name in joined.SOURCES for case in load_cases(split, name)}
        assert {record.lang for record in records} == set(LANGUAGES)
        assert Counter(len(marked(r)) for r in records) == dict.fromkeys((0, 1), len(records) / 2)
        for record in records:
            assert len(record.extra["parts"]) >= 3 and set(record.extra["parts"]) <= allowed
            assert all(len(text) <= joined.LONGEST_SLOT for text, _ in marked(record))


def test_a_description_of_json_is_wrong_where_its_record_differs(script):
    facts = defaultdict(set)
    for record in script("json_records").load("test"):
        data = json.loads(record.context)
        for span in record.extra[WRONG_SPANS]:
            facts[span["kind"]].add(record.context[slice(*span.get("fact", (0, 0)))])
        for weight in re.finditer(r"(?:weighs|weight is) (\d+)", record.answer):
            wrong = weight.span(1) in record.gold.hard
            assert wrong == (int(weight[1]) != data["specs"]["weight_g"])
            facts["weight"].add(wrong)
    assert facts["weight"] == {True, False} and facts["unsupported"] == {""}
    assert {"true", "false", '"closed"'} <= facts["contradicted"]
    assert "null" not in facts["contradicted"]


def test_sums_and_times_are_marked_exactly_when_they_are_wrong(script):
    checked = Counter()
    for record in script("arithmetic").load("test"):
        text = f"{record.context} {record.answer}"
        if found := re.match(r"Labour \D+(\d+)\D+(\d+).* comes to €(\d+)", text):
            rule, right = "sum", int(found[1]) + int(found[2]) == int(found[3])
        elif found := re.match(r"Main.* at (\S+) UTC\..*UTC\+(\d).* at (.+) local", text):
            given = datetime.strptime(found[1], "%H:%M") + timedelta(hours=int(found[2]))
            rule, right = "time", given == datetime.strptime(found[3], "%I:%M %p")
        else:
            continue
        assert right != bool(marked(record)), record.id
        checked[rule, right] += 1
    assert len(checked) == 4


def test_a_written_set_is_read_back_whole_for_training(script, tmp_path, monkeypatch):
    records = script("json_records").load("test")[:24]
    monkeypatch.setattr("sys.argv", ["json_records.py", str(tmp_path)])
    script("export").export("mine", lambda split: records if split == "train" else [])
    [path] = tmp_path.iterdir()
    assert path.name == "mine.train.jsonl" and dataset(str(path)).load("train") == records


@pytest.mark.parametrize("name", ["roles", "tool-calls", "traded"])
def test_a_made_wording_is_right_once_and_wrong_once_and_no_template_is_in_both_splits(name):
    train, test = map(dataset(name).load, ("train", "test"))
    assert not {r.extra[GROUP_COLUMN] for r in train} & {r.extra[GROUP_COLUMN] for r in test}
    assert 3 * sum(record.lang != "en" for record in train) >= len(train) > 900
    for one, other in zip(test[::2], test[1::2], strict=True):
        assert one.answer == other.answer and one.context != other.context, one.id
        assert bool(one.gold.hard) != bool(other.gold.hard) and "⟦" not in one.answer + one.context


def test_a_role_points_to_the_value_that_the_answer_should_have(script):
    template = (
        "date | sent: {b} / came: {a} | When did it come? | It came on {a}. | It left on {b}."
    )
    checked = 0
    for number in range(40):
        record = script("roles").made_case(str(number), "en", "swap", template).render({1}, (), "x")
        [span] = record.extra[WRONG_SPANS]
        expected = "sent" if "left" in record.answer else "came"
        assert record.context[slice(*span["evidence"])].startswith(expected)
        checked += expected == "sent"
    assert 0 < checked < 40
