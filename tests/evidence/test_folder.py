import json
import os
import shutil
from pathlib import Path

import pytest

from halluspan.data.records import LANGUAGES, Record
from halluspan.datasets.sample import BUNDLED
from halluspan.errors import InputError
from halluspan.evidence import folder as folder_module
from halluspan.evidence.folder import Folder
from halluspan.evidence.retrieve import Retriever
from halluspan.io.readers import read_records


@pytest.fixture
def documents(quick, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    (folder / "tower.txt").write_text("The Vell Tower is 84 metres tall.")
    (folder / "lake.txt").write_text("Lake Orm freezes in winter.")
    return folder


def indexed(path):
    (folder := Folder(path)).index_without(())
    return folder


def found(folder, query):
    return [hit.url for hit in indexed(folder).search(query, "en", 50)]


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
    [hit] = indexed(documents).search("Who is the keeper, a heron?", "en", 1)
    assert hit.text.endswith("a heron.") and len(hit.text) <= folder_module.PASSAGE


def test_the_index_is_cached(documents, monkeypatch):
    first = indexed(documents).search("lake", "en", 3)
    monkeypatch.delattr(folder_module, "read_documents")
    assert indexed(documents).search("lake", "en", 3) == first != []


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


def test_the_file_that_records_come_from_is_no_evidence_for_them(documents):
    (documents / "chats.csv").write_text("question,reply\nHow tall?,The Vell Tower is 12 m tall.")
    records = list(read_records(documents / "chats.csv", columns={"answer": "reply"}))
    [result] = Retriever(documents).retrieve(records)
    assert [hit.url for hit in result.hits] == ["tower.txt"]


def test_a_damaged_index_is_rebuilt(documents, quick):
    indexed(documents)
    [index] = quick.rglob("*.zip")
    whole = index.read_bytes()
    flips = [
        whole[:i] + bytes([whole[i] ^ 0xFF]) + whole[i + 1 :] for i in range(0, len(whole), 389)
    ]
    for damaged in (b"", whole[:300], whole.replace(b"84", b"48"), *flips):
        index.write_bytes(damaged)
        assert indexed(documents).search("tower", "en", 3)[0].text.endswith("84 metres tall.")


def test_other_files_are_reported_and_hidden_ones_ignored(documents, notices):
    (documents / "talk.pptx").write_bytes(b"PK")
    (documents / "._lake.txt").write_bytes(b"\0\5\26\7")
    (documents / "empty.txt").touch()
    (documents / "loop").symlink_to(documents)
    assert found(documents, "lake") == ["lake.txt"]
    assert "1 file(s) are not searched, such as talk.pptx" in notices()[0]


def test_a_folder_without_text_is_refused(quick, tmp_path):
    with pytest.raises(InputError, match="no text to search"):
        indexed(tmp_path)


def test_pdf_and_word_files_are_searched_and_the_unreadable_named_in_every_run(documents, notices):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/documents", documents, dirs_exist_ok=True)
    for _ in range(2):
        folder = indexed(documents)
        assert folder.search("turbines in megawatts", "en", 1)[0].url == "dam.pdf"
        assert "| Skua | 2011 | 410 |" in folder.search("Seats of the Skua", "en", 1)[0].text
    assert notices()[:4] == notices()[4:]
    named = ["encrypted.docx", "encrypted.pdf", "partly-scanned.pdf", "scanned.pdf"]
    assert all(name in notice for name, notice in zip(named, notices()[:4], strict=True))


def test_a_row_far_down_a_table_comes_with_its_header(documents):
    rows = "".join(f"Pier {n},{n + 5000},{n % 7}\n" for n in range(500))
    (documents / "piers.csv").write_text(f"Name,Length (m),Cranes\n{rows}")
    [result] = Retriever(documents, results=1).retrieve([Record("Pier 432 is 5432 m long.")])
    lines = result.record.context.splitlines()
    assert lines[:2] == ["piers", "| Name | Length (m) | Cranes |"]
    assert "| Pier 432 | 5432 | 5 |" in lines and len(lines) < 40
