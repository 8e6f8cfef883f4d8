"""A profile with its folders: how one notebook hands its work to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from halluspan.data.records import Record
from halluspan.datasets.mushroom import data_hashes, load_benchmark
from halluspan.datasets.sample import BUNDLED, load_sample
from halluspan.errors import HalluspanError
from halluspan.experiment.profile import Profile, profile_path
from halluspan.files import CHECKOUT, file_digest, write_text
from halluspan.io.readers import read_records
from halluspan.io.writers import record_row, write_rows
from halluspan.report.outcomes import data_note

Split = Literal["train", "test"]
SPLITS: tuple[Split, ...] = ("train", "test")


@dataclass(frozen=True)
class Study:
    profile: Profile
    out: Path
    """Working files and the report. It holds the dataset's text, so git ignores it."""
    results: Path

    @classmethod
    def open(cls, profile: str = "demo", out: str | Path | None = None) -> "Study":
        """Relative folders start at the working directory, or above the checkout's notebooks."""
        base = CHECKOUT if Path.cwd() == CHECKOUT / "notebooks" else Path.cwd()
        loaded = Profile.load(profile)
        folder = base / (out or Path("out") / profile_path(profile).stem)
        return cls(loaded, folder, base / loaded.results if loaded.results else folder / "results")

    @property
    def notice(self) -> str:
        return data_note(self.profile.data, Path(self.profile.evidence).name)

    def provenance(self) -> dict[str, Any]:
        sample = self.profile.data == "sample"
        return {
            "source": self.profile.data,
            "evidence": Path(self.profile.evidence).name,
            "hashes": {"sample": file_digest(BUNDLED / "sample.jsonl")}
            if sample
            else data_hashes(),
        }

    def load_dataset(self) -> dict[Split, list[Record]]:
        """Notebook 01: read both splits, and save them and their counts."""
        load = load_sample if self.profile.data == "sample" else load_benchmark
        splits = {split: load(split) for split in SPLITS}
        for split, records in splits.items():
            self.save("dataset", split, records)
        rows = [(record.lang, split) for split in SPLITS for record in splits[split]]
        counts = pd.crosstab(*zip(*rows, strict=True), rownames=["lang"])[list(SPLITS)]
        write_text(self.results / "dataset.csv", counts.to_csv(lineterminator="\n"))
        return splits

    def save(
        self, stage: Literal["dataset", "context"], split: Split, records: Sequence[Record]
    ) -> None:
        write_rows(map(record_row, records), self.out / stage / f"{split}.jsonl")

    def records(
        self, split: Split, stage: Literal["dataset", "context"] = "context"
    ) -> list[Record]:
        """The records of a split, by default with the evidence that notebook 02 found."""
        maker = {"dataset": "01_dataset", "context": "02_context"}[stage]
        path = self.require(self.out / stage / f"{split}.jsonl", maker)
        return list(read_records(path, labelled=True))

    def require(self, path: Path, notebook: str) -> Path:
        if not path.exists():
            raise HalluspanError(
                f"{path} is missing. Notebook {notebook} makes it: run that first, "
                "with the same profile."
            )
        return path
