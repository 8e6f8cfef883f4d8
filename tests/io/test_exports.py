import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from halluspan.cli.inputs import open_inputs
from halluspan.data.records import Labels, Record, SoftSpan
from halluspan.errors import InputError
from halluspan.io.readers import read_records
from halluspan.io.writers import record_row, with_columns, write_rows

FILES = Path(__file__).parents[1] / "fixtures/files"
Q, A, ONE, TWO = "When?", "In 1942.", "It opened in 1937.", "It's red."
BOTH = f"{ONE}\n\n{TWO}"
CANBERRA = Record(
    "The capital of Australia is Canberra.",
    "What is the capital of Australia?",
    "Canberra is the capital city of Australia.",
)
BRIDGE = Record("It opened in 1942.", "When did it open?", "The bridge opened in 1937.")
OULU, WARM = "It is 14 degrees and cloudy in Oulu.", "How warm is it in Oulu?"
ASSISTANT = "You are a weather assistant."
LABELLED = [
    Record(A, Q, BOTH, labels=Labels(((3, 7),), (SoftSpan(3, 7, 0.9),))),
    Record("Bob", "Who?", labels=Labels()),
]
SAVED = {
    "chat-messages.jsonl": [Record(A, Q)],
    "line-break-in-header.csv": [Record(A, Q)],
    "markdown-table.csv": [Record(A, Q)],
    "nested.jsonl": [Record(A, Q)],
    "numpy-cells.csv": LABELLED,
    "pandas-default.json": LABELLED,
    "passage-objects-in-a-cell.csv": [
        Record(
            "金门大桥于1937年开通，位于旧金山。",
            "金门大桥哪一年开通？",
            "金门大桥位于旧金山，于1937年建成通车。",
        )
    ],
    "passage-objects.jsonl": [Record(A, Q, ONE)],
    "ragas.jsonl": [CANBERRA],
    "anthropic-document.jsonl": [Record(OULU, WARM, f"{ASSISTANT}\n\n{OULU}")],
    "openai-responses.jsonl": [Record(OULU, WARM, f"{ASSISTANT}\n\n{OULU}")],
    "responses-file-search.jsonl": [
        Record(OULU, WARM, f"{ASSISTANT}\n\nfile_id: f1, filename: w.txt, score: 0.9\n{OULU}")
    ],
    "responses-instructions.jsonl": [replace(BRIDGE, context=f"Use this: {BRIDGE.context}")],
    "responses-flat.csv": [replace(BRIDGE, context="")],
    "deepeval-conversations.json": [BRIDGE] * 2,
    "deepeval-latest.json": [BRIDGE],
    "deepeval-markers.json": [BRIDGE],
    "samples-wrapper.json": [Record("The hall seats 320.", "", "The hall has 320 seats.")],
    "context2.csv": [Record("a", "q", "c1\n\nc2")],
    "merged.xlsx": [
        Record("a1", "q1", "shared ctx"),
        Record("a2", "q2", "shared ctx"),
        Record("a3", "q3", "c3"),
    ],
    "two-context-columns.csv": [CANBERRA],
    "unknown-context-column.jsonl": [replace(CANBERRA, context="")],
}


def bare(source, **options):
    return [replace(record, id="", extra={}) for record in read_records(source, **options)]


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def typed(kind, content):
    return {"type": kind, "content": content}


def serialised(kind, content):
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", kind],
        "kwargs": {"content": content},
    }


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


