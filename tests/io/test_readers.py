import csv
import gzip
import io
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.data.records import Labels, Record, SoftSpan
from halluspan.errors import InputError
from halluspan.io import json_rows
from halluspan.io.opening import InputFile
from halluspan.io.readers import make_record, read_records
from halluspan.io.values import LONGEST, literal

FILES = Path(__file__).parents[1] / "fixtures/files"
ROWS = [
    {
        "id": "a",
        "lang": "fr",
        "answer": ' Né à "Paris", très tôt;\nen 1802. ',
        "hard_labels": [[7, 12]],
    },
    {"id": "b", "lang": "en", "answer": "007", "hard_labels": []},
    {"id": "c", "lang": "de", "answer": "NA", "hard_labels": [[0, 2]]},
    {"id": "d", "lang": "en", "answer": "", "hard_labels": []},
]
RECORDS = [
    Record(r["answer"], id=r["id"], lang=r["lang"], labels=Labels.from_hard(r["hard_labels"]))
    for r in ROWS
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
ARRAY = json.dumps(ROWS, ensure_ascii=False, indent=2)


def table(delimiter=",", **options):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, **options)
    writer.writerows([ROWS[0], *(row.values() for row in ROWS)])
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_records(path, **options))

    return read


def answers(records):
    return [record.answer for record in records]


FORMS = {
    "lines": LINES,
    "crlf lines": LINES.replace("\n", "\r\n\r\n"),
    "joined lines": LINES.replace("}\n", "}", 1) + "\x1a",
    "fenced lines": f"```json\n// note\n{LINES}```\n",
    "array": ARRAY,
    "fenced array": f"```json\n{ARRAY}\n```\n",
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "commas": table(),
    "semicolons": "sep=;\r\n" + table(";"),
    "tabs": table("\t"),
    "quoted": table(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "title": "Answers, May 2025;;\n\n" + table(";") + ";;;\n\n",
    "title like a header": "Answer\nExported today\n" + table(),
    "header in capitals": table().replace("answer,hard_labels", " ANSWER ,Hard Labels"),
    "trailing delimiters": table(lineterminator=",\n"),
    "repeated header": table().replace("c,de", "\ufeffid,lang,answer,hard_labels\nc,de"),
    "title as wide as the table": "Exported,by,the,tool\n" + table(),
    "pandas by column": pd.DataFrame(ROWS).to_json(),
    "pandas by column, indented": pd.DataFrame(ROWS, index=[*"wxyz"]).to_json(indent=2),
    "wrapped array": json.dumps({"count": 4, "data": ROWS}),
    "array two wrappers deep": json.dumps({"run": {"tags": [{"name": "x"}], "samples": ROWS}}),
    "object of lists": json.dumps(pd.DataFrame(ROWS).to_dict("list")),
    "pandas with a schema": pd.DataFrame(ROWS).to_json(orient="table", index=False),
    "fenced table": f"```csv\n{table()}```\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_every_form_gives_the_same_records(read, form, encoding):
    assert read(FORMS[form].encode(encoding)) == RECORDS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_byte_order_mark(read, encoding):
    assert read(LINES.encode(encoding)) == RECORDS
    assert read(FORMS["commas"].encode(encoding), encoding=encoding) == RECORDS


@pytest.mark.parametrize(
    ("encoding", "answer"),
    [
        (
            "cp1252",
            "L’écrivain est né dans la ville de Besançon et il a passé son enfance à Paris.",
        ),
        ("cp1250", "Praha je hlavní město České republiky a leží na řece Vltavě uprostřed Čech."),
        ("cp1256", "القاهرة عاصمة مصر"),
        ("gb18030", "北京是中国的首都。"),
        ("cp1251", "Москва стоит на реке."),
    ],
)
def test_windows_encodings(read, caplog, encoding, answer):
    assert answers(read(f"answer\n{answer}\n{answer}\n".encode(encoding))) == [answer] * 2
    assert "in.txt: read as" in caplog.text


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("chinese-big5.csv", "這座橋於1937年開通。"),
        ("korean-cp949.csv", "다리는 1937년에 개통되었습니다."),
    ],
)
def test_east_asian_encodings(name, answer):
    assert answers(read_records(FILES / name)) == [answer]


