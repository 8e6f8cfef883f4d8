"""SummEdits (Laban et al. 2023; Apache-2.0): edited summaries of calls, meetings and articles.

Its annotators judged each summary as a whole. The spans are the words in which an unfaithful one
differs from the original summary, less the edits that a faithful one has too. Both of its splits
are trained on.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from halluspan.data.records import GROUP_COLUMN, Labels, Record, Split
from halluspan.datasets.download import PINNED, pinned_file
from halluspan.datasets.wrong_spans import WRONG_SPANS
from halluspan.files import digest, read_json

MOST_EDITS = 2
"""A summary with more is left out: some of them are harmless rewording."""
_INSERTION = "hallucinated_fact_insertion"
_WORD = re.compile(r"\w+(?:[.,'’]\w+)*|\S")


def load(split: Split) -> list[Record]:
    names = [name for name in PINNED["files"] if name.startswith("summedits/") and split == "train"]
    return [record for name in names for record in _records(pinned_file(name))]


def _records(path: Path) -> Iterator[Record]:
    genre = path.stem.removeprefix("summedits_")
    rows = {(row["doc"], row["summary"]): row for row in read_json(path)}
    edits = {key: list(_edits(row["original_summary"], key[1])) for key, row in rows.items()}
    harmless = {(key[0], edit) for key in rows if rows[key]["label"] for edit, _ in edits[key]}
    for number, ((document, summary), row) in enumerate(sorted(rows.items())):
        spans = [
            span for edit, span in edits[document, summary] if (document, edit) not in harmless
        ]
        if row["label"] or 0 < len(spans) <= MOST_EDITS:
            group = f"summedits-{digest(document)[:8]}"
            wrong = [{"start": start, "end": end, "kind": _kind(row)} for start, end in spans]
            extra = {GROUP_COLUMN: group, "genre": genre, WRONG_SPANS: wrong}
            labels = Labels.from_hard(spans)
            yield Record(summary, "", document, f"{group}-{number}", "en", labels, extra)


def _edits(original: str, summary: str) -> Iterator[tuple[tuple[str, str], tuple[int, int]]]:
    """The old and new words of each change, and its span. For a deletion, that is the next word."""
    old, found = _WORD.findall(original), list(_WORD.finditer(summary))
    new = [word[0] for word in found]
    for change, a, b, first, end in SequenceMatcher(None, old, new, False).get_opcodes():
        edit = " ".join(old[a:b]), " ".join(new[first:end])
        if change != "equal" and re.search(r"\w", "".join(edit)):
            marked = found[first:end] or [found[min(first, len(found) - 1)]]
            yield edit, (marked[0].start(), marked[-1].end())


def _kind(row: dict[str, Any]) -> str | None:
    """Edit types are given per summary, so a mixture of them says nothing of one span."""
    kinds = {"unsupported" if name == _INSERTION else "contradicted" for name in row["edit_types"]}
    return kinds.pop() if len(kinds) == 1 else None


if __name__ == "__main__":
    from export import export

    export("summedits", load)
