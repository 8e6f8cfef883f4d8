"""A profile with its folders: how one notebook hands its work to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from halluspan.data.records import Record, Split
from halluspan.datasets.registry import Dataset, dataset
from halluspan.errors import HalluspanError, InputError
from halluspan.experiment.profile import Profile, profile_path
from halluspan.files import CHECKOUT, digest, file_digest, read_json, write_text
from halluspan.io.readers import read_records
from halluspan.io.writers import record_row, write_rows
from halluspan.probe.config import RunConfig
from halluspan.report.outcomes import MAIN_RUN, data_note

SPLITS: tuple[Split, ...] = ("train", "test")
Stage = Literal["dataset", "context"]


@dataclass(frozen=True)
class Study:
    profile: Profile
    out: Path
    """Working files and the report. It holds the dataset's text, so git ignores it."""
    results: Path
    keep_finished: bool = False
    homes: tuple[Path, ...] = (Path(),)
    """Where the profile's own data files are looked for."""

    @classmethod
    def open(
        cls, profile: str = "demo", out: str | Path | None = None, keep_finished: bool = False
    ) -> "Study":
        """Relative folders start at the working directory, or above the checkout's notebooks."""
        base = CHECKOUT if Path.cwd() == CHECKOUT / "notebooks" else Path.cwd()
        loaded, path = Profile.load(profile), profile_path(profile)
        folder = base / (out or Path("out") / path.stem)
        results = base / loaded.results if loaded.results else folder / "results"
        return cls(loaded, folder, results, keep_finished, (base, path.parent))

    @cached_property
    def dataset(self) -> Dataset:
        if isinstance(files := self.profile.data, str):
            return dataset(files)

        def load(split: Split) -> list[Record]:
            paths = [home / Path(getattr(files, split)).expanduser() for home in self.homes]
            path = next(filter(Path.exists, paths), paths[0])
            return list(read_records(path, columns=files.columns, labelled=True))

        return Dataset(load, "Your files")

    @property
    def source(self) -> str:
        return self.profile.data if isinstance(self.profile.data, str) else "files"

    @property
    def notice(self) -> str:
        return self.dataset.note or data_note(self.source, Path(self.profile.evidence).name)

    def provenance(self) -> dict[str, Any]:
        if self.dataset.hashes:
            hashes = self.dataset.hashes()
        else:
            hashes = {split: file_digest(self._path("dataset", split)) for split in SPLITS}
        if self.profile.evidence not in ("given", "recorded"):  # the data's hashes cover those
            hashes["evidence"] = digest(
                [r.context for split in SPLITS for r in self.records(split)]
            )
        found = {"source": self.source, "evidence": Path(self.profile.evidence).name}
        return found | {"hashes": hashes, "note": self.notice}

    def load_dataset(self) -> dict[Split, list[Record]]:
        """Notebook 01: read both splits, and save them and their counts."""
        splits = {split: self.dataset.load(split) for split in SPLITS}
        for split, records in splits.items():
            if not records:
                raise InputError(f"The data {self.source} has no {split} records.")
            self.save("dataset", split, records)
        rows = [(record.lang, split) for split in SPLITS for record in splits[split]]
        counts = pd.crosstab(*zip(*rows, strict=True), rownames=["lang"])[list(SPLITS)]
        write_text(self.results / "dataset.csv", counts.to_csv(lineterminator="\n"))
        if self.profile.tables:
            self.profile.tables.save(self.results)
        return splits

    def save(self, stage: Stage, split: Split, records: Sequence[Record]) -> None:
        write_rows(map(record_row, records), self.out / stage / f"{split}.jsonl")

    def records(self, split: Split, stage: Stage = "context") -> list[Record]:
        """The records of a split, by default with the evidence that notebook 02 found."""
        return list(read_records(self._path(stage, split), labelled=True))

    def predictions(self, run: str) -> Path:
        """Where a run's predictions for the test split are."""
        home = (
            self.results / "runs" if self.profile.runs[run].keep_predictions else self.out / "runs"
        )
        return home / run / "predictions.jsonl.gz"

    def trained(self, name: str | None) -> Path | None:
        """The detector that a run of this name has left in the output folder, if any."""
        folder = self.out / "detectors" / str(name)
        return folder if name in self.profile.runs and folder.is_dir() else None

    def finished(self) -> dict[str, Path]:
        """The predictions of this profile's runs, the main run's first."""
        main = [*(self.profile.tables.table2 if self.profile.tables else ()), MAIN_RUN]
        paths = {
            run: self.predictions(run)
            for run in [*main, *self.profile.runs]
            if run in self.profile.runs
        }
        if not (found := {run: path for run, path in paths.items() if path.exists()}):
            self.require(next(iter(paths.values())), "04_classifier")
        return found

    @property
    def shows_text(self) -> bool:
        """Other people's text stays out of notebooks that are kept with the results."""
        return self.dataset.shareable or not self.profile.keep_notebooks

    def keeps(self, folder: Path) -> bool:
        """With `keep_finished`: whether a run or sweep is there, with the profile's configs."""
        if not self.keep_finished or not (folder / "manifest.json").is_file():
            return False
        manifest = read_json(folder / "manifest.json")
        ignored: dict[str, Any] = {"features": {"revision": None}}
        if "trials" in manifest:
            ignored["partners"] = ()  # cross-validation never consults them
            wanted, made = self.profile.trials(folder.name), manifest["trials"]
        elif config := self.profile.configs().get(folder.name):
            wanted, made = {"": config}, {"": manifest}
        else:  # it has no config of ours: a baseline, or a trained detector
            return True
        return {name: config.changed(**ignored) for name, config in wanted.items()} == {
            name: RunConfig.parse(one["config"], folder).changed(**ignored)
            for name, one in made.items()
        }

    def require(self, path: Path, notebook: str) -> Path:
        if not path.exists():
            raise HalluspanError(
                f"{path} is missing. Notebook {notebook} makes it: run that first, "
                "with the same profile."
            )
        return path

    def _path(self, stage: Stage, split: Split) -> Path:
        maker = {"dataset": "01_dataset", "context": "02_context"}[stage]
        return self.require(self.out / stage / f"{split}.jsonl", maker)
