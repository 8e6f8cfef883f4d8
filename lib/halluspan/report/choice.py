"""Which runs the paper's tables show: a profile's `tables`, and tables.json in its results."""

from collections.abc import Collection
from itertools import product
from pathlib import Path

import yaml

from halluspan.files import read_json, shipped, write_json
from halluspan.settings import Settings

CHOICE_FILE = "tables.json"


class TableChoice(Settings):
    """Names of runs, in the order of their columns."""

    table2: tuple[str, ...] = ()
    """Each language shows the one with the highest IoU. By default those of table 4."""
    table4: tuple[str, ...] = ()
    """The smaller model, then the larger. By default those of table 2."""
    table4_no_context: tuple[str, ...] = ()
    """The same with no evidence, which table 4 shows while its own runs are unfinished."""
    table5: tuple[str, ...] = ()
    """A model with evidence, then without."""
    table5_smaller: tuple[str, ...] = ()
    """The same for the smaller model, which table 5 shows while its own runs are unfinished."""

    def save(self, results_dir: Path) -> None:
        write_json(results_dir / CHOICE_FILE, self.model_dump())

    @classmethod
    def load(cls, results_dir: Path, finished: Collection[str]) -> "TableChoice":
        """Several profiles share a folder, and the paper's own models come before any stand-in.

        So this is the first whose models are all `finished`, or else have begun, of the profile
        `paper`, the one that saved its choice last, and the profile `replication`.
        """
        path = results_dir / CHOICE_FILE
        saved = cls.parse(read_json(path) if path.exists() else {}, path)
        profiles = (shipped("notebooks") / f"profiles/{n}.yaml" for n in ("paper", "replication"))
        paper, stand_in = (cls.parse(yaml.safe_load(p.read_bytes())["tables"], p) for p in profiles)
        for enough, choice in product((all, any), (paper, saved, stand_in)):
            if (names := choice.table2 + choice.table4) and enough(n in finished for n in names):
                return choice
        return saved
