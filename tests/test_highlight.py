import io
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from halluspan import Record, Result, Span, highlight
from halluspan.data.records import Labels
from halluspan.highlight import marked_html
from halluspan.text import GRAPHEME, as_read, printable

TRICKY = '<img src=x>"&amp; [bold]b[/bold] :smile: $x$ \\(y\\) \x1b[2J\u202e\ud800'


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.nodes, self.marks, self.tags, self.inside = [], [], [], False
        self.feed(page)
        self.close()
        self.text = "".join(self.nodes)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "mark":
            self.marks.append("")
            self.inside = True
        if tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag):
        self.inside &= tag != "mark"

    def handle_data(self, data):
        self.nodes.append(data)
        if self.inside:
            self.marks[-1] += data


def result(answer, start, end, evidence=None, **fields):
    labels = Labels.from_hard([(start, end)])
    spans = [Span(start, end, answer[start:end], 0.87, evidence)]
    return Result(
        Record(answer, **fields), spans, 0.9 * labels.mask(len(answer)), labels, 0.9 * bool(spans)
    )


def printed(shown, **options):
    console = Console(file=io.StringIO(), width=200, _environ={}, **options)
    console.print(shown)
    return console.file.getvalue()


@given(
    st.text("aA <&$\\\r\n\x1bلاि्क", max_size=20),
    st.lists(st.tuples(st.integers(-2, 22), st.integers(-2, 22)), max_size=4),
)
def test_any_spans_leave_the_text_whole(text, spans):
    assert Parsed(marked_html(text, spans, "en")).text == printable(text)


@pytest.mark.parametrize(
    ("text", "spans", "marks"),
    [
        ("one two three", np.array([(8, 13), (0, 2), (1, 3), (5, 5)]), ["on", "e", "three"]),
        ("a\n\nb", [(0, 4)], ["a\n\nb"]),
        ("北京是首都", [(0, 2)], ["北京"]),
        ("किताब", [(1, 2)], ["कि"]),
        ("क्षेत्र", [(0, 1)], ["क्षे"]),
        ("سلام", [(2, 3)], ["لا"]),
        ("cafe\u0301s", [(3, 4), (4, 5)], ["e\u0301"]),
    ],
)
def test_marks_cover_whole_clusters(text, spans, marks):
    assert Parsed(marked_html(text, spans)).marks == marks


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("Microsoft Windows نظام", "ar", ("ar", "rtl")),
        ("An English source.", "fa", ("fa", "ltr")),
        ("BBC شبكة إخبارية", "und", ("", "rtl")),
        ("Microsoft Windows Server نظام.", "und", ("", "rtl")),
        ("استخدم git commit --amend --no-edit.", "und", ("", "rtl")),
        ("1. iPhone 15 Pro Max گوشی است.", "und", ("", "rtl")),
        ("The capital is القاهرة الكبرى today.", "und", ("", "ltr")),
        ("北京的阿拉伯语是 بكين", "und", ("", "ltr")),
        ("The word سلام means peace.", "en", ("en", "ltr")),
        ("北京", "zh", ("zh", "ltr")),
        ("x", '"><b>', ("", "ltr")),
    ],
)
def test_language_and_direction(text, lang, expected):
    [(_, attributes)] = Parsed(marked_html(text, [], lang)).tags
    assert (attributes["lang"], attributes["dir"]) == expected


def test_each_line_has_its_own_direction_and_a_mark_may_cross_them():
    text = "It is a long line in plain English.\nيعمل على Microsoft Windows.\n\n42"
    shown = Parsed(marked_html(text, [(27, 40)]))
    assert [one["dir"] for tag, one in shown.tags if tag == "div"] == ["ltr", "rtl"]
    assert shown.text == text and shown.marks == ["English.\n", "يعمل"]