@pytest.mark.parametrize(
    ("name", "encoding", "answer"),
    [
        ("italian-cp1252.csv", "cp1252", "Il caffè è più caro."),
        ("latin2.csv", "latin2", "Žil v Plzni a měl šest dětí."),
    ],
)
def test_an_unsure_guess_is_refused(name, encoding, answer):
    with pytest.raises(InputError, match=r"encoding is unsure.*--encoding"):
        list(read_records(FILES / name, skipped=[]))
    assert answers(read_records(FILES / name, encoding=encoding)) == [answer]


@pytest.mark.parametrize("answer", ["\x1b[31mred", "C+AGEAYgBj-d", "<meta charset=cp1252>é"])
def test_utf8_is_never_taken_for_something_else(read, answer):
    assert answers(read(f"answer\n{answer}\n")) == [answer]


def test_a_code_page_after_a_long_start_in_ascii_is_refused(read):
    content = "answer\n" + ("A line in plain English. " * 1000 + "\n") * 9 + "Hlavní město\n"
    with pytest.raises(InputError, match=r"line 11: byte 0xED is not valid utf-8.*--encoding"):
        read(content.encode("cp1250"))


def test_an_open_quote_costs_only_its_own_row():
    skipped = []
    assert answers(read_records(FILES / "unclosed.csv", skipped=skipped)) == ["a2", "a3", "a4"]
    [fault] = skipped
    assert "line 2: a quoted cell does not end" in fault


def test_an_open_quote_that_reaches_the_end(read):
    skipped = []
    assert answers(read('id,answer\n1,"a\nb"\n2,"c\n3,d\n4,e,f\n', skipped=skipped)) == [
        "a\nb",
        "d",
    ]
    assert [fault.split(", ")[1][:6] for fault in skipped] == ["line 4", "line 6"]


def test_an_encoding_can_be_named(read):
    content = "answer\ncafé très tôt\n".encode("mac_roman")
    assert answers(read(content, encoding="mac_roman")) == ["café très tôt"]
    with pytest.raises(InputError, match="Unknown encoding"):
        read(content, encoding="klingon")


def test_parquet_gzip_and_folders(tmp_path):
    pd.DataFrame(ROWS[:2]).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.JSONL.gz").write_bytes(gzip.compress(json.dumps(ROWS[2:]).encode()))
    for name in ("notes.md", "._a.parquet", "~$b.csv"):
        (tmp_path / name).write_text("not data")
    assert list(read_records(tmp_path)) == RECORDS


def test_a_partitioned_folder(tmp_path):
    frame = pd.DataFrame(ROWS).assign(model="a/b c")
    frame.to_parquet(tmp_path, partition_cols=["model", "lang"], index=False)
    (tmp_path / "_SUCCESS").touch()
    found = sorted(read_records(tmp_path), key=lambda record: record.id)
    assert found == [replace(record, extra={"model": "a/b c"}) for record in RECORDS]


def test_an_empty_file_among_others_is_noticed(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text(LINES, encoding="utf-8")
    (tmp_path / "b.csv").touch()
    assert list(read_records(tmp_path)) == RECORDS
    assert "b.csv has no records" in caplog.text


def test_a_record_knows_its_file(read, tmp_path):
    assert read(LINES)[0].extra.files == [tmp_path / "in.txt"]
    assert next(read_records(ROWS)).extra.files == []


def test_python_sources():
    arrays = [row | {"hard_labels": np.array(row["hard_labels"])} for row in ROWS]
    frame = pd.DataFrame(arrays)
    for source in (ROWS, iter(arrays), frame, frame.set_index("id"), RECORDS):
        assert list(read_records(source)) == RECORDS
    assert list(read_records(ROWS[0])) == RECORDS[:1]


def test_hugging_face_rows():
    row = {"model_input": "Q", "model_output_text": "abcd", "hard_labels": None, "id": np.int64(3)}
    [record] = read_records([row | {"soft_labels": {"start": [0], "end": [2], "prob": [0.75]}}])
    assert record == Record("abcd", "Q", id=3, labels=Labels(((0, 2),), (SoftSpan(0, 2, 0.75),)))
    assert type(record.id) is int


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"answer": 1984}\n{"answer": 1.50}\n{"answer": 1e3}', ["1984", "1.50", "1e3"]),
        ('{"answer": "a\u2028b\x85c"}', ["a\u2028b\x85c"]),
        ('{"answer": "e\\u0301 \\ud83d"}', ["e\u0301 \ud83d"]),
        ('{"answer": "gold", "model_output_text": "said"}', ["said"]),
        ('id,answer\r\n1,"a\r\nb"\r\n', ["a\r\nb"]),
        ("id,answer\n1,'=1+1\n2,null\n3,TRUE\n", ["'=1+1", "null", "TRUE"]),
        ('answer\nOne, two; three\n\n"a, b"\n""\n', ["One, two; three", "a, b", ""]),
        ('answer\n"Use:\nid,question,answer\n1,2,3"\n', ["Use:\nid,question,answer\n1,2,3"]),
        ('id\tanswer\n1\t"Emma" is a novel\n2\t"Open\n', ['"Emma" is a novel', '"Open']),
        ('id, answer\n1, "a, b"\n', ["a, b"]),
        ("id;answer\n1;a,b,c,d\n", ["a,b,c,d"]),
        ("Report, May 2025\nanswer,note\na,b\n", ["a"]),
        ("Author,Jo\n\nanswer,note\na,b\n", ["a"]),
        ('"Draft\nanswer,note\na,"b"\n', ["a"]),
        ('"First\nnote",answer\nb,a\n', ["a"]),
        ("id|answer\n1| a \n", [" a "]),
        ('Here:\n\n|id|answer|\n|:-:|--:|\n|1| "a" \\| C:\\b |\n|2||\n\n', ['"a" | C:\\b', ""]),
        ("```\nanswer | id\n--- | ---\na, b | 1\n```\n", ["a, b"]),
    ],
)
def test_answers_stay_as_given(read, content, expected):
    assert answers(read(content)) == expected