DOCUMENTS = [{"page_content": text, "metadata": {}, "type": "Document"} for text in (ONE, TWO)]
PROMPT = [said("system", BOTH), said("user", Q)]
EXPORTS = {
    "old Ragas": {"question": Q, "answer": A, "contexts": [ONE, TWO], "ground_truth": "1937"},
    "Ragas": {
        "user_input": Q,
        "reference_contexts": ["Another."],
        "retrieved_contexts": [ONE, TWO],
        "response": A,
        "reference": "1937",
    },
    "Ragas chat": {
        "user_input": [
            typed("human", Q),
            typed("ai", "A moment."),
            typed("tool", BOTH),
            typed("ai", A),
        ]
    },
    "DeepEval": {"input": Q, "actual_output": A, "retrieval_context": [ONE, TWO], "context": None},
    "DeepEval, joined": {"input": Q, "actual_output": A, "retrieval_context": f"{ONE}|{TWO}"},
    "DeepEval chat": {
        "scenario": "A visitor asks.",
        "turns": [said("user", Q), said("assistant", A, retrieval_context=[ONE, TWO])],
    },
    "LangSmith example": {"inputs": {"question": Q, "context": BOTH}, "outputs": {"answer": A}},
    "LangSmith table": {"input_question": Q, "input_context": BOTH, "output_answer": A},
    "LangSmith experiment": {
        "inputs.question": Q,
        "outputs.answer": A,
        "outputs.documents": DOCUMENTS,
        "reference.answer": "1937",
    },
    "LangSmith chain": {
        "inputs": {"query": Q},
        "outputs": {"result": A, "source_documents": DOCUMENTS},
    },
    "LangSmith OpenAI call": {
        "inputs": {"messages": PROMPT},
        "outputs": {"choices": [{"index": 0, "message": said("assistant", A)}]},
    },
    "LangSmith Anthropic call": {
        "inputs": {"system": BOTH, "messages": PROMPT[1:]},
        "outputs": said("assistant", parts(A), type="message"),
    },
    "LangSmith chat model": {
        "inputs": {
            "messages": [[serialised("SystemMessage", BOTH), serialised("HumanMessage", Q)]]
        },
        "outputs": {"generations": [[{"text": A, "message": serialised("AIMessageChunk", A)}]]},
    },
    "LangSmith chat example": {
        "inputs": {
            "input": [
                {"type": k, "data": {"content": t}} for k, t in [("system", BOTH), ("human", Q)]
            ]
        },
        "outputs": {"output": {"type": "ai", "data": {"content": A}}},
    },
    "LangSmith graph": {
        "inputs": {"messages": [typed("human", Q)]},
        "outputs": {"messages": [typed("human", Q), typed("tool", DOCUMENTS), typed("ai", A)]},
    },
    "OpenAI chat": {
        "messages": [
            said("system", ONE),
            said("user", parts(Q)),
            said("assistant", None, tool_calls=[{"id": "1"}]),
            said("tool", json.dumps([{"text": TWO}])),
            said("assistant", parts("In ", "1942.")),
        ]
    },
    "Anthropic chat": {
        "system": ONE,
        "messages": [
            said("user", Q),
            said("assistant", [{"type": "tool_use", "input": {}}]),
            said("user", [{"type": "tool_result", "content": parts(TWO)}]),
            said("assistant", [{"type": "thinking", "thinking": "Hm."}, *parts(A)]),
        ],
    },
    "Responses API": {
        "instructions": ONE,
        "input": Q,
        "output": [
            {"type": "reasoning", "summary": [], "content": parts("Hm, 1942.")},
            {"type": "mcp_list_tools", "tools": [{"name": "look"}]},
            {"type": "mcp_call", "id": "1", "arguments": "1942", "output": TWO},
            said("assistant", [{"type": "output_text", "text": A}], type="message"),
        ],
        "text": {"format": {"type": "text"}},
    },
    "Responses API, second call": {
        "input": [
            said("developer", ONE),
            said("user", [{"type": "input_text", "text": Q}]),
            {"type": "custom_tool_call", "call_id": "1", "name": "look", "input": "1942"},
            {"type": "custom_tool_call_output", "call_id": "1", "output": TWO},
        ],
        "output": [said("assistant", A)],
    },
    "Anthropic documents": {
        "system": parts(ONE),
        "messages": [
            said("user", [{"type": "document", "source": typed("content", parts(TWO))}, *parts(Q)]),
            said("assistant", A),
        ],
    },
    "Anthropic server tool": {
        "messages": [
            said("user", Q),
            said(
                "assistant",
                [
                    {"type": "server_tool_use", "id": "1", "input": {"query": "1942"}},
                    {"type": "mcp_tool_result", "tool_use_id": "1", "content": parts(ONE, TWO)},
                    *parts(A),
                ],
            ),
        ]
    },
    "DeepEval, both contexts": {
        "input": Q,
        "actual_output": A,
        "context": [ONE],
        "retrieval_context": [TWO],
    },
    "DeepEval agent": {
        "input": Q,
        "actual_output": A,
        "retrieval_context": [ONE],
        "tools_called": [{"name": "look", "input_parameters": {"year": 1942}, "output": TWO}],
    },
    "prompt beside its answer": {"messages": PROMPT, "answer": A},
    "system prompt in a column": {"question": Q, "answer": A, "system_prompt": BOTH},
    "passages in the input": {"input": f"{BOTH}\n\n{Q}", "actual_output": A},
    "long chat": {
        "messages": [
            said("user", BOTH),
            said("assistant", "So it opened in 1942."),
            said("user", Q),
            said("assistant", A),
            said("user", "Thanks."),
        ]
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_users_bring_them(name):
    assert bare(FILES / name) == SAVED[name]


def test_a_cell_that_says_answer_is_no_header():
    with pytest.raises(InputError, match=r"line 1: the answer is missing.*'prompt', 'response'"):
        bare(FILES / "no-answer-column.csv")
    found = bare(FILES / "no-answer-column.csv", columns={"answer": "response"})
    assert [record.answer for record in found] == ["Answer", A]


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_need_no_option(tmp_path, name):
    frame = pd.DataFrame([EXPORTS[name]])
    frame.to_csv(tmp_path / "pandas.csv")
    frame.to_json(tmp_path / "pandas.json")
    for kind in ("jsonl", "csv", "parquet"):
        write_rows([EXPORTS[name]], tmp_path / f"own.{kind}")
    for source in (frame, *tmp_path.iterdir()):
        assert bare(source) == [Record(A, Q, BOTH)], source


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_output_reads_back(tmp_path, kind):
    path = tmp_path / f"out.{kind}"
    for source in (*EXPORTS.values(), *(FILES / name for name in SAVED)):
        record = next(read_records(source))
        line = {"id": 1, "lang": "und", "hard_labels": [], "score": 0.1, "spans": []}
        for row in (with_columns(line, record), record_row(record)):
            write_rows([row], path)
            [found] = bare(path)
            assert replace(found, labels=None) == Record(
                record.answer, record.question, record.context
            )


def test_a_chains_other_variables_are_evidence_too():
    inputs = {"question": Q, "context": TWO, "policy": ONE, "query": "a b c", "k": 4}
    assert bare({"inputs": inputs, "outputs": {"answer": A}}) == [Record(A, Q, f"{TWO}\n\n{ONE}")]


def test_a_deepeval_test_run(tmp_path):
    case = {"input": Q, "actualOutput": A, "retrievalContext": [ONE]}
    (tmp_path / "run.json").write_text(json.dumps({"testCases": [case] * 2, "testPassed": 2}))
    assert bare(tmp_path / "run.json") == [Record(A, Q, ONE)] * 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"inputs": {"messages": [said("assistant", A), *PROMPT]}, "outputs": None}, "missing"),
        ({"messages": PROMPT}, "missing"),
        ({"inputs": {"question": Q}, "outputs": {"reply": A}}, "missing.*'outputs.reply'"),
        ({"input": Q, "actual_output": None, "expected_output": A}, "the answer is null"),
    ],
)
def test_an_export_with_a_fault(row, message):
    with pytest.raises(InputError, match=message):
        bare(row)


