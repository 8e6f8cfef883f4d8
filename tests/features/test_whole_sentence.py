"""A span's evidence is a whole sentence, wherever the context's lines were broken."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.features.structure import whole_passages
from halluspan.text import whole_sentence

SENTENCES = [
    "The ferry leaves the northern pier twice a day and carries bicycles free of charge.",
    "In winter it runs only on weekdays, unless the harbour has frozen over.",
    "Tickets are sold on board.",
]


def shown(context):
    places = (whole_sentence(context, one.start, one.end) for one in whole_passages(context))
    return [context[start:end] for start, end in dict.fromkeys(places)]


@given(st.integers(12, 100), st.sampled_from(["\n", "\r\n", " \n", "\n  "]))
def test_wrapping_a_paragraph_changes_no_sentence(width, line_end):
    context = line_end.join(textwrap.wrap(" ".join(SENTENCES), width))
    assert [" ".join(text.split()) for text in shown(context)] == SENTENCES


@pytest.mark.parametrize(
    "sentence",
    [
        "The paint with-\nstands tempera-\ntures of 90 degrees.",
        "Die Fähre verlässt den nördlichen Anleger zweimal am Tag und nimmt\nFahrräder mit.",
        "The paint on the northern wall withstands temperatures of up to\n90 degrees.",
    ],
)
def test_a_break_inside_a_word_or_before_a_capital_or_a_number(sentence):
    assert shown(f"Paint\n\n{sentence} It is grey.") == ["Paint", sentence, "It is grey."]


@pytest.mark.parametrize(
    "lines",
    [
        ["Opening hours", "We open at nine."],
        ["Ada: we could move the whole launch to the second week of May", "Ben: Agreed."],
        ["colour: grey", "note: dries in an hour."],
        ["- the pier that stands at the northern end of the old harbour", "- the quay."],
        ["starting the server", "listening on port 80"],
    ],
)
def test_lines_that_stand_alone_stay_alone(lines):
    assert shown("\n".join(lines)) == lines


def test_a_field_of_json_stays_a_field():
    assert shown('{"name": "Quay", "note": "It is old."}') == [
        '"name": "Quay"',
        '"note": "It is old."',
    ]
