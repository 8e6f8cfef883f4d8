"""Every training answer of RAGTruth (Niu et al. 2024; MIT) that its pinned copies hold.

LRP4RAG's copy has Llama 2's and Mistral's answers to questions, and FaithJudge's adds some by GPT
and some summaries. Both mix training and test answers, and they overlap.
"""

import json

from halluspan.data.records import GROUP_COLUMN, Record, Split
from halluspan.datasets.download import PINNED, pinned_file
from halluspan.datasets.ragtruth import from_own_files, load_ragtruth
from halluspan.errors import HalluspanError


def load(split: Split) -> list[Record]:
    if split == "test":
        return []
    train, test, poor = load_ragtruth("train"), load_ragtruth("test"), set()
    sources = pinned_file("lrp4rag/data/QA.jsonl")
    for name in PINNED["files"]:
        if name.startswith("lrp4rag/") and name.endswith("hallucination.jsonl"):
            path = pinned_file(name)
            train += from_own_files(sources, path, "train", "qa")
            test += from_own_files(sources, path, "test", "qa")
            for row in map(json.loads, path.read_bytes().splitlines()):
                if row["quality"] != "good":  # cut off, or a needless refusal
                    poor.add((f"ragtruth-qa-{row['source_id']}", row["response"]))
    keep_apart(train, test + load_ragtruth("test", "summary"))
    unique = {(record.extra[GROUP_COLUMN], record.answer): record for record in train}
    kept = (record for key, record in unique.items() if key not in poor)
    return sorted(kept, key=lambda record: record.extra[GROUP_COLUMN])


def keep_apart(train: list[Record], test: list[Record]) -> None:
    """The copies number their sources differently, so passages are compared as well as ids."""
    held_out = {key for record in test for key in (record.extra[GROUP_COLUMN], record.context)}
    for record in train:
        if held_out & {record.extra[GROUP_COLUMN], record.context}:
            raise HalluspanError(f"{record.id} would be trained on, but its source is a test one.")


if __name__ == "__main__":
    from export import export

    export("ragtruth_all", load)
