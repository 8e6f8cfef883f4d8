import json
import logging
import os

import pytest

from halluspan.data.records import LANGUAGES, Record
from halluspan.datasets.sample import BUNDLED
from halluspan.errors import InputError
from halluspan.evidence import folder as folder_module
from halluspan.evidence.documents import read_documents
from halluspan.evidence.folder import Folder
from halluspan.evidence.retrieve import Retriever
from halluspan.evidence.source import Hit


@pytest.fixture
def documents(quick, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    (folder / "tower.txt").write_text("The Vell Tower is 84 metres tall.")
    (folder / "lake.txt").write_text("Lake Orm freezes in winter.")
    return folder


def found(folder, query):
    return [hit.url for hit in Folder(folder).search(query, "en", 50)]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents(tmp_path / name, tmp_path))


def test_the_right_document_is_found_in_all_14_languages(documents):
    rows = [json.loads(line) for line in (BUNDLED / "sample.jsonl").read_bytes().splitlines()]
    for number, row in enumerate(rows):
        (documents / f"x{number}x.txt").write_text(row["context"], encoding="utf-8")
    records = [Record(row["answer"], row["question"], lang=row["lang"]) for row in rows]

    def missed(**options):
        results = Retriever(documents, **options).retrieve(records)
        pairs = zip(rows, results, strict=True)
        return [row["id"] for row, result in pairs if row["context"] not in result.record.context]

    assert {row["lang"] for row in rows} == set(LANGUAGES)
    assert missed() == []
    # A Catalan document shares a longer word with one Spanish question, and ranks above its own.
    assert len(missed(results=1)) <= 1


def test_only_matching_passages_are_hits(documents):
    assert found(documents, "How tall is the tower?") == ["tower.txt"]
    assert found(documents, "qqq") == found(documents, "?") == []


def test_a_passage_at_the_end_of_a_long_file_is_found(documents):
    filler = " ".join(f"Bed {n} holds roses." for n in range(100, 1100))
    (documents / "long.md").write_text(f"{filler} The keeper is a heron.")
    [hit] = Folder(documents).search("Who is the keeper, a heron?", "en", 1)
    assert hit.text.endswith("a heron.") and len(hit.text) <= folder_module.PASSAGE


def test_the_index_is_cached(documents, monkeypatch):
    first = Folder(documents).search("lake", "en", 3)
    monkeypatch.delattr(folder_module, "read_documents")
    assert Folder(documents).search("lake", "en", 3) == first != []


def test_a_retriever_notices_added_changed_and_removed_files(documents):
    retriever = Retriever(documents)

    def texts():
        return [hit.text for hit in next(retriever.retrieve([Record("Orm")])).hits]

    lake = documents / "lake.txt"
    assert texts() == ["Lake Orm freezes in winter."]
    lake.write_text("Lake Orm freezes in autumn.")
    os.utime(lake, (1, 1))
    assert texts() == ["Lake Orm freezes in autumn."]
    lake.unlink()
    assert texts() == []
    (documents / "deep").mkdir()
    (documents / "deep" / "NEW.TXT").write_text("Orm is dry.")
    assert texts() == ["Orm is dry."]


def test_a_damaged_index_is_rebuilt(documents, quick):
    Folder(documents)
    [index] = quick.rglob("*.zip")
    whole = index.read_bytes()
    flips = [
        whole[:i] + bytes([whole[i] ^ 0xFF]) + whole[i + 1 :] for i in range(0, len(whole), 97)
    ]
    for damaged in (b"", whole[:300], whole.replace(b"84", b"48"), *flips):
        index.write_bytes(damaged)
        assert Folder(documents).search("tower", "en", 3)[0].text.endswith("84 metres tall.")


