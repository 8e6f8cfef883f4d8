"""Read a folder of results. Reports rest on these files alone: no model and no dataset."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halluspan.datasets.registry import DATASETS, SAMPLE
from halluspan.errors import InputError
from halluspan.files import read_json
from halluspan.metrics import METRICS
from halluspan.probe.config import RunConfig
from halluspan.report.choice import CHOICE_FILE, TableChoice

RESULTS_FORMAT = 2
MAIN_RUN = "best"
SAMPLE_NOTE = DATASETS[SAMPLE].note
EVIDENCE_NOTE = (
    "Our evidence is LLM-written: a search-backed LLM's recorded answer to the question, "
    "cleaner than search snippets."
)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What runs and sweeps share: a folder with a manifest and the score of each answer."""

    folder: Path = field(repr=False)
    name: str
    manifest: dict[str, Any] = field(repr=False)
    scores: pd.DataFrame = field(repr=False)

    @property
    def data(self) -> str:
        """The name of a dataset, or `files`. Only `benchmark` is Mu-SHROOM."""
        return self.manifest["data"]["source"]

    @property
    def note(self) -> str:
        data = self.manifest["data"]
        return data.get("note") or data_note(self.data, data["evidence"])

    @property
    def test_set(self) -> tuple[str, Any]:
        """Equal for two runs if an id means the same answer in both."""
        hashes = self.manifest["data"].get("hashes", {})
        return self.data, hashes.get("test", hashes)


class Run(Outcome):
    @classmethod
    def find(cls, run: str | Path) -> "Run":
        """The run in that folder, or else the one of that name in results/runs."""
        for folder in (Path(run).expanduser(), Path("results/runs") / run):
            if (path := folder / "manifest.json").is_file():
                if "trials" in (manifest := _manifest(path)):
                    raise InputError(f"{folder} is a sweep, not a run.")
                return cls(folder, folder.absolute().name, manifest, _scores(path))
        known = sorted(path.parent.name for path in Path("results/runs").glob("*/manifest.json"))
        raise InputError(
            f"No run {run}: give a folder that holds a manifest.json, or a name in results/runs "
            f"({', '.join(known) or 'there is none here'})."
        )

    @property
    def config(self) -> dict[str, Any]:
        """Empty for a baseline."""
        return self.manifest.get("config", {})

    @property
    def title(self) -> str:
        return self.manifest.get("title") or self.name

    @property
    def label(self) -> str:
        return f"Ours: {self.name}" + (" (sample)" if self.data == "sample" else "")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each language's scores and their mean, with intervals, labelled for a tidy table."""
        from halluspan.report.stats import estimates

        return estimates(self.scores).assign(system=self.label, source="ours", data=self.data)

    def table(self, name: str, numbers: Sequence[str] = ()) -> pd.DataFrame | None:
        """`validation`, `curves`, `calibration` or `checks`, if the run has it."""
        path = self.folder / f"{name}.csv"
        return _read_csv(path, (), numbers) if path.exists() else None


class Sweep(Outcome):
    @property
    def title(self) -> str:
        return self.manifest["title"]

    @property
    def configs(self) -> dict[str, dict[str, Any]]:
        return {trial: facts["config"] for trial, facts in self.manifest["trials"].items()}

    @cached_property
    def trials(self) -> dict[str, pd.DataFrame]:
        """The scores of each trial, in the profile's order; of several sets, those of `given`."""
        scores = self.scores.query("set == 'given'") if "set" in self.scores else self.scores
        found = dict(list(scores.groupby("trial")))
        if missing := [trial for trial in self.manifest["trials"] if trial not in found]:
            raise InputError(f"{self.folder / 'scores.csv'}: no scores for the trial {missing[0]}.")
        return {trial: found[trial] for trial in self.manifest["trials"]}

    @property
    def axis(self) -> dict[str, Any] | None:
        """`label` and each trial's place in `values`, if the trials lie along a line."""
        if axis := self.manifest.get("axis"):
            places = axis.get("values", {}) if "label" in axis else {}
            if not all(isinstance(places.get(trial), int | float) for trial in self.trials):
                path = self.folder / "manifest.json"
                raise InputError(f"{path}: axis needs a label, and a number for every trial.")
            return axis
        layers = {trial: c["features"]["layers"] or [] for trial, c in self.configs.items()}
        blocks = {trial: read[0] for trial, read in layers.items() if len(read) == 1}
        shares = {trial: c["training"]["share"] for trial, c in self.configs.items()}
        for label, places in {"Block": blocks, "Share of the training set": shares}.items():
            if len(set(places.values())) == len(self.trials) > 1:
                return {"label": label, "values": places}
        return None