@pytest.mark.parametrize(
    "others",
    [
        {"question": "", "input": "x", "user_input": "y", "response": A, "expected_output": "w"},
        {"input": {"a": 1}, "output": {"b": 2}},
        {"system": "gpt-4", "documents": "a b c", "source": "The Daily News", "summary": "x"},
    ],
)
def test_other_tools_names_change_no_plain_row(others):
    [record] = read_records({"answer": A} | others)
    assert (record.answer, record.question, record.context) == (A, "", "")
    assert record.extra == {name: others[name] for name in others if name != "question"}


def test_a_chosen_answer_keeps_its_context():
    assert bare(FILES / "ragas.jsonl", columns={"answer": "response"}) == [CANBERRA]
    chat = [said("user", "Who?"), said("assistant", "Bob"), said("user", Q)]
    row = {"messages": chat, "reply": A}
    assert bare(row, columns={"answer": "reply"}) == [Record(A, Q)]
    assert bare(row, columns={"answer": "messages.1.content"}) == [Record("Bob", "Who?")]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_paths_reach_nested_fields(tmp_path, kind):
    row = {"Reply": {"choices": [{"text": "No."}, {"text": A}]}, "a.b": Q, "a": {"b": "No."}}
    write_rows([row | {"hits": [{"body": ONE}, {"body": TWO}]}], path := tmp_path / f"in.{kind}")
    columns = {"answer": "reply.choices.-1.text", "question": "a.b", "context": "hits.body"}
    assert bare(path, columns=columns) == [Record(A, Q, BOTH)]
    for field, wrong in [("context", "hits.bdy"), ("answer", "reply.choices.2.text")]:
        with pytest.raises(InputError, match=f"no column is named '{wrong}'"):
            bare(path, columns=columns | {field: wrong})


