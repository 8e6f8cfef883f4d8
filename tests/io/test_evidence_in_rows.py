"""Whatever the answering model was shown is evidence, and nothing else is."""

import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halluspan.errors import InputError
from halluspan.io.readers import make_record, read_records

FILES = Path(__file__).parents[1] / "fixtures/files"
Q, A = "When did the bridge open?", "In 1937."
FACT = "The bridge is red. It opened in May."
HELPFUL = {"role": "system", "content": "You are a helpful assistant. Answer briefly."}


def chat(*turns, **columns):
    turns = [t if isinstance(t, dict) else {"role": "user", "content": t} for t in turns]
    [record] = read_records({"messages": [*turns, {"role": "assistant", "content": A}]} | columns)
    return record


def test_passages_in_the_last_message():
    [record] = read_records(FILES / "passages-in-the-user-message.jsonl")
    assert record.question == "When did the Tarn bridge open, and who was its engineer?"
    assert "The engineer was Edith Marlow" in record.context
    assert "27 May 1937" in record.context
    assert record.question not in record.context


TEMPLATES = [
    "{passages}\n\n{question}",
    "{question}\n\n{passages}",
    "{passages} {question}",
    "Use the following pieces of context to answer the question at the end. If you don't know the "
    "answer, just say so.\n\n{passages}\n\nQuestion: {question}\nHelpful Answer:",
    "You are an assistant.\nQuestion: {question} \nContext: {passages} \nAnswer:",
    "Context information is below.\n-----\n{passages}\n-----\nQuery: {question}\nAnswer: ",
    "<documents>\n{passages}\n</documents>\n<question>{question}</question>",
    "## Sources\n{passages}\n\n**Question:** {question}",
    "Kontext: {passages}\nFrage: {question}",
    "资料：{passages}\n问题：{question}",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_prompt_is_split_into_its_question_and_its_passages(template):
    record = chat(HELPFUL, template.format(passages=FACT, question=Q))
    assert record.question == Q
    assert FACT in record.context
    assert Q not in record.context


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("nothing", ["", "[]"])
def test_a_prompt_without_passages_is_no_evidence(template, nothing):
    assert chat(HELPFUL, template.format(passages=nothing, question=Q)).context == ""


@pytest.mark.parametrize(
    "typed",
    [
        "Tell me what happened in 1937.",
        "Hi! I am planning a trip. Who built it? Keep it short.",
        "Erzähl mir von Paris. Fass dich kurz.",
        "这座桥是1937年开通的吗？",
    ],
)
def test_what_people_type_stays_a_question(typed):
    record = chat(HELPFUL, "Describe the bridge.", {"role": "assistant", "content": FACT}, typed)
    assert (record.question, record.context) == (typed, "")


def test_a_text_to_summarise_is_evidence():
    prompt = f"Summarise this:\n{FACT * 20} Who knew? {FACT * 20}"
    assert chat(prompt).context == prompt


@pytest.mark.parametrize(
    ("turn", "name"),
    [
        ([{"type": "image_url", "image_url": {"url": "a.png"}}], "image_url"),
        ([{"type": "input_file", "file_id": "f"}], "input_file"),
        ([{"type": "input_audio", "input_audio": {"data": "AA"}}], "input_audio"),
        ([{"inlineData": {"data": "AA"}}], "inlineData"),
        ([{"type": "tool_result", "content": [{"type": "image", "source": {}}]}], "image"),
        (
            [{"type": "document", "source": {"type": "base64", "media_type": "application/pdf"}}],
            "application/pdf",
        ),
        ({"type": "file_search_call", "queries": ["bridge"], "results": None}, "file_search_call"),
        ({"type": "web_search_call", "status": "completed"}, "web_search_call"),
        ({"type": "item_reference", "id": "1"}, "item_reference"),
    ],
)
def test_what_is_no_text_is_refused_by_name(turn, name):
    with pytest.raises(InputError, match=f"record 1: the model was shown '{name}'"):
        chat(HELPFUL, turn, Q)


def test_a_chosen_context_stands_in_for_what_is_no_text():
    turns = [{"role": "user", "content": [{"type": "input_image"}, {"type": "text", "text": Q}]}]
    row = {"messages": [*turns, {"role": "assistant", "content": A}], "caption": FACT}
    [record] = read_records(row, columns={"context": "caption"})
    assert (record.question, record.context) == (Q, FACT)


def test_a_conversation_that_the_provider_kept_is_refused():
    with pytest.raises(InputError, match="shown 'previous_response_id'"):
        chat(Q, previous_response_id="resp_1")


@pytest.mark.parametrize(
    "turn",
    [
        {"type": "file_search_call", "status": "completed", "queries": ["bridge"], "results": []},
        {"type": "function_call_output", "call_id": "1", "output": "[]"},
        {"role": "tool", "content": '{"results": []}'},
        {"role": "tool", "content": "No relevant documents found."},
        [{"type": "tool_result", "tool_use_id": "1"}],
    ],
)
def test_a_search_with_no_hits_is_no_evidence(turn):
    assert chat(HELPFUL, Q, turn).context == ""


def test_placeholders_are_no_context():
    assert {record.context for record in read_records(FILES / "empty-context.jsonl")} == {""}
    for empty in ["None", "null", "#N/A", "<NA>", "[nan]", "—", [None], {}, [{"text": ""}]]:
        assert make_record(A, context=empty).context == "", empty
    for text in ["0", "None of them opened.", "Nanjing", "No results were lost in the fire."]:
        assert make_record(A, context=text).context == text


def test_an_object_keeps_every_field():
    contexts = [record.context for record in read_records(FILES / "dropped-fields.jsonl")]
    assert contexts[:3] == ["order: A-17, price: 49.9, carrier: DHL\nOrder shipped."] * 3
    titled = "title: Acme Corp\nIt was founded in 1950.\n\ntitle: Beta Ltd\nIt was founded in 1971."
    assert contexts[3] == titled


@pytest.mark.parametrize("spell", [lambda value: value, json.dumps, repr])
@pytest.mark.parametrize(
    "context",
    [
        [{"page_content": "It is red.", "metadata": {"title": "Tarn"}, "type": "Document"}],
        [{"content": "It is red.", "meta": {"title": "Tarn"}, "embedding": [0.1, 0.2]}],
        {"title": ["Tarn"], "text": ["It is red."]},
        {"type": "document", "title": "Tarn", "source": {"type": "text", "data": "It is red."}},
    ],
)
def test_a_title_leads_its_passage(context, spell):
    assert make_record(A, context=spell(context)).context == "title: Tarn\nIt is red."


def test_an_object_without_text_is_data():
    assert make_record(A, context=[{"année": 1937}]).context == '[{"année": 1937}]'


@pytest.mark.parametrize(
    "name",
    ["contexts", "Context 2", "context.1", "context_b", "web_context", "passages", "documents"],
)
def test_a_second_column_of_context_is_read(name):
    [record] = read_records(pd.DataFrame([{"answer": A, "context": "It is old.", name: FACT}]))
    assert (record.context, record.extra) == (f"It is old.\n\n{FACT}", {})


@pytest.mark.parametrize(
    ("name", "cell"),
    [("gold_context", FACT), ("context_reason", FACT), ("document", "1942.pdf"), ("chunks", 4)],
)
def test_other_columns_are_not(name, cell):
    [record] = read_records({"answer": A, "context": "It is old.", name: cell})
    assert record.context == "It is old."


def test_two_columns_of_one_name_and_two_chosen_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text("answer,context,context,x,y\na,One.,Two.,Red.,Old.\n")
    assert next(read_records(path)).context == "One.\n\nTwo."
    assert next(read_records(path, columns={"context": ["y", "x"]})).context == "Old.\n\nRed."
    with pytest.raises(InputError, match="no column is named 'z'"):
        list(read_records(path, columns={"context": ["y", "z"]}))


def test_an_object_that_is_no_text_is_refused():
    with pytest.raises(InputError, match="the context must be text"):
        make_record(A, context=[FACT, object()])


def objects(values):
    return st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4)


KEYS = "answer response context messages input inputs outputs output role type content text source"
KEYS += " data kwargs id parts results metadata system tools_called actual_output user_input"
WORDS = f"user assistant tool document text image tool_result [] {{}} [1] {FACT}".split(maxsplit=9)
VALUES = st.recursive(
    st.sampled_from([*WORDS, "", None, 1, 0.5, True]),
    lambda inner: st.lists(inner, max_size=3) | objects(inner) | objects(inner).map(json.dumps),
    max_leaves=8,
)


@given(objects(VALUES), VALUES, st.sampled_from(["user", "assistant", "tool"]))
def test_odd_shapes_never_crash(columns, value, role):
    with suppress(InputError):
        record = chat(
            value if isinstance(value, dict) else {"role": role, "content": value}, **columns
        )
        assert isinstance(record.question + record.answer + record.context, str)