def test_numeric_cells():
    assert answers(read_records(pd.DataFrame({"answer": [1984], "x": [0.5]}))) == ["1984"]
    assert answers(read_records(pd.DataFrame({"answer": [2.5]}))) == ["2.5"]
    with pytest.raises(InputError, match=r"row 1: .*1984\.0.*as text"):
        list(read_records(pd.DataFrame({"answer": [1984, None]})))
    with pytest.raises(InputError, match=r"row 1: .*keep_default_na"):
        list(read_records(pd.read_csv(io.StringIO("answer\nNA\n"))))


@pytest.mark.parametrize(
    "context",
    [
        ["a", "b"],
        np.array(["a", "b"]),
        ("a", None, "b"),
        '["a", "b"]',
        " ['a', 'b']\n",
        "['a' 'b']",
    ],
)
def test_a_list_of_contexts_is_joined(context):
    assert make_record("x", context=context).context == "a\n\nb"


@pytest.mark.parametrize("spell", [lambda value: value, json.dumps, repr])
@pytest.mark.parametrize(
    "context",
    [
        [{"text": "é"}, {"page_content": "b", "metadata": {}}],
        [{"text": None, "content": "é"}, "b"],
        [{"lc": 1, "type": "constructor", "kwargs": {"page_content": "é"}}, {"pageContent": "b"}],
        {"text": ["é", "b"], "title": ["", None]},
        {"page_content": "é\n\nb", "metadata": {}},
    ],
)
def test_passages_can_be_objects(context, spell):
    assert make_record("x", context=spell(context)).context == "é\n\nb"


@pytest.mark.parametrize(
    "context",
    [
        '[1] "A" [2]',
        "[1, 2]",
        '["a"] # b',
        '[{"price": 3}]',
        '{"price": 3.50}',
        "[...] and so on [...]",
    ],
)
def test_a_context_that_only_looks_like_passages_is_text(context):
    assert make_record("x", context=context).context == context


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("[array([3, 7], dtype=int32)\n array([ 9, 12])]", [[3, 7], [9, 12]]),
        ("[[ 3  7]\n [ 9 12]]", [[3, 7], [9, 12]]),
        ("[(np.int64(3), np.float64(0.5))]", [[3, 0.5]]),
        ("[{'a': 1}\n {'a': 'b c' }]", [{"a": 1}, {"a": "b c"}]),
        ("['1 2' \"it's] [\"]", ["1 2", "it's] ["]),
        ("[Document(metadata={}, page_content='a')]", [{"metadata": {}, "page_content": "a"}]),
    ],
)
def test_cells_as_python_and_numpy_print_them(cell, value):
    assert literal(cell) == value


