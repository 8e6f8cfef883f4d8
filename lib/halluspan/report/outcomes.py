"""Read a folder of results. Reports rest on these files alone: no model and no dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halluspan.errors import InputError
from halluspan.files import read_json
from halluspan.metrics import METRICS
from halluspan.report.choice import TableChoice

RESULTS_FORMAT = 2
_TRIVIAL = {"baseline-mark-none": "nothing", "baseline-mark-all": "everything"}
_DATA = {"benchmark": "Mu-SHROOM", "sample": "a model-labelled sample", "files": "your files"}
_EVIDENCE = {"recorded": "LLM-written", "given": "the records' own"}


@dataclass(frozen=True, eq=False)
class Outcome:
    """What runs and sweeps share: a folder with a manifest and the score of each answer."""

    folder: Path
    manifest: dict[str, Any] = field(repr=False)
    scores: pd.DataFrame = field(repr=False)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def title(self) -> str:
        return self.manifest.get("title") or self.name

    @property
    def data(self) -> dict[str, Any]:
        return self.manifest["data"]

    @property
    def config(self) -> dict[str, Any]:
        """Empty for a baseline or a sweep."""
        return self.manifest.get("config", {})

    @property
    def evidence(self) -> str:
        source = "none" if self.config.get("evidence") == "none" else self.data["evidence"]
        return _EVIDENCE.get(source, source)

    @property
    def note(self) -> str:
        """What its figures rest on, short enough to stand under every table."""
        source, failed = self.data["source"], self.data.get("failed_searches") or {}
        notes = [f"Data: {_DATA.get(source, source)}. Evidence: {self.evidence}."]
        lost = " and ".join(f"{n:,} in the {split} split" for split, n in failed.items() if n)
        if lost and self.evidence != "none":
            notes.append(f"Records with no evidence because their search failed: {lost}.")
        return " ".join([*notes, "" if source in _DATA else self.data.get("note", "")]).strip()


class Run(Outcome):
    @classmethod
    def find(cls, run: str | Path) -> "Run":
        """The run in that folder, or else the one in results/runs that has or had that name."""
        for folder in (Path(run).expanduser(), Path("results/runs") / run):
            if (path := folder / "manifest.json").is_file():
                if "trials" in (manifest := _manifest(path)):
                    raise InputError(f"{folder} is a sweep, not a run.")
                return cls(folder, manifest, _scores(folder))
        known = {p.parent: _manifest(p) for p in Path("results/runs").glob("*/manifest.json")}
        if renamed := [folder for folder in known if known[folder].get("name") == run]:
            return cls.find(renamed[0])
        raise InputError(
            f"No run {run}: give a folder that holds a manifest.json, or a name in results/runs "
            f"({', '.join(sorted(folder.name for folder in known)) or 'there is none here'})."
        )

    @property
    def test_set(self) -> tuple[str, Any]:
        """Equal for two runs if an id means the same answer in both."""
        hashes = self.data.get("hashes", {})
        return self.data["source"], hashes.get("test", hashes)

    @property
    def floor(self) -> float:
        """Its stored predictions may give 0 for any probability under this."""
        return max(self.manifest.get("decoder", {}).get(k, 0) for k in ("floor", "relative_floor"))

    @cached_property
    def baselines(self) -> list["Run"]:
        """The runs beside it that mark all and nothing of its test set."""
        beside = (self.folder.resolve().with_name(name) for name in _TRIVIAL)
        found = [Run.find(folder) for folder in beside if (folder / "manifest.json").is_file()]
        return [run for run in found if run.test_set == self.test_set]

    @cached_property
    def warning(self) -> str:
        return "" if self.name in _TRIVIAL else warning(self.scores, self.baselines)

    @property
    def label(self) -> str:
        """What to call it wherever its scores are shown."""
        return self.title + self.warning

    def table(self, name: str) -> pd.DataFrame | None:
        """`validation`, `curves`, `calibration`, `checks` or `thresholds`, if the run has it."""
        path = self.folder / f"{name}.csv"
        return _read_csv(path, (), ()) if path.exists() else None


class Sweep(Outcome):
    @cached_property
    def trials(self) -> dict[str, pd.DataFrame]:
        """The scores of each trial, in the profile's order; of several sets, those of `given`."""
        scores = self.scores.query("set == 'given'") if "set" in self.scores else self.scores
        found = dict(list(scores.groupby("trial")))
        if missing := [trial for trial in self.manifest["trials"] if trial not in found]:
            raise InputError(f"{self.folder / 'scores.csv'}: no scores for the trial {missing[0]}.")
        return {trial: found[trial] for trial in self.manifest["trials"]}


