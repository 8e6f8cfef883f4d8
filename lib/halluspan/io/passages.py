"""Evidence as text, from a context or a chat: every field is kept, or refused by name."""

import json
import re
from contextlib import suppress
from typing import Any

from halluspan.errors import InputError
from halluspan.io.values import as_text, by_row, parsed, plain
from halluspan.text import PLACEHOLDER

RESULT_KEYS = ("output", "outputs", "result", "results", "error")
_SOURCE_MARK = re.compile("deepeval_source=.{0,999}?,deepeval_context=")
"""How DeepEval saves where a passage came from. No model was shown it."""
_TEXT_KEYS = ("text", "page_content", "pageContent", "kwargs", "content")
_BLOCK = re.compile(
    r"(?i)(input_)?text|content|document|constructor|\w+_call(_output)?|logs"
    r"|\w*(tool|search|fetch|execution)[_-]result"
)
_ENVELOPE = re.compile(
    r"(media_)?type|lc|((call|tool_use|file)_)?id|status|is_error|cache_control|citations"
    r"|arguments|queries|code"
)
"""The keys of an API's block that are no evidence: bookkeeping, and the model's own request."""
_UNREADABLE = re.compile(
    r"(input_)?(image|audio|video|file)(_url)?|(inline|file)_?[dD]ata|document|base64|url"
    r"|item_reference|previous_response_id|computer_screenshot|web_search_result|\w+_search_call"
)


def context_text(value: Any) -> str:
    """A context's passages, joined with blank lines. A placeholder gives ""."""
    text = as_text("context", _SOURCE_MARK.sub("", _joined(plain(value))))
    return "" if PLACEHOLDER.fullmatch(text) else text


def _joined(value: Any) -> str:
    if not isinstance(value, list | dict):
        text = as_text("context", value)
        with suppress(InputError):  # JSON in a string was shown as the text that it is
            if (inner := parsed(text)) is not text and not _is_data(inner):
                return _joined(inner)
        return text
    if _is_data(value := by_row(value)):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(_joined, value)))
    return _object(value)


def _object(value: dict[str, Any]) -> str:
    """Its text, under a line with its other fields, which the detector reads as its title."""
    kind, keys = str(value.get("type")), list(_TEXT_KEYS)
    if _BLOCK.fullmatch(kind):
        keys += [*RESULT_KEYS, "data", *["source"] * isinstance(value.get("source"), dict)]
        value = {key: item for key, item in value.items() if not _ENVELOPE.fullmatch(key)}
    given = [key for key in keys if value.get(key) is not None]
    if not given and _UNREADABLE.fullmatch(kind):
        name = value.get("media_type") or kind
        raise InputError(f"the model was shown {name!r}, for which the record has no text")
    body = max(given, key=lambda key: bool(value[key]), default="")
    title = ", ".join(_fields({key: item for key, item in value.items() if key != body}))
    return "\n".join(filter(None, [title, _joined(value.get(body))]))


def _fields(value: dict[str, Any]) -> list[str]:
    found = []
    for key, item in value.items():
        if key in ("metadata", "meta") and isinstance(item, dict):
            found += _fields(item)
        elif key != "embedding" and not _is_empty(item):
            found.append(f"{key}: {_joined(item) if isinstance(item, list | dict) else item}")
    return found


def _is_data(value: Any) -> bool:
    """Whether it is fields and figures with no running text. The detector reads those as JSON."""
    if isinstance(value, list):
        has_figures = any(_is_data(item) for item in value if not isinstance(item, dict))
        return has_figures or (bool(value) and all(map(_is_data, value)))
    if isinstance(value, dict):
        kind = str(value.get("type"))
        has_text = any(isinstance(value.get(key), str | list | dict) for key in _TEXT_KEYS)
        is_block = _BLOCK.fullmatch(kind) or _UNREADABLE.fullmatch(kind)
        return not (has_text or is_block or _is_empty(value))
    return isinstance(value, int | float)


def _is_empty(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_empty, value.values() if isinstance(value, dict) else value))
    return value in (None, "")
