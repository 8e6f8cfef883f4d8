import json
import re
import tracemalloc
from pathlib import Path

import pytest
from test_detect_command import documents, model, run  # noqa: F401
from test_highlight import TRICKY, Parsed

from halluspan import Record, Span
from halluspan.highlight import Highlight
from halluspan.page import open_page, single_page
from halluspan.text import printable


def written(path, highlights, **about):
    with open_page(path, **about) as add:
        for shown in highlights:
            add(shown)
    return path.read_text(encoding="utf-8")


def cited(start=None, end=None):
    return Span(0, 1, "a", 0.9, "evidence", start, end)


def contexts(page):
    return [Parsed(part.split("</details>")[0]) for part in page.split("</summary>")[1:]]


def test_the_summary_counts_by_language(tmp_path):
    page = written(
        tmp_path / "page.html",
        [
            Highlight(Record("a", lang="en"), [cited(), cited()]),
            Highlight(Record("a", lang="en"), guessing=True),
            Highlight(Record("a", lang="en"), error="no reply"),
            Highlight(Record("a", lang="ar"), [cited()]),
            Highlight(Record("a"), error="no reply"),
        ],
    )
    rows = page.split("</table>")[0].split("<tr>")[1:]
    assert [[node for node in Parsed(row).nodes if node.strip()] for row in rows] == [
        ["Language", "Answers", "Flagged", "Share flagged", "Only guessing", "Not checked"],
        ["All", "5", "2", "66.7%", "1", "2"],
        ["Not given", "1", "0", "–", "0", "1"],
        ["ar", "1", "1", "100.0%", "0", "0"],
        ["en", "3", "1", "50.0%", "1", "1"],
    ]


def test_the_likeliest_errors_come_first_and_ties_keep_their_order(tmp_path):
    shown = [Highlight(Record("#failed"), error="no reply")]
    shown += [Highlight(Record("#guess"), score=1, guessing=True)]
    shown += [Highlight(Record(f"#{n} 北京"), score=n % 3 / 2) for n in range(45)]
    page = written(tmp_path / "page.html", shown)
    order = [f"#{n} 北京" for first in (2, 1, 0) for n in range(first, 45, 3)]
    assert [node for node in Parsed(page).nodes if node[0] == "#"] == [*order, "#guess", "#failed"]
    assert page.count("<section>") == page.count("</section>") == 3


def test_it_names_its_input_and_detector_and_explains_the_score(tmp_path):
    page = written(tmp_path / "page.html", [], input="a.csv", detector="grounded", evidence=None)
    nodes = [node for node in Parsed(page).nodes if node.strip()]
    assert nodes[0] == "Likely hallucinations in a.csv" and "Evidence" not in nodes
    assert nodes[nodes.index("Input") :][:4] == ["Input", "a.csv", "Detector", "grounded"]
    assert "chance that it holds an error" in page


def test_the_context_is_folded_with_its_evidence_marked_in_place():
    context = "In 1937. In 1937.\n\nافتتح عام 1937.\n\nThe end."
    spans = [cited(9, 17), cited(9, 17), cited(29, 39), cited()]
    shown = Highlight(Record("a", context=context, lang="ar"), spans)
    [folded] = contexts(single_page(shown))
    assert folded.text == context
    assert re.findall("<u [^>]*>([^<]*)", single_page(shown)) == ["In 1937.", "1937.", "The"]
    assert [one["dir"] for tag, one in folded.tags if tag == "div"] == ["rtl", "ltr", "ltr"]
    assert ("details", {}) in Parsed(single_page(shown)).tags
    assert "The end." not in shown.html() and not contexts(single_page(Highlight(Record("a"))))


def test_every_field_stays_text_and_nothing_is_loaded(tmp_path):
    def parsed(text):
        record = Record(text, text, text, id=text, lang=text)
        shown = Highlight(record, [Span(0, len(text), text, 0.9, text, 0, len(text))], error=text)
        return Parsed(written(tmp_path / "page.html", [shown], input=text, detector=text))

    tricky = parsed(TRICKY)
    tags = [[tag for tag, _ in one.tags if tag != "span"] for one in (tricky, parsed("abc"))]
    assert tags[0] == tags[1] and "script" not in tags[0]
    assert tricky.text.count(printable(TRICKY)) == 12
    assert not any({"src", "href"} & set(attributes) for _, attributes in tricky.tags)


def test_contexts_do_not_wait_in_memory(tmp_path):
    tracemalloc.start()
    with open_page(tmp_path / "page.html") as add:
        for n in range(200):
            add(Highlight(Record("a", context=f"{n:20000}")))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "page.html").stat().st_size / 10


def test_an_unfinished_page_leaves_the_old_one(tmp_path):
    path = tmp_path / "page.html"
    with open_page(path) as add:
        add(Highlight(Record("old"), error="no reply"))
    before = path.read_text(encoding="utf-8")
    with pytest.raises(KeyboardInterrupt), open_page(path) as add:
        add(Highlight(Record("new")))
        raise KeyboardInterrupt
    assert "Not checked: no reply" in before and before.endswith("</html>")
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == [before]


@pytest.mark.usefixtures("documents")
def test_the_page_shows_the_retrieved_context_after_resuming(run, model):  # noqa: F811
    command = "in.jsonl -o out.jsonl --html page.html --threshold 1e-9 --evidence "
    model.interrupt_at("r3")
    run(command + "docs")
    assert "Resuming after 3 of 6" in run(command + "docs")[2]
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    page = Path("page.html").read_text(encoding="utf-8")
    assert [one.text for one in contexts(page)] == [line["context"] for line in lines]
    assert page.count("It was in 1899.</u>") == 6 and "In 1937." not in page

    run(command + "none")
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("is only guessing") == 6 and not contexts(page)
    assert "is only guessing" in run("-a x")[1]
    assert "is only guessing" not in run("--evidence docs -q When? -a 1899")[1]
