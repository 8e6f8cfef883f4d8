import csv
import datetime
import errno
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.data.records import Labels, Record
from halluspan.errors import InputError
from halluspan.io import table_writers
from halluspan.io.readers import read_records
from halluspan.io.writers import record_row, refuse_overwrite, with_columns, write_rows

FORMATS = ["jsonl", "jsonl.gz", "csv", "tsv", "csv.gz", "parquet"]
PIECES = [*"=+-@'\"\\,;\t\r\n \x1b\x00\x9b\u2028\ufeff\udc80a5é中😀", "\\u001b", "NA", "```", "id"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@pytest.mark.parametrize("kind", FORMATS)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, kind, texts):
    records = [
        Record(answer, other, f"{other}x", f"={n}", "en", Labels.from_hard([(0, len(answer))]))
        for n, (answer, other) in enumerate(texts)
    ]
    path = tmp_path_factory.getbasetemp() / f"round.{kind}"
    write_rows(map(record_row, records), path)
    assert list(read_records(path)) == records


def test_text_is_no_formula_or_escape(tmp_path, capsys):
    texts = ["=1+1", " +A1", "-A1", "@A1", "\tx", "\x1b[2J", "\x9b2J", "\u202ex", "a\rb"]
    rows = [{"=name": text, "number": -5, "signed": "-1.5"} for text in texts]
    write_rows(rows, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        cells = list(csv.reader(file))
    assert all(row[0].startswith("'") and row[0].replace("\t", "").isprintable() for row in cells)
    assert cells[1][1:3] == ["-5", "-1.5"]
    write_rows(rows, None)
    lines = capsys.readouterr().out.splitlines()
    assert all(line.isprintable() for line in lines)
    assert list(map(json.loads, lines)) == rows


def test_late_columns_and_types(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writers, "_BATCH_BYTES", 1)
    rows = [
        {"id": 1, "spans": [], "n": 1, "empty": {}, "long": 2**60},
        {"id": "b", "spans": [{"start": 1}], "n": 0.5, "long": 0.5, "late": True},
    ]
    write_rows(rows, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "id": ["1", "b"],
        "spans": [[], [{"start": 1}]],
        "n": [1, 0.5],
        "empty": ["{}", None],
        "long": [str(2**60), "0.5"],
        "late": [None, True],
    }
    write_rows(rows, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("id,spans,n,empty,long,late\n")


def test_other_libraries_values_become_json(capsys):
    write_rows([{"a": np.array([1]), "b": float("nan"), "c": datetime.date(2025, 5, 1)}], None)
    assert capsys.readouterr().out == '{"a": [1], "b": null, "c": "2025-05-01"}\n'


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failure_leaves_the_old_output(tmp_path, kind):
    def rows():
        yield {"id": 1}
        raise KeyboardInterrupt

    path = tmp_path / f"out.{kind}"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt):
        write_rows(rows(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    write_rows([], path)
    assert (list(read_records(path)), path.stat().st_mode & 0o777) == ([], 0o600)


def test_devices_are_written_to_not_replaced(capfd):
    write_rows([{"id": 1}], Path(os.devnull))
    write_rows([{"id": 2}], Path("/dev/stdout"))
    assert Path(os.devnull).is_char_device()
    assert capfd.readouterr().out == '{"id": 2}\n'


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_is_reported(tmp_path, kind):
    (tmp_path / f"out.{kind}").symlink_to("/dev/full")
    with pytest.raises(OSError) as error:
        write_rows([{"id": "x" * 100_000}], tmp_path / f"out.{kind}")
    assert error.value.errno == errno.ENOSPC


def test_refuse_overwrite(tmp_path):
    source, new = tmp_path / "in.csv", tmp_path / "new/out.csv"
    source.touch()
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    refuse_overwrite([new, None, os.devnull, os.devnull], [source, "-"])
    for outputs, inputs, message in [
        ([tmp_path / "soft"], [source], "also an input"),
        ([tmp_path / "hard"], [source], "also an input"),
        ([source], [tmp_path], "also an input"),
        ([new, tmp_path / "new/../new/out.csv"], [], "share one file"),
        ([tmp_path], [], "is a folder"),
        ([source / "out.csv"], [], "not a folder"),
        ([tmp_path / "out.xlsx"], [], "cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            refuse_overwrite(outputs, inputs)


def test_the_users_columns_are_kept():
    row = {"ID": "a", "lang": "en-US", "Reply": "x", "answer": "gold", "hard_labels": [[0, 1]]}
    [record] = read_records([row], columns={"answer": "reply"})
    output = {"id": "a", "lang": "en", "hard_labels": []}
    assert with_columns(output, replace(record, context="found")) == output | {
        "input_lang": "en-US",
        "Reply": "x",
        "answer": "gold",
        "input_hard_labels": [[0, 1]],
    }
    assert list(read_records([record_row(record)])) == [record]
