import datetime
import tracemalloc
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from halluspan.cli.inputs import open_inputs
from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.io.readers import read_records


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_from_pandas(tmp_path):
    answers = ["007", "NA", "", "=1+1 is 3", " é\n中 ", 1984, 2.5]
    frame = pd.DataFrame({"answer": answers, "contexts": [["a", "b"]] * 7, "hard_labels": "[]"})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    assert list(read_records(tmp_path / "a.xlsx")) == [
        Record(str(answer), context="a\n\nb", id=number, labels=Labels())
        for number, answer in enumerate(answers, 1)
    ]


def test_titles_gaps_and_sheets(tmp_path, caplog):
    book = workbook(
        Notes=[["Read me"]],
        May=[
            ["Answers"],
            [],
            [None, "ID", " Answer "],
            [None, 7, "a_x000D_\nb"],
            [],
            [None, 8, "c"],
        ],
        Old=[["answer"], ["hidden"]],
        June=[["answer"], ["d"]],
    )
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    with open_inputs([tmp_path]) as inputs:
        assert [(r.id, r.answer) for r in inputs] == [(7, "a\r\nb"), (8, "c"), (3, "d")]
    [notice] = caplog.messages
    assert "sheet 'Notes', row 1: the answer is missing" in notice


def test_an_answer_merged_over_its_passages_is_one_record(tmp_path):
    rows = [["id", "answer", "context"], [7, "a", "One."], [None, None, "Two."], [8, "a", "Three."]]
    book = workbook(May=[["A title"], *rows])
    for cells in ("A1:C1", "A3:A4", "B3:B4"):
        book["May"].merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert list(read_records(tmp_path / "a.xlsx")) == [
        Record("a", context="One.\n\nTwo.", id=7),
        Record("a", context="Three.", id=8),
    ]


def test_far_empty_cells_are_not_made(tmp_path):
    book = workbook(May=[["answer"], ["a"]])
    book["May"]["XFD1048576"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    tracemalloc.start()
    found = list(read_records(Path(__file__).parents[1] / "fixtures/files/far-empty-cell.xlsx"))
    assert list(read_records(tmp_path / "a.xlsx")) == [Record("a", id=1)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == [Record(f"a{n}", "q", "c", n + 1) for n in range(100)]
    assert peak < 4_000_000


def test_a_folder_gives_the_csv_and_not_its_original(tmp_path, caplog):
    workbook(May=[["answer"], ["a"]]).save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv").write_text("answer\nb\n")
    assert [record.answer for record in read_records(tmp_path)] == ["b"]
    assert "a.xlsx is not read" in caplog.text


@pytest.mark.parametrize(
    ("header", "cell", "shown_as", "message"),
    [
        ("reply", "a", "General", "row 1: the answer is missing.*'reply'"),
        ("answer", 0.5, "0%", "row 2: .*0.5, and how it was written is lost"),
        ("answer", datetime.date(1942, 5, 1), "mmm yyyy", "row 2: the answer must be text"),
    ],
)
def test_bad_sheets(tmp_path, header, cell, shown_as, message):
    book = workbook(May=[[header], [cell]])
    book["May"]["A2"].number_format = shown_as
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=rf"a\.xlsx, sheet 'May', {message}"):
        list(read_records(tmp_path / "a.xlsx"))
