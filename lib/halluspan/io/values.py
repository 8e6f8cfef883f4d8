"""Cells as plain Python values, whichever library or format they came from."""

import ast
import json
import math
import re
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, Self

import numpy as np

from halluspan.errors import InputError, shown
from halluspan.io.limits import DEEPEST, TOO_DEEP, check_length

_STRING = r"""'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?"""
_GAP = re.compile(rf"""({_STRING}|[\d.\])}}])(\s++(?=[-\w'"\[({{]))?""")
"""The end of a value, and the space after it where NumPy leaves out the comma."""
_PASSAGE_KEYS = ("text", "page_content", "pageContent", "content", "kwargs")
_ABOUT = ("metadata", "id", "type", "title", "source", "url", "score")


class Written(float):
    """A JSON number that remembers its spelling, since the answer `1.50` is not `1.5`."""

    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        number = cls(text)
        number.text = text
        return number


class Formatted(float):
    """A number that a spreadsheet shows otherwise, as it shows 0.5 as `50%`."""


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


def literal(text: str) -> Any:
    """A value from its text: JSON, or Python's and NumPy's spellings, which pandas saves."""
    try:
        try:
            return plain(json.loads(text, strict=False))
        except json.JSONDecodeError:
            python = _GAP.sub(lambda gap: gap[1] + "," * bool(gap[2]), text.strip())
            with warnings.catch_warnings(action="ignore"):
                return plain(ast.literal_eval(_Calls().visit(ast.parse(python, mode="eval"))))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise InputError(f"{shown(text)} is not valid JSON") from None


class _Calls(ast.NodeTransformer):
    """`array([3, 7])` is its argument, and `Document(page_content="a")` an object. None is run."""

    def visit_Call(self, call: ast.Call) -> ast.expr:
        keys = [ast.Constant(keyword.arg) for keyword in call.keywords]
        named = ast.Dict([*keys], [keyword.value for keyword in call.keywords])
        return self.visit(call.args[0] if call.args else named)


def parsed(cell: Any) -> Any:
    """The list or object that a table's cell spells, or else the cell."""
    if isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in ("[]", "{}"):
        with suppress(InputError):
            if isinstance(value := literal(cell), list | dict):
                return value
    return cell


def is_blank(context: Any) -> bool:
    return context is None or bool(re.fullmatch(r"""[\s\[\]'",]*""", str(context)))


def as_text(field: str, value: Any) -> str:
    """The answer, question or context as text, within its limit. Passages are joined."""
    parts = [value]
    if field == "context" and isinstance(value, str):
        check_length(field, value)
        # An object with facts beside its text is data, all of which is evidence.
        is_data = isinstance(inner := parsed(value), dict) and inner.keys() - {
            *_PASSAGE_KEYS,
            *_ABOUT,
        }
        if not is_data and all(isinstance(part, str) for part in _passages(inner)):
            parts = _passages(inner)
    elif field == "context" and not isinstance(value, Written):
        parts = _passages(plain(value))
    text = "\n\n".join(_text(field, part) for part in parts)
    check_length(field, text)
    return text


def _passages(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [part for item in value for part in _passages(item)]
    if isinstance(value, dict) and (texts := [value[k] for k in _PASSAGE_KEYS if k in value]):
        return _passages(max(texts, key=bool))
    return [] if value is None else [value]


def _text(field: str, given: Any) -> str:
    if isinstance(given, Written):
        return given.text
    value = plain(given)
    if value is None:
        if field == "answer":
            hint = "" if given is None else " (pandas reads NA as missing: see keep_default_na)"
            raise InputError(f"the answer is null{hint}")
        return ""
    is_inexact = isinstance(value, float) and (value.is_integer() or "e" in repr(value))
    if is_inexact or isinstance(given, Formatted):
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
    wanted = "text, a list of texts, or objects with `text`" if field == "context" else "text"
    raise InputError(f"the {field} must be {wanted}, not {shown(value)}")
