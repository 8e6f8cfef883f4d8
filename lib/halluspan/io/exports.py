"""A row's fields, also in chats and in the exports of Ragas, DeepEval and LangSmith.

Other tools' names fill an answer or question that the usual ones leave open. The context is all
the evidence in a row, unless the user chose its columns.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from halluspan.io.chats import Message, messages, question_and_context, reply_in, tool_results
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
_MORE_CONTEXT = re.compile(
    r"(?!.*(reference|gold|expected|truth|answer|question|query|history|input$))"
    r"(.*(context|passage|document|doc|chunk)s?\d*|inputs.+)"
)
_PROSE = re.compile(r"\S\s+\S+\s+\S|[\u3000-\u9fff]{5}")
"""What an id, a count or a file's name lacks."""
_RIVAL = re.compile(
    r"(model|llm|ai|bot|assistant|actual|generated|predicted|outputs?)?"
    r"(answer|response|reply|output|completion|prediction|generation)(text)?|generatedtext"
)
_REPLY = "the chat's reply"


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
    found, chosen = columns.match(row), columns.chosen.get("context", [])
    if not chosen and {"model_input", "model_output_text", "context"} <= row.keys():
        chosen = ["context", "contexts"]  # our own output, with the columns that it was made from
    settled, used = {*found, *columns.chosen}, [*found.values(), *present(chosen, row)]
    free = _unnested({name: cell for name, cell in row.items() if name not in used})
    row = row | free
    chats = {n: said for n in present(_PROMPTS + _REPLIES, free) if (said := messages(row[n]))}
    free = {name: cell for name, cell in free.items() if name not in chats}
    for field, names in (("answer", _aliases(row)), ("question", _QUESTIONS)):
        texts = [name for name in present(names, free) if _is_text(row[name])]
        if texts and field not in settled:
            found[field] = min(texts, key=lambda name: row[name] in (None, ""))
    values = {field: row[name] for field, name in found.items()}

    replies = [message for name in present(_REPLIES, chats) for message in chats[name]]
    end = reply_in(replies, values.get("answer"))
    if end is not None and "answer" not in settled:
        values["answer"] = replies[end].content
    if "answer" in values and "answer" not in columns.chosen:
        _refuse_rivals(found.get("answer", _REPLY), values["answer"], free, replies)

    sure, others = (present(chosen, row), []) if chosen else _context_columns(free, found, chats)
    contexts, before = [_context(row, name) for name in sure], _prompts(free, chats) + replies[:end]
    asked = values["question"] if found.get("question") in free else None
    if isinstance(asked, str) and (before or not any(contexts) or len(asked) > LONGEST_QUESTION):
        before.append(Message("user", values.pop("question")))  # it may be a whole prompt
    question, shown = question_and_context([m for m in before if m.role == "user" or not chosen])
    contexts += [] if chosen else shown
    others = others if any(contexts) else []
    contexts += [_context(row, name) for name in others]
    values = {"question": question} | values | {"context": list(dict.fromkeys(contexts))}
    used = [*found.values(), *sure, *others]
    return Fields(values, used, [name for name in free if name not in used])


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


def _refuse_rivals(column: str, answer: Any, free: dict[str, Any], replies: list[Message]) -> None:
    """These names may well hold the reference, and another column what the model said."""
    rivals = {name: cell for name, cell in free.items() if _RIVAL.fullmatch(folded(name))}
    if replies and replies[-1].role == "assistant":
        rivals[_REPLY] = replies[-1].content
    for name, text in rivals.items() if present(["answer", "summary", _REPLY], [column]) else ():
        if isinstance(text, str) and text not in ("", str(answer)) and _is_text(text):
            raise ambiguous("answer", column, name)


def _prompts(free: dict[str, Any], chats: dict[str, list[Message]]) -> list[Message]:
    """What the model was shown, apart from the columns that hold replies."""
    system = present(_SYSTEM + ["system", "instructions"] * bool(chats), free)
    shown = [message for name in system for message in messages(["system", parsed(free[name])])]
    shown += [message for name in present(_PROMPTS, chats) for message in chats[name]]
    shown += [result for n in present(["tools_called"], free) for result in tool_results(free[n])]
    stored = (name for name in free if folded(name).endswith("previousresponseid") and free[name])
    return shown + [Message("tool", {"type": "previous_response_id"}) for _ in stored]


def _context_columns(
    free: dict[str, Any], found: dict[str, str], chats: Collection[str]
) -> tuple[list[str], list[str]]:
    """Those that hold the context, and those with less sure names, which can only add to one."""
    # --keep-columns gives this name to a context that --evidence replaced.
    names = [name for name in free if name != "input_context" or "context" not in free]
    sure = [name for name in names if _CONTEXT.fullmatch(folded(name))]
    prose = [n for n in names if n not in (*sure, *found.values()) and _PROSE.search(str(free[n]))]
    if not any(context_text(free[name]) for name in sure):
        is_summary = folded(found.get("answer")) == "summary"
        sure += present(["reference_contexts"], free) + present(["source"] * is_summary, prose)
    others = [name for name in prose if _MORE_CONTEXT.fullmatch(folded(name))]
    # Beside a chat, a run's inputs are the settings of an API.
    return sure, [name for name in others if not (chats and name.startswith("inputs"))]


def _context(row: dict[str, Any], name: str) -> str:
    if isinstance(parsed(row[name]), str) and present(["actual_output"], row):
        return context_text(re.split(r"(?<=\S)\|(?=\S)", row[name]))  # as DeepEval joins passages
    return context_text(row[name])


def _unnested(row: dict[str, Any]) -> dict[str, Any]:
    """LangSmith's `inputs` and `outputs` become columns such as `inputs.question`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        inner = parsed(value) if folded(name) in ("inputs", "outputs") else None
        if isinstance(inner, dict) and not inner.get("role"):
            flat |= {f"{name}.{key}": item for key, item in inner.items()}
        else:
            flat[name] = value
    return flat
