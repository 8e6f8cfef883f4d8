"""A conversation as a record: the last reply, its question, and all else that the model was told.

The model's own earlier replies are no evidence.
"""

import json
from typing import Any, NamedTuple

from halluspan.io.values import as_text, parsed

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}


class Message(NamedTuple):
    role: str
    text: str


def chat_fields(prompts: list[Message], replies: list[Message], answer: Any) -> dict[str, Any]:
    """Without an `answer` from another column, it is one of `replies`: a failed run has none."""
    fields, end = {}, len(replies)
    for position, reply in enumerate(replies):
        if reply.role == "assistant" and answer in (None, reply.text):
            fields["answer"], end = reply.text, position
    before = [message for message in prompts + replies[:end] if message.role != "assistant"]
    question = next((text for role, text in reversed(before) if role == "user"), "")
    told = dict.fromkeys(as_text("context", text) for _, text in before if text != question)
    return fields | {"question": question, "context": list(told)}


def messages(value: Any) -> list[Message]:
    """The messages in a cell, as OpenAI, Anthropic, LangChain, Ragas or DeepEval write them."""
    if isinstance(value := parsed(value), list):
        return [message for item in value for message in messages(item)]
    if not isinstance(value, dict):
        return []
    kind = value["id"][-1:] if isinstance(value.get("id"), list) else [value.get("type")]
    for key in ("message", "kwargs", "data"):
        if isinstance(value.get(key), dict):
            return messages({"type": next(iter(kind), None)} | value[key])
    role = str(value.get("role") or value.get("type") or "").lower()
    role = role.removesuffix("chunk").removesuffix("message")
    content = value.get("content")
    parts: list[Any] = content if isinstance(content, list) else [content]
    parts = [part if isinstance(part, dict) else {"text": part} for part in parts]
    results = [value.get("retrieval_context"), *(part.get("content") for part in parts)]
    found = messages([{"role": "tool", "content": result} for result in results if result])
    texts = [text for part in parts if (text := _text(part)) is not None]
    if (role := _ROLES.get(role, role)) and texts and (any(texts) or not value.get("tool_calls")):
        found.append(Message(role, ("" if role == "assistant" else "\n\n").join(texts)))
    return found


def _text(part: dict[str, Any]) -> str | None:
    """None for an image, a tool call or reasoning. An object of no such kind is a tool's data."""
    if part.get("text") is not None:
        return None if "reasoning" in str(part.get("type")) else str(part["text"])
    is_data = part.get("type") in (None, "Document") and any(part.values())
    return json.dumps(part, ensure_ascii=False, default=str) if is_data else None
