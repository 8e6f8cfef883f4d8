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
from typing import Any

import numpy as np

from halluspan.errors import InputError, shown

LONGEST = {"answer": 200_000, "question": 200_000, "context": 5_000_000}
DEEPEST = 50
TOO_DEEP = f"lists or objects are nested more than {DEEPEST} deep"
_STRING = r"""'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?"""
_GAP = re.compile(rf"""({_STRING}|[\d.\])}}])(\s++(?=[-\w'"\[({{]))?""")
"""The end of a value, and the space after it where NumPy leaves out the comma."""


class Written(float):
    """A JSON number that remembers its spelling, since the answer `1.50` is not `1.5`."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class Formatted(float):
    """A number that a spreadsheet shows otherwise, as it shows 0.5 as `50%`."""


def plain(value: Any, depth: int = 0) -> Any:
    """Arrays as lists, numpy scalars as Python's, and every kind of missing value as None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if depth <= 1 and isinstance(value, Written | Formatted) and math.isfinite(value):
        return value  # a row's own cell, which may be its answer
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
        with suppress(json.JSONDecodeError):
            return plain(json.loads(text, strict=False))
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


def by_row(value: Any) -> Any:
    """Hugging Face datasets turn a list of objects into an object of lists: this turns it back."""
    lists = list(value.values()) if isinstance(value, dict) else []
    if lists[1:] and all(isinstance(one, list) and len(one) == len(lists[0]) for one in lists):
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    return value


def as_text(field: str, value: Any) -> str:
    """One cell as text, within its field's limit."""
    if (value := plain(value)) is None and field == "answer":
        raise InputError("the answer is null (if pandas made it from NA, see keep_default_na)")
    is_inexact = type(value) is float and (value.is_integer() or "e" in repr(value))
    if is_inexact or isinstance(value, Formatted):
        cause = f"the {field} is the number {value!r}, and how it was written is lost"
        raise InputError(f"{cause}. Store the column as text")
    with suppress(UnicodeDecodeError):
        value = value.decode() if isinstance(value, bytes) else value
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | None):
        raise InputError(f"the {field} must be text, not {shown(value)}")
    if (size := len(text := "" if value is None else str(value))) > LONGEST[field]:
        raise InputError(f"the {field} has {size:,} characters; the limit is {LONGEST[field]:,}")
    return text
