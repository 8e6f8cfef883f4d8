"""Which runs the paper's tables show: the optional tables.json in a folder of results."""

from pathlib import Path

from halluspan.files import write_json
from halluspan.settings import Settings

CHOICE_FILE = "tables.json"


class TableChoice(Settings):
    """Names of runs, in the order of their columns. One that has no results is left out."""

    table2: tuple[str, ...] = ()
    """Of several, each language shows the best. The first is the main run: by default `best`."""
    table4: tuple[str, ...] = ()
    """By default the runs that share a recipe and differ in backbone; in a tie, the paper's."""
    table5: tuple[str, ...] = ()
    """By default the run with the most features among those with a twin without evidence."""

    def save(self, results_dir: Path) -> None:
        write_json(results_dir / CHOICE_FILE, self.model_dump())
