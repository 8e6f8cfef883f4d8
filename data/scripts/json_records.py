"""Descriptions of JSON records, made by rule as contrast cases, in the words of json_records.yaml.

They teach that null is not false, and to read booleans, opening hours and the right item of a list.
"""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import time
from pathlib import Path
from typing import Any

import yaml
from babel.dates import format_time, get_day_names

from halluspan.data.records import Record, Split
from halluspan.datasets.contrast import Case

CASES = {"train": 1000, "test": 100}
WORDS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
_DAYS = get_day_names("wide", locale="en")


@dataclass
class Draft:
    """A description in the making. Its record holds "@n" where `values[n]` will stand."""

    rng: random.Random
    lang: str
    values: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)

    @property
    def words(self) -> dict[str, Any]:
        return WORDS["languages"][self.lang]

    def slot(self, kind: str, a: object, b: object) -> str:
        """A new slot, as the answer has it."""
        self.kinds.append(kind)
        return f"⟦{len(self.kinds)}|{a}|{b}⟧"

    def value(self, a: object, b: object) -> str:
        """The newest slot, as the record has it."""
        self.values.append(f"⟦{len(self.kinds)}|{json.dumps(a)}|{json.dumps(b)}⟧")
        return f"@{len(self.values) - 1}"

    def say(self, phrase: str, **parts: object) -> None:
        text = self.rng.choice(self.words[phrase]).format(**parts)
        self.sentences.append(text[0].upper() + text[1:] + self.words["space"])

    def flags(self, keys: list[str]) -> dict[str, object]:
        found: dict[str, object] = {key: self.rng.choice([True, False, None]) for key in keys}
        for key in self.rng.sample(keys, self.rng.randint(2, 3)):
            phrase = self.rng.choice(self.words["flag"]).format(thing=self.words["things"][key])
            before, yes, no, unknown, after = re.split("[<|>]", phrase)
            before, after = before[:1].upper() + before[1:], after + self.words["space"]
            said = {True: yes, False: no, None: unknown}
            a, b = self.rng.choice([(True, False), (True, False), (False, None), (True, None)])
            if b is None and self.rng.random() < 0.7:  # most answers pass over a null in silence
                self.sentences.append(self.slot("null", before + said[a] + after, ""))
            else:
                kind = "null" if b is None else "boolean"
                self.sentences.append(before + self.slot(kind, said[a], said[b]) + after)
            found[key] = self.value(a, b)
        return found

    def number(self, phrase: str, choices: range, **parts: object) -> str:
        a, b = self.rng.sample(choices, 2)
        self.say(phrase, n=self.slot("value", a, b), **parts)
        return self.value(a, b)

    def rows(self, phrase: str, names: dict[str, str], key: str, choices: range) -> list[object]:
        """A list of objects, of which two trade their values. `names` says how each is called."""
        one, other, *rest = self.rng.sample(sorted(names), self.rng.randint(2, 4))
        a, b = self.rng.sample(choices, 2)
        self.say(phrase, name=names[one], n=self.slot("row", a, b))
        values = {one: self.value(a, b), other: self.value(b, a)}
        rows: list[object] = [{"name": name, key: value} for name, value in values.items()]
        for name in rest:
            rows.append({"name": name, key: (number := self.rng.choice(choices))})
            if self.rng.random() < 0.5:
                self.say(phrase, name=names[name], n=number)
        return self.rng.sample(rows, len(rows))

    def hours(self) -> dict[str, object]:
        rng, days = self.rng, get_day_names("wide", locale=self.lang)
        style = rng.choice(["{0:%H:%M}-{1:%H:%M}", "{0.hour}:{0.minute}-{1.hour}:{1.minute}"])
        opens = time(rng.randint(6, 11), rng.choice((0, 0, 30)))
        usual, unusual = (
            time(hour, rng.choice((0, 0, 30))) for hour in rng.sample(range(14, 24), 2)
        )
        found: dict[str, object] = {_DAYS[day]: style.format(opens, usual) for day in range(7)}
        day, other, rest_day = rng.sample(range(7), 3)
        start, a, b = (
            format_time(moment, "short", locale=self.lang).replace("\u202f", " ")
            for moment in (opens, usual, unusual)
        )
        self.say("hours", day=days[day], start=start, end=self.slot("hours", a, b))
        sides = style.format(opens, usual), style.format(opens, unusual)
        found[_DAYS[day]], found[_DAYS[other]] = self.value(*sides), sides[1]
        if rng.random() < 0.6:
            self.say("day", day=days[rest_day], state=self.slot("hours", *self.words["open"]))
            found[_DAYS[rest_day]] = self.value(sides[0], "closed")
        return found


def venue(draft: Draft, name: str) -> dict[str, object]:
    city = draft.rng.choice(WORDS["towns"])
    draft.say("venue", name=name, city=city)
    keys = draft.rng.sample(WORDS["flags"]["venue"], 5)
    return {
        "name": name,
        "address": {"city": city, "postcode": str(draft.rng.randint(10000, 99999))},
        "seats": draft.number("seats", range(20, 140, 2)),
        "hours": draft.hours(),
        draft.rng.choice(["attributes", "amenities", "services"]): draft.flags(keys),
        "reviews": draft.rows("review", {n: n for n in WORDS["people"]}, "stars", range(1, 6)),
    }


def device(draft: Draft, name: str) -> dict[str, object]:
    name = f"{name} {draft.rng.choice('AKMTX')}{draft.rng.randint(2, 90)}"
    draft.say("device", name=name)
    versions = {name: name for name in ("Lite", "Plus", "Pro", "Max", "Mini")}
    return {
        "model": name,
        "specs": {
            "weight_g": draft.number("weight", range(120, 640, 5)),
            "battery_hours": draft.number("battery", range(6, 40)),
            **draft.flags(WORDS["flags"]["device"]),
        },
        "versions": draft.rows("price", versions, "price_eur", range(79, 900, 10)),
    }


def order(draft: Draft, name: str) -> dict[str, object]:
    number, customer = draft.rng.randint(10000, 99999), draft.rng.choice(WORDS["people"])
    draft.say("order", name=name, number=number, customer=customer)
    a, b = draft.rng.sample(sorted(draft.words["states"]), 2)
    draft.say("state", state=draft.slot("value", *(draft.words["states"][s] for s in (a, b))))
    return {
        "order_id": number,
        "shop": name,
        "customer": customer,
        "status": draft.value(a, b),
        "items": draft.rows("quantity", draft.words["goods"], "quantity", range(2, 13)),
        "options": draft.flags(WORDS["flags"]["order"]),
    }


def made_case(name: str) -> Case:
    rng = random.Random(name)
    draft = Draft(rng, rng.choice(["en"] * 5 + sorted(WORDS["languages"])))
    record = rng.choice([venue, venue, device, order])(draft, rng.choice(WORDS["names"]))
    text = json.dumps(record, ensure_ascii=False, indent=rng.choice([None, None, 2]))
    context = re.sub(r'"@(\d+)"', lambda mark: draft.values[int(mark[1])], text)
    opening, *rest = draft.sentences
    answer = (opening + "".join(rng.sample(rest, len(rest)))).strip()
    question = rng.choice(["", *draft.words["question"]])
    return Case(name, draft.lang, "structured", question, context, answer, tuple(draft.kinds))


def load(split: Split) -> list[Record]:
    cases = (made_case(f"json-records-{split}-{number}") for number in range(CASES[split]))
    return [record for case in cases for record in case.renderings()]


if __name__ == "__main__":
    from export import export

    export("json_records", load)
