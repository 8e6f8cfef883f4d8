"""Cells as plain Python values, whichever library or format they came from."""

import ast
import json
import math
import re
import sys
import warnings
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Self

import numpy as np

from halluspan.errors import InputError
from halluspan.io.limits import DEEPEST, TOO_DEEP, check_length

_STRING = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
_STRINGS = re.compile(rf"\[\s*+(?:(?:{_STRING})[,\s]*+)*+\]")


class Written(float):
    """A JSON number that remembers its spelling, since the answer `1.50` is not `1.5`."""

    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        number = cls(text)
        number.text = text
        return number


def plain(value: Any, depth: int = 0) -> Any:
    """Arrays as lists, numpy scalars as Python's, and every kind of missing value as None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float | np.floating):
        return float(str(value)) if math.isfinite(value) else None
    if depth > DEEPEST:
        raise InputError(TOO_DEEP)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), depth)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    pandas = sys.modules.get("pandas")
    return None if pandas and (value is pandas.NA or value is pandas.NaT) else value


def shown(value: object) -> str:
    """A value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def literal(text: str) -> Any:
    """A value from its text: JSON, or the Python spelling that pandas writes to CSV."""
    try:
        try:
            return plain(json.loads(text))
        except json.JSONDecodeError:
            with warnings.catch_warnings(action="ignore"):
                return plain(ast.literal_eval(text.strip()))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise InputError(f"{shown(text)} is not valid JSON") from None


def as_text(field: str, value: Any) -> str:
    """The answer, question or context as text, within its limit. A list of contexts is joined."""
    if field == "context":
        value = _passages(value) if isinstance(value, str) else plain(value)
    if field == "context" and isinstance(value, list):
        text = "\n\n".join(_text(field, part) for part in value if part is not None)
    else:
        text = _text(field, value)
    check_length(field, text)
    return text


def _passages(text: str) -> str | list[str]:
    """A list of texts that was saved in one cell, by JSON, Python or numpy; else the text."""
    check_length("context", text)
    if _STRINGS.fullmatch(text):
        try:
            return [literal(part) for part in re.findall(_STRING, text)]
        except InputError:
            return text
    return text


def _text(field: str, given: Any) -> str:
    if isinstance(given, Written):
        return given.text
    value = plain(given)
    if value is None:
        if field == "answer":
            hint = "" if given is None else " (pandas reads NA as missing: see keep_default_na)"
            raise InputError(f"the answer is null{hint}")
        return ""
    if isinstance(value, float) and (value.is_integer() or "e" in repr(value)):
        raise InputError(
            f"the {field} is the number {value!r}, and how it was written is lost. "
            "Store the column as text"
        )
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise InputError(f"the {field} is bytes that are not UTF-8 text") from None
    if isinstance(value, str | int | float | Decimal) and not isinstance(value, bool):
        return str(value)
    wanted = "text or a list of texts" if field == "context" else "text"
    raise InputError(f"the {field} must be {wanted}, not {shown(value)}")
