"""A conversation as a record: a reply, its question, and all else that the model was shown.

The model's own words are no evidence, or an error that it repeats would confirm itself.
"""

import re
from typing import Any, NamedTuple

from halluspan.io.passages import RESULT_KEYS, context_text
from halluspan.io.prompts import split_prompt, states_facts
from halluspan.io.values import parsed

_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= {"assistant": "assistant", "ai": "assistant", "model": "assistant", "tool": "tool"}
_RESULT = re.compile(r"[_-](output|result|reference)$|_search_call|^function$")
_RETRIEVED = ("retrieval_context", "retrievalContext", "context")


class Message(NamedTuple):
    role: str
    """system, user, assistant, or tool for any document or result."""
    content: Any


def messages(value: Any) -> list[Message]:
    """The messages in a cell, as OpenAI, Anthropic, LangChain, Ragas or DeepEval write them."""
    match value := parsed(value):
        case [str(role), content] if role in _ROLES:
            return _message(_ROLES[role], content)
        case list():
            return [message for item in value for message in messages(item)]
        case {"message": dict(inner)} | {"data": dict(inner)}:
            return messages({"type": value.get("type")} | inner)
        case {"kwargs": dict(inner), "id": [*_, name]}:
            return messages({"type": name} | inner)
    if not isinstance(value, dict):
        return []
    role = re.sub("message.*", "", str(value.get("role") or value.get("type")).lower())
    if not value.get("role") and role not in _ROLES:  # an item of OpenAI's Responses API
        return [Message("tool", value)] if value.get("type") and _is_result(role, value) else []
    found = [Message("tool", value[key]) for key in _RETRIEVED if value.get(key)]
    found += tool_results(value.get("tools_called") or value.get("toolsCalled"))
    content = value.get("parts") or value.get("content")
    is_call = value.get("tool_calls") and not content
    return found if is_call else found + _message(_ROLES.get(role, "tool"), content)


def tool_results(calls: Any) -> list[Message]:
    """DeepEval keeps each call with its output."""
    calls = calls if isinstance(calls := parsed(calls), list) else []
    return [Message("tool", call.get("output")) for call in calls if isinstance(call, dict)]


def _is_result(kind: str, block: dict[str, Any]) -> bool:
    return bool(_RESULT.search(kind)) or any(map(block.get, RESULT_KEYS))


def _message(role: str, content: Any) -> list[Message]:
    """Its text, after the documents and results in it."""
    if role == "tool":
        return [Message(role, content)]
    found, texts = [], []
    for part in content if isinstance(content, list) else [content]:
        part = part if isinstance(part, dict) else {"text": part}
        # Gemini and Bedrock name a part by its key.
        kind = part.get("type") or next((k for k in part if isinstance(part[k], dict)), "text")
        text = part.get("refusal") or part.get("text")
        if re.fullmatch("((in|out)put_)?text|refusal", str(kind)) and not isinstance(text, dict):
            texts += [] if text is None or part.get("thought") else [str(text)]
        elif role != "assistant" or _is_result(str(kind), part):
            found.append(Message("tool", part | {"type": kind}))
    gap = "" if role == "assistant" else "\n\n"
    return [*found, Message(role, gap.join(texts))] if texts else found


def reply_in(chat: list[Message], answer: Any) -> int | None:
    """The position of the reply that is `answer` or, without one, of the last."""
    replies = [number for number, message in enumerate(chat) if message.role == "assistant"]
    return max((n for n in replies if not answer or chat[n].content == answer), default=None)


def question_and_context(before: list[Message]) -> tuple[str, list[str]]:
    """From the messages before a reply. With only questions and instructions, no context."""
    last = next((content for role, content in reversed(before) if role == "user"), "")
    question, rest = split_prompt(last)
    shown = [
        (role, context_text(rest if (role, content) == ("user", last) else content))
        for role, content in before
        if role != "assistant"
    ]
    has_evidence = any(text if role == "tool" else states_facts(text) for role, text in shown)
    return question, [text for _, text in shown] if has_evidence else []