@pytest.mark.parametrize("view", [printed, Result._repr_html_, Result.to_html])
def test_every_view_shows_a_kind_and_a_source_where_there_is_one(view):
    plain = result("In 1942.", 3, 7, "In 1937.")
    span = replace(plain.spans[0], kind="contradicted", source="kb/bridge.txt")
    full = view(replace(plain, spans=[span]))
    assert all(part in full for part in ("contradicted", "In 1937.", "kb/bridge.txt"))
    assert not any(word in view(plain) for word in ("Kind", "kind:", "Source", "source:", "None"))


def test_a_notebook_shows_question_marks_probability_and_evidence():
    shown = Parsed(result("It opened in 1942.", 13, 17, "In 1937.", question="When?")._repr_html_())
    assert shown.marks == ["1942"]
    assert all(part in shown.text for part in ("When?", "0.87", "In 1937.", "1 span, score 0.90"))


def test_a_listed_span_never_starts_with_a_loose_vowel_sign():
    shown = result("किताब", 1, 3)
    assert Parsed(shown._repr_html_()).nodes.count("किता") == 2
    assert "1-3  किता\n" in printed(shown)


def test_every_field_stays_text_in_html():
    plain = Parsed(result("abc", 0, 3, "e", question="q", id="i", lang="en").to_html())
    page = result(TRICKY, 0, len(TRICKY), TRICKY, question=TRICKY, id=TRICKY, lang=TRICKY).to_html()
    shown = Parsed(page.encode().decode())
    tags = [[tag for tag, _ in one.tags if tag != "span"] for one in (shown, plain)]
    assert tags[0] == tags[1]
    assert shown.text.count(printable(TRICKY)) == 6
    assert all(len(node) == 1 for node in shown.nodes if "$" in node or "\\" in node)
    assert not any({"src", "href"} & set(attributes) for _, attributes in shown.tags)


@pytest.mark.parametrize("options", [{}, {"force_terminal": True, "no_color": True}])
def test_without_colour_the_terminal_has_brackets(options):
    text = printed(result("It opened in 1942.", 13, 17, "In 1937.", question="When?"), **options)
    assert all(part in text for part in ("When?", "in [[1942]].", "0.87  13-17", "In 1937."))


def test_with_colour_the_terminal_has_none():
    text = printed(result("It opened in 1942.", 13, 17), force_terminal=True)
    assert "in \x1b[7;31m1942\x1b[0m." in text


def test_a_bracket_never_splits_an_arabic_word():
    assert "في [[القاهرة]]، مصر" in printed(result("في القاهرة، مصر", 5, 8))


def test_every_field_stays_text_in_the_terminal():
    text = printed(result(TRICKY, 0, len(TRICKY), TRICKY, question=TRICKY))
    assert text.count(printable(TRICKY)) == 4


@pytest.mark.parametrize("context", ["In 1937.", " "])
def test_every_view_says_what_is_flagged_and_what_is_guessed(context):
    flagged = result("In 1942.", 3, 7, context=context)
    clean = replace(flagged, spans=[])
    for view in (printed, Result._repr_html_, Result.to_html):
        assert "Flagged. 1 span" in view(flagged) and "Not flagged. No spans" in view(clean)
        assert ("only guessing" in view(clean)) == (context == " ")


@given(st.text("🇫🇷a\u0301\u200d\u0600\n👩", max_size=12))
def test_the_short_cut_for_flags_keeps_the_graphemes(text):
    for pattern in (highlight._CLUSTER, highlight._TERMINAL_CLUSTER, GRAPHEME):
        assert pattern.findall(text) == regex.findall(r"\X", text)


def test_a_long_run_of_flags_is_no_burden():
    """In quadratic time, this would take longer than all other tests together."""
    flags = "🇫🇷" * 250_000
    assert as_read(flags + "e\u0301").text == flags + "é"
    assert Parsed(marked_html(flags + "🇩🇪", [(500_001, 500_002)])).marks == ["🇩🇪"]
    assert highlight._TERMINAL_CLUSTER.findall(flags) == ["🇫🇷"] * 250_000