@dataclass(frozen=True, eq=False)
class Results:
    counts: pd.DataFrame | None = field(repr=False)  # lang, train, test
    runs: dict[str, Run]
    sweeps: dict[str, Sweep]
    choice: TableChoice

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        """A run or sweep with no manifest is unfinished, and is left out."""
        folder, dataset = Path(folder), Path(folder, "dataset.csv")
        finished = sorted(path.parent for path in folder.glob("runs/*/manifest.json"))
        runs = {path.name: Run.find(path) for path in finished}
        sweeps = {
            p.parent.name: Sweep(p.parent, _manifest(p, "trials"), _scores(p.parent, "trial"))
            for p in sorted(folder.glob("sweeps/*/manifest.json"))
        }
        counts = _read_csv(dataset, ["lang"], ["train", "test"]) if dataset.exists() else None
        if counts is None and not runs and not sweeps:
            raise InputError(
                f"{folder}: no results here. Give a folder that holds dataset.csv, runs/ or "
                "sweeps/; `halluspan run` makes one, with notebooks 01, 02 and 04."
            )
        return cls(counts, runs, sweeps, TableChoice.load(folder, runs))

    def named(self, names: Sequence[str]) -> list[Run]:
        """Those of these runs that are finished. They must share their test set."""
        runs = [self.runs[name] for name in dict.fromkeys(names) if name in self.runs]
        check_comparable(*runs)
        return runs


def check_comparable(*runs: Run) -> None:
    """Ids alone do not tell two datasets apart."""
    for run in runs[1:]:
        if (a := runs[0].test_set) != (b := run.test_set):
            cause = f"{a[0]} and {b[0]}" if a[0] != b[0] else "their manifests' hashes differ"
            raise InputError(f"{runs[0].folder} and {run.folder} have different data: {cause}.")


def warning(scores: pd.DataFrame, baselines: Sequence[Run] = ()) -> str:
    """Words to put after a name, if this mean IoU is no better than marking all or nothing."""
    rules = {_TRIVIAL[b.name]: scores.id.map(b.scores.set_index("id").iou) for b in baselines}
    if "gold" in scores:  # older scores lack these columns, and the baselines make up for them
        rules["nothing"] = scores.gold == 0
    if "characters" in scores:
        rules["everything"] = (scores.gold / scores.characters).fillna(1)
    each = pd.DataFrame({**rules, "own": scores.iou}, dtype=float).dropna(axis=1)
    means = each.groupby(scores.lang.to_numpy()).mean().mean()
    means["own"] -= 0.0005  # a lead that three decimals do not show is none
    return "" if means.idxmax() == "own" else f" (no better than marking {means.idxmax()})"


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


def _scores(folder: Path, *keys: str) -> pd.DataFrame:
    scores = _read_csv(path := folder / "scores.csv", [*keys, "id", "lang"], METRICS)
    if (twice := scores.index[scores.filter([*keys, "set", "id"]).duplicated()]).size:
        raise InputError(f"{path}, line {twice[0] + 2}: the id {scores.id[twice[0]]} is repeated.")
    return scores


def _read_csv(path: Path, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    # Names such as `None` and `007` must stay as they are written.
    names = dict.fromkeys(("id", "lang", "trial", "check", "set", "kind"), str)
    try:
        table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values={"score": ""})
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
