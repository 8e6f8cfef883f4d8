"""Write a registered dataset as plain JSON Lines: `python data/scripts/export.py NAME [FOLDER]`.

Each split goes to a file of its own, by default in `data/made`, which git ignores.
"""

import json
from pathlib import Path

from halluspan.datasets.registry import dataset
from halluspan.files import CHECKOUT, write_text
from halluspan.io.writers import record_row


def export(name: str, folder: Path = CHECKOUT / "data" / "made") -> None:
    for split in ("train", "test"):
        if records := dataset(name).load(split):
            path = folder / f"{name}.{split}.jsonl"
            rows = (json.dumps(record_row(record), ensure_ascii=False) for record in records)
            write_text(path, "".join(f"{row}\n" for row in rows))
            print(f"{path}: {len(records):,} answers")


if __name__ == "__main__":
    import typer

    typer.run(export)
