"""Sums, differences and converted times, made by rule as contrast cases from arithmetic.yaml.

The answer's figure stands nowhere in the evidence, and is right all the same. In its twin, one
figure of the evidence has changed. A fifth have their evidence in another language.
"""

import random
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml
from babel.dates import format_date, format_time
from babel.numbers import format_decimal

from halluspan.data.records import Record, Split
from halluspan.datasets.contrast import HELD_OUT_EVERY, Case

CASES = 1000
SCENES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
RESULTS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": lambda a, b: a + b,
    "difference": lambda a, b: a - b,
    "product": lambda a, b: a * b,
    "discount": lambda a, b: a * (100 - b) / 100,
    "minutes later": lambda a, b: a + timedelta(minutes=b),
    "hours later": lambda a, b: a + timedelta(hours=b),
    "hours earlier": lambda a, b: a - timedelta(hours=b),
    "days later": lambda a, b: a + timedelta(days=b),
}


def load(split: Split) -> list[Record]:
    records, seen = [], set[str]()
    for number in range(1, CASES + 1):
        four = list(made_case(f"arithmetic-{number}").renderings())
        contexts = {record.context for record in four}
        if seen.isdisjoint(contexts) and (number % HELD_OUT_EVERY == 0) == (split == "test"):
            records += four
        seen |= contexts
    return records


def made_case(name: str) -> Case:
    rng = random.Random(name)
    scene = rng.choice(SCENES)
    languages = ["en"] * 3 + sorted(scene["texts"])
    lang = rng.choice(languages)
    other = rng.choice(languages) if rng.random() < 0.2 else lang
    question, _, answer = scene["texts"][lang]
    sides, b = _sides(scene["a"], rng), rng.choice(range(*scene["b"]))
    results = [RESULTS[scene["rule"]](a, b) for a in sides]
    as_data = rng.random() < 0.5
    given = "⟦1|{}|{}⟧".format(*(_written(a, other, as_data) for a in sides))
    context = scene["texts"][other][1].format(a=given, b=b, c=rng.choice(range(*scene["b"])))
    answer = answer.format(b=b, r="⟦1|{}|{}⟧".format(*(_written(r, lang) for r in results)))
    return Case(name, lang, "derived", question.format(b=b), context, answer, (scene["rule"],))


def _sides(kind: str | list[int], rng: random.Random) -> list[Any]:
    """Two values that are near each other, so that their size alone does not tell them apart."""
    steps = rng.sample(range(6), 2)
    if kind == "time":
        first = datetime(2026, 1, 1, 9) + timedelta(minutes=5 * rng.randrange(48))
        step = timedelta(minutes=rng.choice((10, 30, 60)))
        return [first + step * count for count in steps]
    if kind == "date":
        day = date(2024, 1, 1) + timedelta(days=rng.randrange(1400))
        return [day + timedelta(days=count) for count in steps]
    choices = range(*map(int, kind))
    start, gap = rng.choice(choices), choices.step * rng.choice((1, 2, 10))
    return [start + gap * count for count in steps]


def _written(value: Any, lang: str, as_data: bool = False) -> str:
    if isinstance(value, datetime):
        text = f"{value:%H:%M}" if as_data else format_time(value, "short", locale=lang)
        return text.replace("\u202f", " ")
    if isinstance(value, date):
        return value.isoformat() if as_data else format_date(value, "long", locale=lang)
    return format_decimal(value, locale=lang)


if __name__ == "__main__":
    from export import export

    export("arithmetic", load)
