"""What the entailment model reads: whole evidence, and the answer's claims a few at a time."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.data.records import Record
from halluspan.features.extractor import Extractor
from halluspan.features.parts import without_markup
from halluspan.features.passages import Passages
from halluspan.features.structure import whole_passages
from halluspan.probe.recipes import GROUNDED

PIECES = [
    "北京", "مرحبا", "क्षत्रिय", "😀", "the", "[SEP]", "[1]", "【2】", "**", "- ", "1. ", "2. ", "`",
    "e\u0301", "-4", " ", "\n", "\r\n", "\n\n", "\t", "\x00", "\ud83d", ".", ":", ",", "|", "---",
    "{", "}", "[", "]", '"', "'", '{"a": ', '"b"', "\\u00e9", "\\ud83d", "\\", "a,b,c\n", "# ",
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=90).map("".join)
FILLER = "\n\n".join(f"Field {n} of the farm grows barley and oats." for n in range(4600))


@pytest.fixture(scope="module")
def extractor():
    return Extractor(GROUNDED.features.changed(window=128))


def read(extractor, record, part):
    windows = extractor.prepare(record).windows
    return [extractor.tokens.text(w.ids[slice(*getattr(w, part))]).strip() for w in windows]


@given(answer=texts, question=texts, context=texts)
def test_windows_fit_and_every_letter_of_a_claim_is_read(extractor, answer, question, context):
    example = extractor.prepare(Record(answer, question, context))
    assert all(len(window.ids) <= 128 for window in example.windows)
    assert sum(w.answer[1] - w.answer[0] for w in example.windows) == len(example)
    assert len(example.text_features) == len(example) and np.isfinite(example.text_features).all()
    covered = {place for start, end in example.offsets for place in range(start, end)}
    assert {p for p in without_markup(answer, context).starts if answer[p].isalpha()} <= covered


@given(texts)
def test_passages_stand_in_order_where_they_say(context):
    edges = [edge for p in whole_passages(context) for edge in (p.start, p.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(context) for edge in edges)


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (
            "See https://a.org/x_(y)?z=1 [2]. It is -4 °C.",
            ["See https://a.org/x_(y)?z=1 [2].", "It is -4 °C."],
        ),
        ("**Note:** 2**3 is 8.", ["Note: 2**3 is 8."]),
        ("Caf\\u00e9 \\u5317\\u4eac", ["Café 北京"]),
        (
            "| Plan | Fee | Users |\n|---|---|---|\n| A | -3 | 5 |\n| B | 9 | |",
            ["Plan: A, Fee: -3, Users: 5", "Plan: B, Fee: 9"],
        ),
        (
            'city,2022,2023\r\n"Oslo, N",1,2\r\nThe end.',
            ["city: Oslo, N, 2022: 1, 2023: 2", "The end."],
        ),
        ("Paris, Rome, Oslo\nBern, Riga, Kyiv", ["Paris, Rome, Oslo", "Bern, Riga, Kyiv"]),
        ("02:00 | INFO | up\n02:05 | WARN | down", ["02:00 | INFO | up", "02:05 | WARN | down"]),
        (json.dumps({"名": "北京", "open": False}), ["名: 北京", "open: false"]),
        (
            json.dumps({"rows": [{"a": 1, "b": -2.5}, {"a": 3, "b": None}]}, indent=1),
            ["rows: a: 1, b: -2.5", "rows: a: 3, b: null"],
        ),
        (
            f"Result: { {'tags': ['x', 'y'], 'ok': True} } Done.",
            ["Result:", "tags: x, y", "ok: True", "Done."],
        ),
        ('{"a": 1, "b": 2, "c": "cut o', ["a: 1", "b: 2", ', "c": "cut o']),
        ('Use {"braces" like this}.', ['Use {"braces" like this}.']),
    ],
)
def test_evidence_reaches_the_model_whole(context, expected):
    assert Passages(context, whole=True).texts == expected


def test_a_long_json_text_is_read_as_sentences_with_their_places():
    sentences = ["Zoë " + "really " * 25 + "liked it.", 'She said "naïve".']
    context = json.dumps({"name": "Inn", "review": " ".join(sentences)})
    passages = Passages(context, whole=True)
    assert passages.texts == ["name: Inn", f"review: {sentences[0]}", sentences[1]]
    assert [json.loads(f'"{text}"') for text in passages.originals[1:]] == sentences


def test_a_fact_keeps_what_it_is_about():
    passages = Passages(
        "staging:\n  replicas: 2\nlive:\n  replicas: 2\n\nAda wrote. She left.", True
    )
    leads = [None if n is None else passages.texts[n] for n in passages.leads]
    assert leads == [None, "staging:", "staging:", "live:", None, "Ada wrote."]


@pytest.mark.parametrize(
    "answer",
    [
        "**It opened** in *1937* [1]. It is `red` [2, 3].",
        "It opened in 1937【1†source】.[^2] It is red (Passage 2).",
        "## It opened in 1937[doc1].\n- It is red [Source 2].",
        "1. It opened in 1937.\n2. It is red.",
    ],
)
def test_citation_marks_and_markdown_are_no_claims(extractor, answer):
    assert read(extractor, Record(answer), "answer") == ["It opened in 1937. It is red."]


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("The mean was 54, 95% CI [31, 77].", "The mean was 54, 95% CI 51 to 57."),
        ("The 95% CI [3, 7] is wide.", "[1] It has a CI (5, 6).\n[3] a\n[7] b"),
        ("The scores were [1, 2, 3].", "They got [4, 5, 6]."),
        ("It returns [5].", "The call returns [7]."),
        ("The answer is [42].", "The answer is 41."),
        ("得分是[12, 45]。", ""),
        ("区间是【31, 77】，见【2024年】报告。", ""),
        ("It holds 10**6 litres.", ""),
        ("Read `items[2]` first.", ""),
        ("[2]", ""),
        ("> 5 mg is safe.\n> $3 is dear.", ""),
    ],
)
def test_values_in_brackets_and_comparisons_are_claims(answer, context):
    assert without_markup(answer, context).text == answer.replace("`", "")


@pytest.mark.parametrize(
    ("mark", "context"),
    [
        (" [1]", "It is tall [4]."),
        ("[12][14]", "It is tall.[3]"),
        (" [1, 2]", "[1] It is [4, 5] m.\n[2] It is tall."),
        (" [31, 77]", "[31] It is tall.\n[77] So tall."),
        (" [2-4]", "It is tall."),
        ("【3】", "It is tall."),
        ("\u200e", ""),
    ],
)
def test_numbers_that_could_name_passages_are_citations(mark, context):
    assert without_markup(f"> It is tall{mark}.", context).text == "It is tall."


@pytest.mark.parametrize("answer", ["3. Mai 1990", "-4 °C", "3*4 or 3 * 4", "From [0, 5]"])
def test_what_only_looks_like_markup_stays(answer):
    assert without_markup(answer).text == answer


def test_each_part_is_whole_sentences_with_its_own_evidence(extractor):
    answer = "Otters juggle smooth pebbles. " * 3 + "Volcanoes erupt dark basalt. " * 3
    record = Record(
        answer,
        "",
        f"{FILLER[:900]}.\n\nOtters hold pebbles.\n\n{FILLER[900:]}\n\nVolcanoes emit basalt.",
    )
    parts, evidence = read(extractor, record, "answer"), read(extractor, record, "evidence")
    assert " ".join(parts) == answer.strip() and all(part.endswith(".") for part in parts)
    assert "Otters" in evidence[0] and "Volcanoes" not in evidence[0]
    assert "Volcanoes" in evidence[-1] and "Otters" not in evidence[-1]


def test_a_sentence_at_the_end_of_a_long_context_comes_with_its_subject(extractor):
    end = "Skerry Light is a tower. Gulls nest there. Few visit. It rains. It was lit in 1811."
    record = Record("It was lit in 1911.", "When?", f"{FILLER}\n\n{end}")
    [evidence] = read(extractor, record, "evidence")
    assert len(FILLER) > 200_000 and "lit in 1811" in evidence and "Skerry Light" in evidence


def test_a_copied_sentence_takes_less_evidence_than_a_new_one(extractor):
    copied, new = (
        len(read(extractor, Record(answer, "", FILLER[:5000]), "evidence")[0])
        for answer in (
            "Field 7 of the farm grows barley and oats.",
            "Cereals thrive on plot seven.",
        )
    )
    assert copied < new / 2
