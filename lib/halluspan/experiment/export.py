"""Write a backbone's activations for other tools: safetensors, beside a table of the tokens."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save

from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.tokens import to_tokens
from halluspan.features.windows import Example
from halluspan.files import atomic, write_json
from halluspan.io.readers import read_records
from halluspan.progress import progress

EXPORT_FORMAT = 1


def export_features(
    records: Any,
    folder: str | Path,
    config: FeatureConfig | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Give the table of tokens. Each names its `file`, and its `row` in every tensor there.

    By default the features are the paper's five hooks on XLM-R base.
    """
    folder, checked = Path(folder).expanduser(), list(read_records(records, columns=columns))
    extractor = Extractor(config or FeatureConfig())
    widths, tables = extractor.widths | extractor.text_widths, []
    (folder / "features.json").unlink(missing_ok=True)  # written last: it vouches for the rest
    examples = filter(len, map(extractor.prepare, progress("records", checked)))
    for number, group in enumerate(extractor.groups(examples, most=4096)):
        with torch.no_grad():
            rows = torch.cat(extractor.activations(group, to_host=True)).float()
        text = torch.cat([torch.from_numpy(example.text_features) for example in group])
        parts = torch.cat([rows, text], dim=1).split(list(widths.values()), dim=1)
        name, tensors = f"activations-{number:05}.safetensors", map(np.ascontiguousarray, parts)
        with atomic(folder / name) as scratch:
            scratch.write_bytes(save(dict(zip(widths, tensors, strict=True))))
        tables.append(pd.concat(map(_tokens, group)).assign(file=name, row=range(len(rows))))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["id", "file"])
    if len({type(record.id) for record in checked}) > 1:  # a Parquet column has one type
        table["id"] = table["id"].astype(str)
    with atomic(folder / "tokens.parquet") as scratch:
        table.to_parquet(scratch, index=False)
    for old in folder.glob(f"activations-{'[0-9]' * 5}.safetensors"):
        if old.name not in set(table.file):
            old.unlink()
    revision = extractor.checkpoint.revision
    used = extractor.config.changed(revision=revision, precision=extractor.precision)
    facts = {"format_version": EXPORT_FORMAT, "features": used.model_dump(), "widths": widths}
    write_json(folder / "features.json", facts)
    return table


def _tokens(example: Example) -> pd.DataFrame:
    record, offsets = example.record, example.offsets
    texts = [record.answer[a:b].encode(errors="replace").decode() for a, b in offsets]
    table = pd.DataFrame({"id": record.id, "lang": record.lang, "start": offsets[:, 0]})
    hard = soft = None
    if labels := record.labels:
        hard = to_tokens(labels.mask(len(record.answer)), offsets) > 0.5
        soft = to_tokens(labels.probabilities(len(record.answer)), offsets)
    table = table.assign(end=offsets[:, 1], text=texts, label=hard, soft_label=soft)
    return table.astype({"label": "boolean", "soft_label": float})
