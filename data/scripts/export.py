"""What the scripts here share: writing each split of a set as a plain JSON Lines file."""

import argparse
import json
from pathlib import Path

from halluspan.datasets.registry import Loader
from halluspan.files import write_text
from halluspan.io.writers import record_row

MADE = Path(__file__).resolve().parents[1] / "made"
"""Git ignores it, since most of these sets hold other people's text."""


def export(name: str, load: Loader) -> None:
    parser = argparse.ArgumentParser(description=f"Write the set {name} as JSON Lines.")
    parser.add_argument("folder", nargs="?", type=Path, default=MADE, help=f"default: {MADE}")
    folder = parser.parse_args().folder
    for split in ("train", "test"):
        if records := load(split):
            path = folder / f"{name}.{split}.jsonl"
            rows = (json.dumps(record_row(record), ensure_ascii=False) for record in records)
            write_text(path, "".join(f"{row}\n" for row in rows))
            print(f"{path}: {len(records):,} answers")
