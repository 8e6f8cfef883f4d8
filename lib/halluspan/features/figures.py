"""`figures`: whether a number, a time or a code of the answer follows from the evidence.

A small encoder cannot add, round or convert a time, so it would mark every right sum. These
features do the arithmetic, and the head decides what it is worth. The question may supply an
operand, but is no evidence for its own figures.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import regex

from halluspan.features.literals import NUMBER, size_of
from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example

FIGURE_FEATURES = (
    "in_evidence", "only_in_question", "rounded", "sum_or_product", "ratio",
    "time", "same_time", "same_on_a_dial", "shifted_time", "code", "same_code",
)  # fmt: skip
NEAR_PASSAGES, OPERANDS = 4, 16
"""With more, nearly any number could be derived."""
STRETCH = 120
"""Characters of the answer whose numbers share their passages."""
LONGEST_NUMBER = 24

_SCALES = 10.0 ** np.array([0, 2, 3, -3, -4, -5, -6, -8, -9])
"""Per cent, kilo, and words for large numbers: thousand, 万, lakh, million, 亿, billion."""
_UNITS = np.array([7, 12, 24, 60])
_COUNTING = (
    "two three four five six seven eight nine ten",
    "zwei drei vier fünf sechs sieben acht neun zehn",
    "dos tres cuatro cinco seis siete ocho nueve diez",
    "dues tres quatre cinc sis set vuit nou deu",
    "deux trois quatre cinq six sept huit neuf dix",
    "due tre quattro cinque sei sette otto nove dieci",
    "två tre fyra fem sex sju åtta nio tio",
    "kaksi kolme neljä viisi kuusi seitsemän kahdeksan yhdeksän kymmenen",
    "dva tři čtyři pět šest sedm osm devět deset",
    "bi hiru lau bost sei zazpi zortzi bederatzi hamar",
    "اثنان ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة عشرة",
    "دو سه چهار پنج شش هفت هشت نه ده",
    "दो तीन चार पाँच छह सात आठ नौ दस",
    "两 三 四 五 六 七 八 九 十",
)
_COUNTS = {word: n for words in _COUNTING for n, word in enumerate(words.split(), 2)}
_WORD = regex.compile(r"\p{Han}|[\p{L}\p{M}--\p{Han}]++", regex.V1)
_TIME = regex.compile(
    r"(?P<late>下午|晚上)?(?<![\d:.,])(?P<hour>\d\d?)"
    r"(?:(?:(?::| ?h ?|点|點|\.(?=\d\d\b(?!\.\d)))(?P<minute>\d\d?)(?::\d\d)?(?!\d))"
    r"|(?= ?(?:[ap]\.? ?m\b|h\b|uhr|o'clock|点|點|बजे)))"
    r"(?: ?(?:(?P<late>p\.? ?m|م)|(?P<early>a\.? ?m|ص))\b)?",
    regex.IGNORECASE,
)
_CODE = regex.compile(r"(?<!\w)\w++(?:[-./]\w++)*+", regex.ASCII)
_CODE_LIKE = regex.compile(r"(?=.*\d)(?=.{4})(?:.*[A-Z_]|.*[a-z]\d|\w+\.\w+\.)")


def figure_features(example: Example) -> np.ndarray:
    record, passages = example.record, example.passages
    answer = record.answer
    evidence = "\n".join(passages.texts[number] for number in example.relevant)
    stated, asked = (set(_values(text)) for text in (evidence, record.question))
    times, codes = _times(evidence), set(_CODE.findall(evidence.casefold()))

    @cache
    def near(stretch: int) -> tuple[np.ndarray, np.ndarray]:
        """The operands and the times for one stretch of the answer."""
        part = answer[max(stretch - 1, 0) * STRETCH : (stretch + 1) * STRETCH]
        best = passages.ranking(record.question, part)[:NEAR_PASSAGES]
        text = "\n".join([record.question[-1000:], *(passages.texts[n][:1000] for n in best)])
        counts = [_COUNTS[word] for word in _WORD.findall((text + part).lower()) if word in _COUNTS]
        numbers = _values(_TIME.sub(lambda time: time[0] if "." in time[0] else " ", text))
        return np.array([*numbers, *set(counts)][:OPERANDS], float), _times(text)[:OPERANDS]

    rows = np.zeros((len(answer), len(FIGURE_FEATURES)), dtype=np.float32)
    for number in NUMBER.finditer(answer):
        for value in _values(number[0]):
            found = [value in stated, value in asked and value not in stated, 0.0, 0.0, 0.0]
            if value not in stated:
                found[2:] = _derived(value, number["part"] or "", *near(number.start() // STRETCH))
            rows[slice(*number.span()), :5] = found
    for time in _TIME.finditer(answer):
        minutes, (operands, known) = _minutes(time), near(time.start() // STRETCH)
        shifts = np.concatenate([operands, -operands, 60 * operands, -60 * operands])
        shifted = (known[:, None] + shifts - minutes) % 720 == 0
        on_dial = (times - minutes) % 720 == 0
        rows[slice(*time.span()), 5:9] = 1, minutes in times, on_dial.any(), shifted.any()
    for code in _CODE.finditer(answer):
        if _CODE_LIKE.match(code[0][:100]):
            rows[slice(*code.span()), 9:] = 1, code[0].casefold() in codes
    return to_tokens(rows, example.offsets)


def _values(text: str) -> list[float]:
    found = (number for number in NUMBER.finditer(text) if len(number[0]) <= LONGEST_NUMBER)
    return [float(f"0{size_of(number)}") for number in found]


def _minutes(time: regex.Match[str]) -> int:
    hour = int(time["hour"])
    hour = hour % 12 + 12 if time["late"] else hour % 12 if time["early"] else hour
    return (60 * hour + int(time["minute"] or 0)) % 1440


def _times(text: str) -> np.ndarray:
    return np.array(list(dict.fromkeys(map(_minutes, _TIME.finditer(text)))), float)


def _derived(value: float, decimals: str, operands: np.ndarray, times: np.ndarray) -> list[float]:
    """Whether the value is a rounding, a sum or product, or a ratio. Each counts the less, the
    more of its neighbours would be one too."""
    whole = str(int(value))
    last = 10.0 ** -len(decimals)
    unit = last if decimals else 10.0 ** min(len(whole) - len(whole.rstrip("0")), len(whole) - 1)
    first, second = np.triu_indices(len(operands), 1)
    a, b = np.r_[operands[first], operands[second]], np.r_[operands[second], operands[first]]
    totals = np.r_[0, operands.cumsum()]
    runs, lapses = (
        (totals - totals[:, None])[np.triu_indices(len(totals), 3)],
        times - times[:, None],
    )
    converted = np.outer(operands, np.r_[_UNITS, 1 / _UNITS])

    def surprise(results: Iterable[np.ndarray], within: float) -> float:
        candidates = value + unit * np.arange(-4, 5)
        found = np.concatenate([result.ravel() for result in results])
        hits = (abs(found - candidates[:, None]) <= within * 1.001).any(1)
        return hits[4] * (9 - hits.sum()) / 8

    share = a / np.maximum(b, 1e-9)
    return [
        surprise([np.outer(operands, _SCALES)], min(unit / 2, 0.06 * value)),
        surprise([a + b, a - b, a * b, runs, converted, lapses, lapses / 60], last / 100),
        surprise([share, 100 * share, 100 * abs(share - 1), *_percentages(a, b)], last / 2),
    ]


def _percentages(a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    part = a * b / 100
    return [result[b <= 100] for result in (part, a - part, a + part)]
