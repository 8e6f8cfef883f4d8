"""Detectors with no model, scored like any run: what a trained one has to beat."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from halluspan.data.records import Labels, Record, true_runs
from halluspan.experiment.runs import write_results
from halluspan.experiment.study import Study
from halluspan.metrics import score_records
from halluspan.probe.calibration import HeldOut, fit_decoder
from halluspan.probe.config import DecodingConfig
from halluspan.text import WORD, fold, words

# Byte-level tokenizers spell a printable byte as itself, and the others from U+0100 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + place): byte for place, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}
_RAW_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_SPACE = b" \t\n\r\v\f"


def execute_baselines(study: Study) -> list[Path]:
    """Write a run for each baseline; for the logits only if the records have some that align."""
    if study.keeps(study.results / "runs" / "baseline-mark-all"):
        return sorted(study.results.glob("runs/baseline-*"))
    test = study.records("test")
    rules = {
        "mark-all": (mark_all, "Marks every character."),
        "mark-none": (lambda record: Labels(), "Marks nothing."),
        "absent-words": (
            absent_words,
            "Marks the words that are in neither the evidence nor the question.",
        ),
    }
    folders = [
        _write(study, name, test, list(map(rule, test)), description=description)
        for name, (rule, description) in rules.items()
    ]
    training, covered = _aligned(study.records("train")), _aligned(test)
    if training and covered:
        decoder = fit_decoder(training, DecodingConfig())
        description = (
            "Marks the tokens whose logit in the generating model is low for their answer, with a "
            f"threshold chosen on {len(training):,} training answers. It is scored only where "
            f"tokens, logits and text align: {len(covered):,} of {len(test):,} test answers."
        )
        records = [one.record for one in covered]
        labels = [decoder.labels(one.raw) for one in covered]
        facts = {
            "description": description,
            "decoder": decoder.model_dump(),
            "coverage": {"aligned": len(covered), "answers": len(test)},
        }
        folders.append(_write(study, "logits", records, labels, **facts))
    return folders


def mark_all(record: Record) -> Labels:
    return Labels.from_hard([(0, len(record.answer))] if record.answer else [])


def absent_words(record: Record) -> Labels:
    """Words are compared without case or accents. The space between two absent ones is marked."""
    known = {*words(record.context), *words(record.question)}
    marked = np.zeros(len(record.answer), dtype=bool)
    last = None
    for word in WORD.finditer(record.answer):
        if fold(word[0]) not in known:
            joined = last is not None and record.answer[last : word.start()].isspace()
            marked[last if joined else word.start() : word.end()] = True
            last = word.end()
    return Labels.from_hard(true_runs(marked))


def doubt(record: Record) -> np.ndarray | None:
    """Per character, from 0 to 1, how low its token's logit is; None if they do not align.

    They align if there is one logit per token and the tokens spell the answer, white space aside.
    Logits are standardised within the answer, as each generating model has a scale of its own.
    """
    tokens, logits = (record.extra.get(f"model_output_{key}") for key in ("tokens", "logits"))
    if not tokens or not logits or len(tokens) != len(logits):
        return None
    characters = [_solid(c.encode(errors="surrogatepass")) for c in record.answer]
    if not (text := b"".join(characters)):
        return None
    for spell in (_plain_bytes, _byte_level):
        pieces = [_solid(spell(token)) for token in tokens]
        if (start := b"".join(pieces).find(text)) >= 0:
            break
    else:
        return None
    token_of_byte = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))[start:]
    # White space has no bytes left, so it goes with the token after it.
    first_bytes = np.cumsum([0, *map(len, characters[:-1])]).clip(max=len(text) - 1)
    token_of = token_of_byte[first_bytes]
    values = np.array(logits, dtype=float)
    used = values[np.unique(token_of)]
    if not np.isfinite(used).all():
        return None
    return expit((used.mean() - values[token_of]) / (used.std() or 1))


def _solid(text: bytes) -> bytes:
    return text.translate(None, _SPACE)


def _plain_bytes(token: str) -> bytes:
    if raw := _RAW_BYTE.fullmatch(token):
        return bytes.fromhex(raw[1])
    return token.replace("▁", " ").encode(errors="surrogatepass")


def _byte_level(token: str) -> bytes:
    if set(token) <= _BYTE_OF.keys():
        return bytes(_BYTE_OF[character] for character in token)
    return _plain_bytes(token)


def _aligned(records: Sequence[Record]) -> list[HeldOut]:
    return [HeldOut(r, raw, "given", 1) for r in records if (raw := doubt(r)) is not None]


def _write(
    study: Study, name: str, records: Sequence[Record], labels: Sequence[Labels], **facts: Any
) -> Path:
    folder = study.results / "runs" / f"baseline-{name}"
    return write_results(study, folder, {"scores": score_records(records, labels)}, **facts)