@pytest.mark.parametrize("empty", [None, "", " ", "[]", [], [""], np.array([])], ids=repr)
def test_an_empty_context_hides_no_other(empty):
    rows = [
        {"answer": "x", "context": empty, name: ["a"]} for name in ("contexts", "retrieval_context")
    ]
    assert [record.context for record in read_records(rows)] == ["a", "a"]


def test_languages(caplog):
    given = ["EN", "en-US", "en_GB", "English", "zho_Hans", None, " ", "pt-BR", "PT"]
    records = read_records({"answer": "x", "lang": lang} for lang in given)
    assert " ".join(record.lang for record in records) == "en en en en zh und und pt pt"
    assert len(caplog.records) == 1
    assert "'pt'" in caplog.text


def test_language_names_and_long_codes():
    given = "ara ces cze ger baq per pes Farsi Persian cmn Catalan swe por iw"
    codes = [make_record("x", lang=lang).lang for lang in given.split()]
    assert " ".join(codes) == "ar cs cs de eu fa fa fa fa zh ca sv por iw"


def test_running_numbers_avoid_given_ids(read):
    assert [r.id for r in read("answer\na\nb\n")] == [1, 2]
    assert [r.id for r in read("id,answer\n,a\n1,b\n,c\n2,d\n")] == [3, "1", 4, "2"]
    assert [r.id for r in read_records(pd.DataFrame({"id": [0, None], "answer": "x"}))] == [0, 2]


def test_column_mapping(read):
    content = "Reply,answer,Passage,,note\nsaid,gold,text,0,hi\n"
    [record] = read(content, columns={"answer": "reply", "context": "passage"})
    assert replace(record, extra={}) == Record("said", context="text", id=1)
    assert record.extra == {"answer": "gold", "column_4": "0", "note": "hi"}
    with pytest.raises(InputError, match="no column is named 'pasage'"):
        read(content, columns={"answer": "reply", "context": "pasage"})
    with pytest.raises(InputError, match="Unknown field 'reply'"):
        read(content, columns={"reply": "answer"})


BAD_LINES = {
    '{"answer": "cut': "broken JSON",
    '{"question": "q"}': "the answer is missing.*--column answer=NAME",
    '{"answer": null}': "the answer is null",
    '{"answer": true}': "must be text",
    '{"answer": ["a"]}': "must be text",
    '{"answer": {"text": "a", "by": "b"}, "question": {"text": "c", "by": "d"}}': "must be text",
    '{"question": "q", "data": []}': "the answer is missing",
    '{"answer": "a", "answer": "b"}': "appears twice",
    '{"answer": "a", "Answer": "b"}': "could be the answer",
    '{"answer": "a", "context": [{"type": "image"}]}': "shown 'image'",
    '{"answer": "a", "id": "1"}': "repeats that of .*line 1",
    '{"answer": "a", "id": [1]}': "the id must be",
    '{"answer": "a", "lang": 3}': "lang must be",
    '{"answer": "a", "hard_labels": [[0, 2]]}': "outside the answer, which has 1",
    '{"answer": "a", "hard_labels": [[-1, 1]]}': "outside the answer",
    '{"answer": "a", "hard_labels": [[1, 0]]}': "ends before it starts",
    '{"answer": "a", "hard_labels": [[0, 0.5]]}': "not whole numbers",
    '{"answer": "a", "hard_labels": [0, 1]}': "must look like",
    '{"answer": "a", "hard_labels": "[[0,"}': "must look like",
    '{"answer": "a", "soft_labels": [{"start": 0, "end": 1, "prob": 75}]}': "between 0 and 1",
    '{"answer": "a", "soft_labels": [{"start": 0, "end": 1, "prob": NaN}]}': "must look like",
    '"a"': "must be an object",
    '{"answer": "a", "x": ' + "[" * 60 + "]" * 60 + "}": "nested",
    '{"answer": "a", "x": ' + "[" * 100_000: "nested",
    '{"answer": ' + "9" * 5000 + "}": "too many digits",
    '{"answer": "caf\udce9"}': "byte 0xE9",
}


