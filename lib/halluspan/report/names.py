"""What a reader of a printed table or figure calls a language and a system."""

import re
from collections.abc import Sequence
from pathlib import Path

from babel import Locale

from halluspan.data.records import NO_LANGUAGE
from halluspan.report.composition import PAPER_FEATURES
from halluspan.report.outcomes import Run
from halluspan.report.stats import MEAN

PAPER_RECIPE = "paper's recipe"
_LANGUAGES = {**Locale("en").languages, NO_LANGUAGE: "Unspecified", MEAN: "Mean", "total": "Total"}
_EVIDENCE = {"given": "with evidence", "none": "no evidence", "english": "English evidence"}


def language(code: str) -> str:
    return _LANGUAGES.get(code, code)


def system(run: Run) -> str:
    """The manifest's title, or else the backbone, the recipe and any unusual evidence or seed."""
    parts = [part for part in _parts(run) if part not in ("", _EVIDENCE["given"])]
    return run.manifest.get("title") or ", ".join(parts)


def distinct(runs: Sequence[Run], names: Sequence[str] = ()) -> list[str]:
    """Their names, with the folder's where two are the same."""
    names = names or list(map(system, runs))
    pairs = zip(names, runs, strict=True)
    return [name if names.count(name) == 1 else f"{name} ({run.name})" for name, run in pairs]


def contrasted(runs: Sequence[Run]) -> list[str]:
    """Each run named by what sets it apart from the others."""
    varying = [column for column in zip(*map(_parts, runs), strict=True) if len(set(column)) > 1]
    names = [
        run.manifest.get("title") or ", ".join(filter(None, parts)) or system(run)
        for run, *parts in zip(runs, *varying, strict=True)
    ]
    return distinct(runs, names)


def shared(runs: Sequence[Run]) -> str:
    """What `contrasted` leaves unsaid."""
    columns = list(zip(*map(_parts, runs), strict=True))[:2]
    return ", ".join(column[0] for column in columns if len(set(column)) == 1 and column[0])


def recipe(run: Run) -> str:
    features, head = run.config["features"], run.config["head"]["kind"]
    like_paper = all(features.get(key) == value for key, value in PAPER_FEATURES.items())
    if run.config.get("adapter"):
        return "adapters"
    if like_paper and head == "mlp" and not features.get("overlap"):
        return PAPER_RECIPE
    return f"{head.replace('mlp', 'MLP')} head"


def _parts(run: Run) -> list[str]:
    if not run.config:
        return [run.name.removeprefix("baseline-").replace("-", " ").capitalize(), "", "", ""]
    backbone = Path(run.config["features"]["backbone"]).name.replace("xlm-roberta-", "XLM-R ")
    evidence, seed = run.config["evidence"], run.config["seed"]
    return [
        re.sub(r"-(Instruct|mnli-xnli)$", "", backbone),
        recipe(run),
        _EVIDENCE.get(evidence, f"{evidence} evidence"),
        f"seed {seed}" if seed else "",
    ]