@dataclass(frozen=True, eq=False)
class Results:
    counts: pd.DataFrame | None = field(repr=False)
    """lang, train, test"""
    runs: dict[str, Run]
    """The main run first, the baselines last."""
    sweeps: dict[str, Sweep]
    choice: TableChoice = field(default_factory=TableChoice)

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        """A folder with no manifest is unfinished, and is left out."""
        folder = Path(folder)
        chosen = folder / CHOICE_FILE
        choice = TableChoice.parse(read_json(chosen) if chosen.exists() else {}, chosen)
        runs = [Run.find(path.parent) for path in folder.glob("runs/*/manifest.json")]
        first = [*choice.table2, MAIN_RUN]
        runs.sort(key=lambda run: ([*first, run.name].index(run.name), not run.config, run.name))
        sweeps = [
            Sweep(p.parent, p.parent.name, _manifest(p, "title", "trials"), _scores(p, "trial"))
            for p in sorted(folder.glob("sweeps/*/manifest.json"))
        ]
        dataset = folder / "dataset.csv"
        counts = _read_csv(dataset, ["lang"], ["train", "test"]) if dataset.exists() else None
        if counts is None and not runs and not sweeps:
            raise InputError(
                f"{folder}: no results here. Give a folder that holds dataset.csv, runs/ or "
                "sweeps/; `halluspan run` makes one."
            )
        return cls(counts, {run.name: run for run in runs}, {s.name: s for s in sweeps}, choice)

    @property
    def main(self) -> Run | None:
        """The first run named for table 2, or else `best`, or else the first by name."""
        return next(iter(self.runs.values()), None)

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.runs.values(), *self.sweeps.values()]

    @property
    def data(self) -> str | None:
        """What dataset.csv counts, as far as a manifest says."""
        return self.outcomes[0].data if self.outcomes else None

    @property
    def counts_notes(self) -> list[str]:
        if self.data == "benchmark":
            return ["The training set is Mu-SHROOM's labelled validation split."]
        return notes_of(self.outcomes[:1])

    def named(self, names: Sequence[str]) -> list[Run]:
        return [self.runs[name] for name in dict.fromkeys(names) if name in self.runs]

    def seed_groups(self) -> list[list[Run]]:
        """The trained runs, those together that differ in their seed alone."""
        groups: dict[str, dict[int, Run]] = {}
        for run in self.runs.values():
            if run.config:
                key = json.dumps([self._unseeded(run), run.manifest["data"]], sort_keys=True)
                if run.config["seed"] in groups.get(key, {}):
                    key += run.name  # a repeat adds no seed
                groups.setdefault(key, {})[run.config["seed"]] = run
        return [list(group.values()) for group in groups.values()]

    def _unseeded(self, run: Run) -> dict[str, Any]:
        """Its config with every default filled in, and that of any run here that it starts from."""

        def plain(one: Run) -> dict[str, Any]:
            try:
                return RunConfig.parse(one.config, one.folder).changed(seed=0).model_dump()
            except InputError:  # from code with other settings, which is no reason to lose its row
                return one.config | {"seed": 0}

        start = self.runs.get(run.config.get("start") or "")
        return plain(run) | ({"start": plain(start)} if start and start.config else {})


def data_note(source: str, evidence: str) -> str:
    """What a reader must know about any figure from this data and this evidence."""
    if source == "sample":
        return SAMPLE_NOTE
    if evidence == "given":
        return "The evidence is each record's own context."
    return EVIDENCE_NOTE if evidence == "recorded" else f"Our evidence comes from {evidence}."


def notes_of(outcomes: Iterable[Outcome | None]) -> list[str]:
    return list(dict.fromkeys(outcome.note for outcome in outcomes if outcome))


def _manifest(path: Path, *keys: str) -> dict[str, Any]:
    manifest = read_json(path)
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path}: not a manifest of results: it has no format_version.")
    if version > RESULTS_FORMAT:
        raise InputError(
            f"{path}: these results have format {version}, and this halluspan reads up to "
            f"{RESULTS_FORMAT}. Upgrade halluspan."
        )
    data = manifest.get("data") if isinstance(manifest.get("data"), dict) else {}
    missing = [f"data.{key}" for key in ("source", "evidence") if key not in data]
    if missing := missing + [key for key in keys if key not in manifest]:
        raise InputError(f"{path}: the manifest has no {', '.join(missing)}.")
    return manifest


def _scores(manifest: Path, *keys: str) -> pd.DataFrame:
    path = manifest.with_name("scores.csv")
    scores = _read_csv(path, [*keys, "id", "lang"], METRICS)
    if (repeated := scores.index[scores.filter([*keys, "set", "id"]).duplicated()]).size:
        raise InputError(
            f"{path}, line {repeated[0] + 2}: the id {scores.id[repeated[0]]} is repeated."
        )
    return scores


def _read_csv(path: Path, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    # Names such as `None` and `007` must stay as they are written.
    names = dict.fromkeys(("id", "lang", "trial", "check", "set"), str)
    try:
        table = pd.read_csv(path, dtype=names, keep_default_na=False)
    except FileNotFoundError:
        raise InputError(f"{path} is missing. Make its run again, or remove the folder.") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid CSV: {str(error).strip()}") from None
    if missing := [column for column in (*texts, *numbers) if column not in table]:
        raise InputError(f"{path}, line 1: no column {', '.join(missing)}.")
    if table.empty:
        raise InputError(f"{path}: no rows.")
    for column in numbers:
        if (bad := table.index[~np.isfinite(pd.to_numeric(table[column], errors="coerce"))]).size:
            raise InputError(f"{path}, line {bad[0] + 2}: {column} is not a number.")
    return table
