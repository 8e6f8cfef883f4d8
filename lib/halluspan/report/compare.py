"""One run against another: which runs make a pair, and their differences answer by answer."""

from pathlib import Path

import pandas as pd

from halluspan.errors import InputError
from halluspan.report.names import PAPER_RECIPE, recipe
from halluspan.report.outcomes import Results, Run
from halluspan.report.stats import differences, estimates


def compare_runs(a: str | Path | Run, b: str | Path | Run) -> pd.DataFrame:
    """Run `a` less run `b`, on the answers they share. A run is a folder, or one in results/runs.

    Each row has `lang` (or "mean") and `metric`, the runs' scores `a` and `b`, their `difference`
    with its 95% interval `low` to `high`, `n` answers, and a paired t-test's `p` and `p_holm`.
    """
    a, b = (run if isinstance(run, Run) else Run.find(run) for run in (a, b))
    found = paired(a, b).rename(columns={"value": "difference"})
    shared = a.scores[["id", "lang"]].merge(b.scores[["id", "lang"]])
    found.insert(2, "a", estimates(a.scores.merge(shared)).value)
    found.insert(3, "b", estimates(b.scores.merge(shared)).value)
    return found


def paired(a: Run, b: Run) -> pd.DataFrame:
    """The estimates of `a` less `b`. Ids alone do not tell two datasets apart."""
    if a.test_set != b.test_set:
        cause = f"{a.data} and {b.data}" if a.data != b.data else "their manifests' hashes differ"
        raise InputError(f"{a.folder} and {b.folder} were scored on different data: {cause}.")
    if (found := differences(a.scores, b.scores)) is None:
        raise InputError(f"{a.folder} and {b.folder} share no answers: no id is in both.")
    return found


def gap(first: Run, second: Run) -> pd.DataFrame | None:
    """`paired`, labelled for a tidy table; None for runs that cannot be paired."""
    try:
        found = paired(first, second)
    except InputError:
        return None
    system = f"Difference: {first.name} less {second.name}"
    return found.assign(system=system, source="ours", data=first.data)


def rivals(results: Results) -> list[Run]:
    """Table 4's runs: those named, else one recipe's backbones, else the first two systems."""
    systems = [group[0] for group in results.seed_groups() if group[0].config["evidence"] != "none"]
    systems = [run for run in systems if run.test_set == systems[0].test_set]
    recipes: dict[str, dict[str, Run]] = {}
    for run in systems:
        recipes.setdefault(recipe(run), {}).setdefault(run.config["features"]["backbone"], run)
    most = max(recipes, key=lambda name: (len(recipes[name]), name == PAPER_RECIPE), default="")
    backbones = sorted(recipes.get(most, {}).values(), key=_width)
    return results.named(results.choice.table4) or (backbones if backbones[1:] else systems[:2])


def twins(results: Results) -> list[list[Run]]:
    """Each run and its twin without evidence, by name or by config; the most features last."""
    trained = [run for run in results.runs.values() if run.config]
    return [
        [run, twin]
        for run in sorted(trained, key=_width)
        for twin in trained
        if run.config["evidence"] != "none" and run.test_set == twin.test_set
        if twin.name == f"{run.name}-no-context" or twin.config == run.config | {"evidence": "none"}
    ]


def _width(run: Run) -> int:
    return run.manifest.get("model", {}).get("features", 0)
