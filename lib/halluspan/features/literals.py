"""`literals`: whether a number or an address of the answer stands in the evidence.

A tokenizer cuts both into pieces, in which a lost sign or a moved decimal point barely shows.
"""

import unicodedata

import numpy as np
import regex

from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example

LITERAL_FEATURES = (
    "number", "negative", "same_value", "other_sign", "same_digits", "address", "same_address",
)  # fmt: skip

NUMBER = regex.compile(
    r"(?P<minus>(?<![\d\p{Latin}%)°])[-−–](?:[$€£¥])?)?"
    r"(?P<whole>[1-9]\d{0,2}(?:[.,'’\u066c\u00a0\u202f ]\d{3})++(?!\d)|\d++)"
    r"(?:[.,\u066b](?P<part>\d++))?"
)
_ADDRESS = regex.compile(
    r"(?:https?://|www\.|(?<![\w.+-])[\w.+-]{1,64}@)[\w/.:?&=#%~+-]*[a-zA-Z0-9]", regex.ASCII
)


def size_of(number: regex.Match[str]) -> str:
    """The same for 1,200.50 and ۱۲۰۰٫۵."""
    whole, part = (
        "".join(str(unicodedata.decimal(c)) for c in number[name] or "" if c.isdecimal())
        for name in ("whole", "part")
    )
    return f"{whole.lstrip('0')}.{part.rstrip('0')}"


def _digits(size: str) -> str:
    return size.replace(".", "").strip("0")


def _bare(address: str) -> str:
    return address.lower().split("://")[-1].removeprefix("www.")


def literal_features(example: Example) -> np.ndarray:
    record = example.record
    known = "\n".join([record.question, *(example.passages.texts[n] for n in example.relevant)])
    values = {(bool(number["minus"]), size_of(number)) for number in NUMBER.finditer(known)}
    digits = {_digits(size) for _, size in values}
    addresses = set(map(_bare, _ADDRESS.findall(known)))
    rows = np.zeros((len(record.answer), len(LITERAL_FEATURES)), dtype=np.float32)
    for number in NUMBER.finditer(record.answer):
        negative, size = bool(number["minus"]), size_of(number)
        same, opposite = (negative, size) in values, (not negative, size) in values
        row = 1, negative, same, opposite and not same, _digits(size) in digits and not same
        rows[slice(*number.span()), :5] = row
    for address in _ADDRESS.finditer(record.answer):
        rows[slice(*address.span())] = 0, 0, 0, 0, 0, 1, _bare(address[0]) in addresses
    return to_tokens(rows, example.offsets)
