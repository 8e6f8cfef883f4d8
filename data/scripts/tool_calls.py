"""Reports of a tool's success or error, made by rule as contrast cases from tool_calls.yaml."""

import random
import re
from dataclasses import replace
from pathlib import Path

import yaml

from halluspan.data.records import GROUP_COLUMN, Record, Split
from halluspan.datasets.contrast import HELD_OUT_EVERY, Case

OUTCOMES = 6
"""Cases from each action."""
PARTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
_LAYOUTS = ("{call}\n{outcome}", "Tool call: {call}\nTool result: {outcome}", "{call}\n\n{outcome}")


def load(split: Split) -> list[Record]:
    records = []
    for number, action in enumerate(PARTS["actions"], 1):
        if (number % HELD_OUT_EVERY == 0) == (split == "test"):
            group = {GROUP_COLUMN: (name := f"tool-calls-{number}")}
            for turn in range(OUTCOMES):
                four = made_case(f"{name}-{turn}", action).renderings()
                records += [replace(one, extra=one.extra | group) for one in four]
    return records


def made_case(name: str, action: str) -> Case:
    rng = random.Random(name)
    lang, request, call, answer = action.split(" | ")
    outcome = f"⟦1|{rng.choice(PARTS['successes'])}|{rng.choice(PARTS['errors'])}⟧"
    context = rng.choice(_LAYOUTS).format(call=call, outcome=outcome)
    answer = re.sub("<(.*)>", r"⟦1|\1⟧", answer)
    return Case(name, lang, "tools", request, context, answer, ("outcome",))


if __name__ == "__main__":
    from export import export

    export("tool_calls", load)