def test_no_context_is_noticed_once_and_only_where_it_is_needed(caplog):
    path = FILES / "unknown-context-column.jsonl"
    bare(path)
    bare([{"answer": A}], needs_context=True)
    bare([FILES / "nested.jsonl", FILES / "two-context-columns.csv"], needs_context=True)
    bare(path, columns={"context": "evidence"}, needs_context=True)
    assert caplog.messages == []
    with open_inputs([path], needs_context=True) as inputs:
        assert list(inputs) == list(inputs)
    bare(pd.DataFrame([{"answer": A, "notes": ONE}]), needs_context=True)
    bare(FILES / "chat-messages.jsonl", needs_context=True)
    in_file, in_frame, in_chat = caplog.messages
    assert "No record has a context" in in_file and "not used: 'evidence'. " in in_file
    assert "not used: 'notes'. " in in_frame
    assert "not used" not in in_chat


def test_evidence_that_the_model_was_not_shown_is_noticed(caplog):
    frame = pd.DataFrame([EXPORTS["Ragas"]] * 2)
    assert bare(frame, needs_context=True) == [Record(A, Q, BOTH)] * 2
    [notice] = caplog.messages
    assert "'reference_contexts' is not used" in notice


@pytest.mark.parametrize(
    "rival", ["response", "Model Answer", "output", "prediction", "actual_output", "outputs.answer"]
)
def test_a_gold_answer_beside_the_models_is_ambiguous(rival):
    row = {"question": Q, "answer": "1937", rival: A}
    with pytest.raises(InputError, match=f"both 'answer' and '{rival}' could be the answer"):
        bare(row)
    assert bare(row, columns={"answer": rival}) == [Record(A, Q)]
    assert bare(row, columns={"answer": "answer"}) == [Record("1937", Q)]


@pytest.mark.parametrize(
    "source",
    [
        FILES / "ragas-with-answer.csv",
        {"messages": [*PROMPT, said("assistant", A)], "answer": "1937"},
        {"messages": [said("user", "Who?"), said("assistant", "Bob"), *PROMPT], "response": A},
        {"source": BOTH, "summary": "It is old.", "prediction": A},
    ],
)
def test_two_texts_that_could_be_the_answer(source):
    with pytest.raises(InputError, match="could be the answer"):
        bare(source)


def test_a_wrapper_of_records_under_other_names(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps({"rows": [{"said": A}]}))
    assert bare(path, columns={"answer": "said"}) == [Record(A)]
    with pytest.raises(InputError, match=r"row 1: the answer is missing.*found 'said'"):
        bare(path)


def test_a_records_references_are_no_records(tmp_path):
    row = {"prompt": Q, "reply": A, "references": [{"answer": "1937"}]}
    (path := tmp_path / "a.jsonl").write_text(json.dumps(row))
    with pytest.raises(InputError, match="the answer is missing"):
        bare(path)


def test_a_tools_data_is_evidence():
    chat = [said("user", Q), said("tool", {"année": 1937}), said("assistant", A)]
    assert bare({"messages": chat}) == [Record(A, Q, '{"année": 1937}')]


def test_plain_input_imports_no_large_library():
    code = (
        "import sys, halluspan.cli.detect, halluspan.io.readers as r;"
        "r.make_record('a', lang='en'); list(r.read_records(sys.argv[1])); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, FILES / "passage-objects-in-a-cell.csv"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"pandas", "pyarrow", "openpyxl", "babel"}.isdisjoint(loaded)
