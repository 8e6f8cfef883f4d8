"""A row's fields, also in chats and in the exports of Ragas, DeepEval and LangSmith.

Other tools' names fill an answer or question that the usual ones leave open. The context is all
the evidence in a row, unless the user chose its columns.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from halluspan.io.chats import Message, messages, question_and_context, tool_results
from halluspan.io.columns import Columns, ambiguous, folded, present
from halluspan.io.passages import context_text
from halluspan.io.prompts import LONGEST_QUESTION
from halluspan.io.values import parsed


def _inside(sides: str, names: str) -> list[str]:
    return [f"{side}.{name}" for name in names.split() for side in sides.split()]


_ANSWERS = ["actual_output", *_inside("outputs output", "answer response output result text")]
_QUESTIONS = ["user_input", "input", *_inside("inputs input", "question user_input input query")]
_SYSTEM = ["system_prompt", *_inside("inputs input outputs", "system instructions")]
_PROMPTS = ["chat_history", "input", *_inside("inputs input", "chat_history messages input")]
_REPLIES = ["messages", "turns", "user_input", "outputs", "output", "choices"]
_REPLIES += _inside("outputs output", "messages message output choices generations")
_CONTEXT = re.compile(
    r"((in|out)puts?)?(retriev(ed|al))?contexts?(\W?\d+\W?|[a-d])?"
    r"|((in|out)puts?(source)?|retrieved)(documents|docs|passages|chunks)"
)
_MORE = re.compile(
    r"(?!.*(reference|gold|expected|truth|answer|^inputcontext))"
    r"(.*(context|passage|document|doc|chunk)s?\d*|inputs.+)"
)
"""Names that are less sure. Such a column adds to a context, but is never the only one."""
_PROSE = re.compile(r"\S\s+\S+\s+\S|[\u3000-\u9fff]{5}")
"""What an id, a count or a file's name lacks."""
_RIVAL = re.compile(
    r"(model|llm|ai|bot|assistant|actual|generated|predicted|outputs?)?"
    r"(answer|response|reply|output|completion|prediction|generation)(text)?|generatedtext"
)
"""Beside such a column, `answer` may well be the reference and not what the model said."""


class Fields(NamedTuple):
    values: dict[str, Any]
    used: list[str]
    unused: list[str]


def holds(field: str, header: Collection[str], columns: Columns) -> bool:
    """Whether a row with this header can have the field, if only inside a cell."""
    if field in columns.chosen:
        path = columns.chosen[field][0]
        return bool(present([path, path.split(".")[0]], header))
    names = [*_aliases(header), "retrieved_contexts", *_REPLIES] if field == "answer" else []
    return field in columns.fields(header) or bool(present(names, header))


def find_fields(row: dict[str, Any], columns: Columns) -> Fields:
    row = row | columns.nested(row)
    found, chosen = columns.match(row), columns.chosen.get("context")
    if not chosen and {"model_input", "model_output_text", "context"} <= row.keys():
        chosen = ["context", "contexts"]  # our own output, with the columns that it was made from
    settled, named = {*found, *columns.chosen}, present(chosen or (), row)
    free = _unnested({n: cell for n, cell in row.items() if n not in (*found.values(), *named)})
    row |= free
    chats = {n: said for n in present(_PROMPTS + _REPLIES, free) if (said := messages(row[n]))}
    texts = {name: cell for name, cell in free.items() if name not in chats}
    for field, names in (("answer", _aliases(free)), ("question", _QUESTIONS)):
        if field not in settled and (
            some := [n for n in present(names, texts) if _is_text(row[n])]
        ):
            found[field] = min(some, key=lambda name: row[name] in (None, ""))
    values = {field: row[name] for field, name in found.items()}

    replies = [message for name in present(_REPLIES, chats) for message in chats[name]]
    answer = values.get("answer") if "answer" in settled else values.get("answer") or None
    ends = [
        n for n, m in enumerate(replies) if m.role == "assistant" and answer in (None, m.content)
    ]
    if ends and "answer" not in settled:
        values["answer"] = replies[ends[-1]].content
    column = found.get("answer") or next(iter(chats), "")
    if "answer" not in columns.chosen and (
        column in chats or present(["answer", "summary"], [column])
    ):
        _refuse_rivals(column, values.get("answer"), texts, replies)

    before = _prompts(texts, chats) + replies[: max(ends, default=None)]
    named = named if chosen else _context_columns(texts, found)
    contexts = [_context(row[name], row) for name in named]
    asked = values["question"] if found.get("question") in texts else None
    if isinstance(asked, str) and (before or not any(contexts) or len(asked) > LONGEST_QUESTION):
        before.append(Message("user", values.pop("question")))  # it may be a whole prompt
    question, shown = question_and_context([m for m in before if m.role == "user" or not chosen])
    contexts += [] if chosen else shown
    if any(contexts) and not chosen:
        more = (
            n for n in texts if n not in (*found.values(), *named) and _MORE.fullmatch(folded(n))
        )
        named += (more := [n for n in more if _PROSE.search(str(row[n]))])
        contexts += [_context(row[name], row) for name in more]
    values = {"question": question} | values | {"context": list(dict.fromkeys(contexts))}
    used = [*found.values(), *named]
    return Fields(values, used, [name for name in texts if name not in used])