@pytest.mark.parametrize("line", BAD_LINES, ids=range(len(BAD_LINES)))
def test_a_bad_record_is_named_or_skipped(read, line):
    text = f'{{"id": 1, "answer": "é"}}\n\n{line}\n{{"id": 2, "answer": "z"}}'
    content = text.encode(errors="surrogateescape")
    with pytest.raises(InputError, match=rf"in\.txt, line 3: .*{BAD_LINES[line]}") as error:
        read(content, encoding="utf-8")
    skipped = []
    assert answers(read(content, skipped=skipped, encoding="utf-8")) == ["é", "z"]
    assert skipped == [str(error.value)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,answer\n1,"a\nb"\n2,c,d\n', "line 4: the row has 3 cells"),
        ("id,answer,context\n1,a\nb,c\n", "line 2: the row has 2 cells"),
        ('id,answer\n1,"open\n2,b\n', "line 2: a quoted cell does not end"),
        ("Title\nid,reply\n1,a\n", "line 2: the answer is missing.*'id', 'reply'"),
        ("Title\n,prompt,reply\n0,a,b\n1,c,Answer\n", "line 2: the answer is missing.*'reply'"),
        ('prompt,reply\nq,"So:\nAnswer\nid|answer\n42"\n', "line 1: the answer is missing"),
        ('answer,"a\nb"\nx,y,z\n', "line 3: the row has 3 cells"),
        ("| id | answer |\n|---|---|\n| 1 | a | b |\n", "line 3: the row has 3 .*Write a bar"),
        ("answer,answer\na,b\n", "line 1: two columns"),
        ('[\n{"answer": "a"},\n{"answer": null}\n]', "line 3, record 2: the answer is null"),
        ('[\n{"answer": "a"},\n', "line 3: broken JSON: it ends too early"),
        ("[" * 100_000, "nested"),
        (b"%PDF-1.4\n%\xe2\xe3", "no text file, but application/pdf"),
        (b"PK\x03\x04...", "Save it as .xlsx or CSV"),
        (b"PAR1 and no more", "Parquet file is cut off"),
        (gzip.compress(LINES.encode())[:-12], "gzip file is cut off"),
        (LINES.encode("utf-16")[:-1], "cut off, or not utf-16"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_files(read, content, message):
    with pytest.raises(InputError, match=rf"in\.txt.*{message}"):
        read(content)


def test_missing_sources(tmp_path):
    for source, message in [(tmp_path / "x", "no such file"), (tmp_path, "has no"), (3, "Cannot")]:
        with pytest.raises(InputError, match=message):
            list(read_records(source))


def test_labels_can_be_required(read):
    with pytest.raises(InputError, match="line 3: it has neither"):
        read("answer,hard_labels\na,[]\nb,\n", labelled=True)


def test_limits(read, tmp_path, monkeypatch):
    answer, context = "a" * LONGEST["answer"], "c" * LONGEST["context"]
    [record] = read(f"answer,context\n{answer},{context}\n")
    assert (record.answer, record.context) == (answer, context)
    with pytest.raises(InputError, match="the answer has 200,001 characters"):
        make_record(answer + "a")
    with pytest.raises(InputError, match="the context has"):
        make_record("a", context=[context, "c"])
    with pytest.raises(InputError, match="line 2: the line is over the limit"):
        list(InputFile("a", tmp_path / "in.txt").lines(20))
    monkeypatch.setattr(json_rows, "LONGEST_DOCUMENT", 200)
    for array in (json.dumps(ROWS), ARRAY):
        with pytest.raises(InputError, match="200 characters"):
            read(array)


@pytest.mark.parametrize(("header", "row"), [("", '{{"answer": "{}"}}'), ("answer", "{}")])
def test_files_are_streamed(tmp_path, header, row):
    (tmp_path / "big").write_text("\n".join([header] + [row.format("x" * 10_000)] * 1000))
    tracemalloc.start()
    count = sum(1 for _ in read_records(tmp_path / "big"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1000
    assert peak < 4_000_000  # the file has 10 MB


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 300), st.binary(max_size=4), st.booleans())
def test_damage_never_crashes(tmp_path_factory, form, position, noise, cut):
    content, path = FORMS[form].encode(), tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:position] + noise + (b"" if cut else content[position:]))
    try:
        assert len(list(read_records(path))) <= len(ROWS) + 1
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("cell", "spans"),
    [("((0, 1), (2, 3))", ((0, 1), (2, 3))), ("[(0, 1)]", ((0, 1),)), ("()", ()), ("None", None)],
)
def test_labels_are_read_as_pandas_saves_tuples(tmp_path, cell, spans):
    (path := tmp_path / "a.csv").write_text(f'answer,hard_labels\nabcd,"{cell}"\n')
    (record,) = read_records(path)
    assert (record.labels and record.labels.hard) == spans
