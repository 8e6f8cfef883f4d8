"""A profile with its folders: how one notebook hands its work to the next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from halluspan.data.records import Record, Split
from halluspan.datasets.registry import Dataset, dataset
from halluspan.datasets.sample import write_documents
from halluspan.errors import HalluspanError, InputError
from halluspan.evidence.retrieve import Retriever
from halluspan.experiment.profile import Profile, profile_path
from halluspan.files import CHECKOUT, digest, file_digest, read_json
from halluspan.io.readers import read_records
from halluspan.io.writers import record_row, write_rows
from halluspan.probe.config import RunConfig

SPLITS: tuple[Split, ...] = ("train", "test")
Stage = Literal["dataset", "context"]
_EVIDENCE = {
    "given": "The evidence is each record's own context.",
    "recorded": "The evidence is a search-backed LLM's recorded answer, cleaner than snippets.",
    "recorded-search": "The evidence is search results that another team, NCL-UoR, recorded.",
}


@dataclass(frozen=True)
class Study:
    profile: Profile
    out: Path
    """Working files and the report. It holds the dataset's text, so git ignores it."""
    results: Path
    keep_finished: bool = False
    skip: Collection[str] = ()
    """Runs and sweeps that are not to be made this time."""
    homes: tuple[Path, ...] = (Path(),)
    """Where the profile's own data files are looked for."""

    @classmethod
    def open(
        cls,
        profile: str = "demo",
        out: str | Path | None = None,
        keep_finished: bool = False,
        skip: Collection[str] = (),
    ) -> "Study":
        """Relative folders start at the working directory, or above the checkout's notebooks."""
        base = CHECKOUT if Path.cwd() == CHECKOUT / "notebooks" else Path.cwd()
        loaded, path = Profile.load(profile), profile_path(profile)
        folder = base / (out or Path("out") / path.stem)
        results = base / loaded.results if loaded.results else folder / "results"
        return cls(loaded, folder, results, keep_finished, skip, (base, path.parent))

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
        """What a reader must know about any figure from this data and this evidence."""
        evidence = Path(self.profile.evidence).name
        return self.dataset.note or _EVIDENCE.get(evidence, f"The evidence comes from {evidence}.")

    @property
    def shows_text(self) -> bool:
        """Other people's text stays out of notebooks that are kept with the results."""
        return self.dataset.shareable or not self.profile.keep_notebooks

    @property
    def search_facts(self) -> Path:
        """Who wrote the queries, and how many searches failed. Notebook 02 writes it last."""
        return self.out / "context" / "search.json"

    def read(self, split: Split) -> list[Record]:
        if not (records := self.dataset.load(split)):
            raise InputError(f"The data {self.source} has no {split} records.")
        return records

    def retriever(self) -> Retriever | None:
        """None if the records keep their own context."""
        if (source := self.profile.evidence) == "given":
            return None
        options = self.profile.search.model_dump(exclude_unset=True)
        place = write_documents(self.out / "documents") if source == "sample" else source
        return Retriever(place, **{"results": self.profile.hits_per_query} | options)

    def provenance(self) -> dict[str, Any]:
        if self.dataset.hashes:
            hashes = self.dataset.hashes()
        else:
            hashes = {split: file_digest(self._path("dataset", split)) for split in SPLITS}
        if self.profile.evidence not in ("given", "recorded"):  # the data's hashes cover those
            contexts = [record.context for split in SPLITS for record in self.records(split)]
            hashes["evidence"] = digest(contexts)
        found = {"source": self.source, "evidence": Path(self.profile.evidence).name}
        return found | read_json(self.search_facts) | {"hashes": hashes, "note": self.notice}

    def save(self, stage: Stage, split: Split, records: Sequence[Record]) -> None:
        write_rows(map(record_row, records), self._path(stage, split))

    def records(self, split: Split, stage: Stage = "context") -> list[Record]:
        """The records of a split, by default with the evidence that notebook 02 found."""
        self.require("01_dataset" if stage == "dataset" else "02_context")
        return list(read_records(self._path(stage, split), labelled=True))

    def predictions(self, run: str) -> Path:
        """Where a run's predictions for the test split are."""
        home = self.results if self.profile.runs[run].keep_predictions else self.out
        return home / "runs" / run / "predictions.jsonl.gz"

    def trained(self, name: str | None) -> Path | None:
        """The detector that a run of this name has left in the output folder, if any."""
        folder = self.out / "detectors" / str(name)
        return folder if name in self.profile.runs and folder.is_dir() else None

    def finished(self) -> dict[str, Path]:
        """The predictions of this profile's finished runs, those of its table 2 first."""
        first = self.profile.tables.table2 if self.profile.tables else ()
        paths = {run: self.predictions(run) for run in [*first, *self.profile.runs]}
        return {run: path for run, path in paths.items() if path.exists()}

    def makes(self, folder: Path) -> bool:
        """Whether a run or sweep is to be made: it is not skipped, and not kept as finished."""
        if folder.name in self.skip:
            return False
        if not self.keep_finished or not (folder / "manifest.json").is_file():
            return True
        manifest = read_json(folder / "manifest.json")
        ignored: dict[str, Any] = {"features": {"revision": None}}
        if "trials" in manifest:
            ignored["partners"] = ()  # cross-validation never consults them
            wanted, made = self.profile.trials(folder.name), manifest["trials"]
        elif (run := self.profile.runs.get(folder.name)) and not run.detector:
            wanted, made = {"": self.profile.config(folder.name)}, {"": manifest}
        else:  # it has no config of ours: a baseline, or a trained detector
            return False
        return {name: config.changed(**ignored) for name, config in wanted.items()} != {
            name: RunConfig.parse(one["config"], folder).changed(**ignored)
            for name, one in made.items()
        }

    def require(self, notebook: str) -> None:
        """Name all the notebooks, up to this one, whose work is not there yet."""
        done = {
            "01_dataset": self._path("dataset", "test").exists(),
            "02_context": self.search_facts.exists(),
            "04_classifier": notebook < "04" or self.finished(),
        }
        if missing := [name for name in done if name <= notebook and not done[name]]:
            raise HalluspanError(
                f"Run {', then '.join(missing)} first, with the same profile and output folder "
                f"({self.out}). `halluspan run` executes them all."
            )

    def _path(self, stage: Stage, split: Split) -> Path:
        return self.out / stage / f"{split}.jsonl"