def _aliases(header: Collection[str]) -> list[str]:
    """Alone, `response` and `summary` are too common to be sure of."""
    ragas = ["response"] * bool(present(["user_input", "retrieved_contexts"], header))
    return [*ragas, *_ANSWERS, *["summary"] * bool(present(["source"], header))]


def _is_text(cell: Any) -> bool:
    """A table spells as text the Responses API's list `output` and its setting `text`."""
    match parsed(cell):
        case [] | [{"type": _}, *_] | {"format": dict()} | {"verbosity": _}:
            return False
    return not isinstance(cell, list | dict)


def _refuse_rivals(column: str, answer: Any, texts: dict[str, Any], replies: list[Message]) -> None:
    rivals = {name: cell for name, cell in texts.items() if _RIVAL.fullmatch(folded(name))}
    if replies and replies[-1].role == "assistant":
        rivals["the chat's reply"] = replies[-1].content
    for name, text in rivals.items() if answer is not None else ():
        if isinstance(text, str) and text not in ("", str(answer)) and _is_text(text):
            raise ambiguous("answer", column, name)


def _prompts(texts: dict[str, Any], chats: dict[str, list[Message]]) -> list[Message]:
    """What the model was shown, apart from the columns that hold replies."""
    system = present(_SYSTEM + ["system", "instructions"] * bool(chats), texts)
    shown = [message for name in system for message in messages(["system", parsed(texts[name])])]
    shown += [message for name in present(_PROMPTS, chats) for message in chats[name]]
    shown += [result for n in present(["tools_called"], texts) for result in tool_results(texts[n])]
    stored = (n for n in texts if folded(n).endswith("previousresponseid") and texts[n])
    return shown + [Message("tool", {"type": "previous_response_id"}) for _ in stored]


def _context_columns(texts: dict[str, Any], found: dict[str, str]) -> list[str]:
    named = [name for name in texts if _CONTEXT.fullmatch(folded(name))]
    if any(context_text(texts[name]) for name in named):
        # --keep-columns gives this name to a context that --evidence replaced.
        return [name for name in named if name != "input_context" or "context" not in named]
    sources = present(["source"] * (folded(found.get("answer")) == "summary"), texts)
    sources = [name for name in sources if _PROSE.search(str(texts[name]))]
    return named + present(["reference_contexts"], texts) + sources


def _context(cell: Any, row: dict[str, Any]) -> str:
    """DeepEval joins passages with bars."""
    if isinstance(parsed(cell), str) and present(["actual_output"], row):
        cell = re.sub(r"(?<=\S)\|(?=\S)", "\n\n", cell)
    return context_text(cell)


def _unnested(row: dict[str, Any]) -> dict[str, Any]:
    """LangSmith's `inputs` and `outputs` become columns such as `inputs.question`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        inner = parsed(value) if folded(name) in ("inputs", "outputs") else None
        is_nested = isinstance(inner, dict) and not inner.get("role")
        flat |= (
            {f"{name}.{key}": item for key, item in inner.items()} if is_nested else {name: value}
        )
    return flat
