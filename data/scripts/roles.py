"""Two things that trade places, made by rule as contrast cases from the templates in roles.yaml.

Both stand in the evidence, so only their roles tell: who did what, who said it, and which value
replaced which. Some cases ask for a bare yes, no or letter, or put the claim into the question.
"""

import random
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

import yaml
from babel.dates import format_date, format_time, get_day_names, get_month_names
from babel.numbers import format_decimal

from halluspan.data.records import GROUP_COLUMN, Record, Split
from halluspan.datasets.contrast import HELD_OUT_EVERY, Case

FILLINGS = {"train": 10, "test": 1}
"""Cases from each template."""
TEMPLATES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
FORMS = {"about a": 34, "about b": 34, "premise": 10, "yes or no": 12, "letter": 6, "name": 4}
_FIRMS = "Arvento Belmark Corvia Dunlin Elvaro Fenwright Halcyra Norvik Quillon Tessaly".split()  # noqa: SIM905

Value = tuple[str, str]
"""As the context has it, and as an answer does."""


def load(split: Split) -> list[Record]:
    records = []
    for lang, own in TEMPLATES.items():
        for kind in ("swap", "speaker", "replaced"):
            for number, template in enumerate(own[kind], 1):
                if (number % HELD_OUT_EVERY == 0) == (split == "test"):
                    group = {GROUP_COLUMN: (name := f"roles-{lang}-{kind}-{number}")}
                    for turn in range(FILLINGS[split]):
                        four = made_case(f"{name}-{turn}", lang, kind, template).renderings()
                        records += [replace(one, extra=one.extra | group) for one in four]
    return records


def made_case(name: str, lang: str, kind: str, template: str) -> Case:
    rng = random.Random(name)
    sort, context, question, about_a, about_b = template.replace(" / ", "\n").split(" | ")
    yes, no, stop, is_it, more = TEMPLATES[lang]["words"]
    a, b, third = _values(sort, lang, rng)
    [form] = rng.choices(list(FORMS), list(FORMS.values()))
    first, second = (f"⟦1|{x[0]}|{y[0]}⟧" for x, y in [(a, b), (b, a)])
    if not form.startswith("about") and rng.random() < 0.5:  # the wrong value is not there at all
        second = third[0]
    said, claim = f"⟦1|{a[1]}|{b[1]}⟧", about_a.format(a=a[1])
    options = rng.choice([(a[1], b[1], "A|B"), (b[1], a[1], "B|A")])
    question, answer = {
        "about a": (rng.choice([question, ""]), about_a.format(a=said)),
        "about b": ("", about_b.format(b=f"⟦1|{b[1]}|{a[1]}⟧")),
        "premise": (f"{claim} {rng.choice([is_it, more])}", about_a.format(a=said)),
        "yes or no": (rng.choice([f"{claim} {is_it}", f"{question} {a[1]}?"]), f"⟦1|{yes}|{no}⟧"),
        "letter": (f"{question} A) {options[0]} B) {options[1]}", f"⟦1|{options[2]}⟧"),
        "name": (question, said),
    }[form]
    answer += rng.choice(["", stop]) if answer.endswith("⟧") else ""
    kind = {"premise": "premise", "yes or no": "bare", "letter": "bare"}.get(form, kind)
    context, deciding = context.format(a=first, b=second), second if form == "about b" else first
    return Case(name, lang, "roles", question, context, answer, (kind,), deciding)


def _values(sort: str, lang: str, rng: random.Random) -> list[Value]:
    """Three that differ in both of their forms."""
    while True:
        size = rng.choice((1, 1, 10))
        values = [_value(sort, lang, size, rng) for _ in range(3)]
        if all(len(set(forms)) == 3 for forms in zip(*values, strict=True)):
            return values


def _value(sort: str, lang: str, size: int, rng: random.Random) -> Value:
    match sort:
        case "amount":
            exact = rng.randint(11_000, 99_000) * size
            rounded = round(exact, -len(str(exact)) + rng.choice((2, 3)))
            return format_decimal(exact, locale=lang), format_decimal(rounded, locale=lang)
        case "share":
            share = rng.randint(800, 4800) / 100
            return format_decimal(share, locale=lang), str(round(share))
        case "time":
            clock = time(rng.randint(7, 22), rng.choice((0, 0, 15, 30, 45)))
            return f"{clock:%H:%M}", format_time(clock, "short", locale=lang).replace("\u202f", " ")
        case "date":
            day = date(2025, 1, 1) + timedelta(days=rng.randrange(500))
            return day.isoformat(), format_date(day, "long", locale=lang)
    pools: dict[str, Any] = {
        "firm": _FIRMS,
        "number": range(12 * size, 99 * size),
        "year": range(1890, 2024),
        "day": list(get_day_names("wide", locale=lang).values()),
        "month": list(get_month_names("wide", locale=lang).values()),
        "code": [f"KT-{''.join(rng.sample('4719', 4))}"],
        "version": [".".join(rng.sample(["1", "3", "4", "12"], 3))],
    }
    value = str(rng.choice((pools | TEMPLATES[lang])[sort]))
    return value, value


if __name__ == "__main__":
    from export import export

    export("roles", load)