def test_other_files_are_reported_and_hidden_ones_ignored(documents, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("halluspan"), "propagate", True)
    (documents / "paper.pdf").write_bytes(b"%PDF")
    (documents / "._lake.txt").write_bytes(b"\0\5\26\7")
    (documents / "empty.txt").touch()
    (documents / "loop").symlink_to(documents)
    assert found(documents, "lake") == ["lake.txt"]
    assert "1 file(s) are not searched, such as paper.pdf" in caplog.text


def test_a_folder_without_text_is_refused(quick, tmp_path):
    with pytest.raises(InputError, match="no text to search"):
        Folder(tmp_path)


def test_html_gives_its_title_and_visible_text(tmp_path):
    page = (
        "<html><head><title>Vell &amp; Orm</title><style>p {}</style><body><nav>Home</nav>"
        "<script>if (a<b) go()</script><h1>Facts</h1><p>It is <b>8</b>4\nmetres.<br>Red."
        "<table><tr><td>Built<td>1900<tr><td>Sold<td>1950</table>"
    )
    text = "Facts\nIt is 84 metres.\nRed.\nBuilt 1900\nSold 1950"
    assert read(tmp_path, "a.html", page) == [Hit("Vell & Orm", text, "a.html")]


def test_markdown_keeps_link_text_and_joins_wrapped_lines(tmp_path):
    wrapped = (
        "The tower, which stands on the northern shore of the [lake](a_(b).md), is\n84 m tall."
    )
    [document] = read(tmp_path, "a.md", f"# Vell\n\n{wrapped}\n- one\n- two")
    assert document.title == "Vell"
    assert document.text.endswith("shore of the lake, is 84 m tall.\n- one\n- two")


def test_json_lines_give_their_text_but_never_an_answer(tmp_path):
    lines = [
        '{"Title": "T", "text": "One\u2028two", "url": "https://example.org/"}',
        "",
        '{"answer": "Wrong.", "context": ["Three.", "Four."]}',
        '"Five."',
    ]
    assert read(tmp_path, "a.jsonl", "\r\n".join(lines)) == [
        Hit("T", "One\u2028two", "https://example.org/"),
        Hit("", "Three.\n\nFour.", "a.jsonl#2"),
        Hit("", "Five.", "a.jsonl#3"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": ', "JSON"),
        ('{"answer": "A."}', "no text"),
        ('{"text": {"a": 1}}', "must be text"),
    ],
)
def test_a_bad_json_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl.{{1,7}}2: .*{cause}"):
        read(tmp_path, "a.jsonl", f'{{"text": "Fine."}}\n{line}\n')


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "jsonl"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "मीनार ऊँची है।"),
        ("utf-16", "塔高84米。"),
        ("utf-16-le", "Der Turm ist größer."),
        ("cp1252", "La forêt est à côté de l’église."),
        ("cp1250", "Řeka teče přes město."),
        ("cp1256", "يقع البرج في المدينة."),
        ("gb18030", "这座塔在城市的北边。"),
    ],
)
def test_documents_are_read_as_people_save_them(tmp_path, suffix, encoding, text):
    content = json.dumps({"text": text}, ensure_ascii=False) if suffix == "jsonl" else text
    [document] = read(tmp_path, f"a.{suffix}", f"{content}\r\n".encode(encoding))
    assert document.text.strip("\n") == text


def test_a_page_is_read_in_the_encoding_that_it_declares(tmp_path):
    page = '<meta charset="ISO-8859-2"><p>Šest věží'.encode("iso8859-2")
    assert read(tmp_path, "a.html", page)[0].text == "Šest věží"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("é\né\n".encode() + b"\xff", ", line 3: not utf-8"), (b"PK\3\4\0\0a", ": not a text file")],
)
def test_an_unreadable_document_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"a\.txt{cause}"):
        read(tmp_path, "a.txt", content)


def test_colour_codes_and_padding_are_not_text(tmp_path):
    assert read(tmp_path, "a.txt", "\x1b[32mRed\x1b[0m\0\0 roof\x1a")[0].text == "Red roof"
