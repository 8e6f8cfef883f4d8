"""The features step as one object: records in, a matrix per answer out."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import torch

from halluspan.backbone import anatomy
from halluspan.backbone.checkpoint import locate
from halluspan.backbone.device import cpu_floats, free_memory, pick_device, pick_precision
from halluspan.backbone.lens import LensBackend
from halluspan.backbone.loading import Adapt, load_backend
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.activations import ActivationReader, Sharer
from halluspan.features.config import FeatureConfig
from halluspan.features.kinds import KINDS, Kind, as_rows, kind_of, source_of, text_kinds
from halluspan.features.parts import PartPrompter
from halluspan.features.tokens import load_tokens
from halluspan.features.validity import checked_names
from halluspan.features.windows import Example, Prompter
from halluspan.files import code_key, digest

GROUP_VALUES = 2**26
"""Feature values held at once while streaming: 256 MB in fp32."""
GPU_GROUPS = 16
"""How much larger a GPU's groups may be, so that even the widest features fill its batches."""
GROUP_SHARE = 1 / 8
"""Of a card's free memory. Three groups are alive at once, beside a batch and the head's pass."""
_code = code_key("backbone/*.py", "features/*.py")


class Extractor:
    """A backbone and a feature config. The weights load when first needed. Threads may share it.

    `adapt` may change the model, to merge or attach adapters, before its precision is set.
    """

    def __init__(
        self, config: FeatureConfig, device: str | None = None, adapt: Adapt | None = None
    ) -> None:
        self.config, self._adapt = config, adapt
        self.device = pick_device(device)
        self.precision = pick_precision(config.precision, self.device)
        if config.backend == "transformer_lens":
            if config.precision == "int8" or adapt:
                raise InputError("int8 and adapters need `backend: hooks`.")
            self.precision = "bf16" if config.precision == "bf16" else "fp32"
        self.checkpoint = found = locate(config.backbone, config.revision)
        self.names = checked_names(config, found)
        self.tokens = load_tokens(found.folder, found.revision)
        prompter = PartPrompter if config.prompt == "entailment" else Prompter
        self._prompter = prompter(self.tokens, config)
        self._reader: ActivationReader | None = None
        self._loading = threading.Lock()

    def prepare(self, record: Record) -> Example:
        """The record's windows, and the features that need no model."""
        example = self._prompter(record)
        columns = [np.zeros((len(example), 0), dtype=np.float32)]
        for name, width in self.text_widths.items():
            values = KINDS[name].function(example) if example else np.zeros((0, width))
            columns.append(as_rows(name, np.asarray(values).copy(), len(example)).numpy())
            _check_width(name, columns[-1].shape[-1], width)
        return replace(example, text_features=np.hstack(columns, dtype=np.float32))

    @property
    def reader(self) -> ActivationReader:
        with self._loading:
            self._reader = self._reader or self._load()
        return self._reader

    def _load(self) -> ActivationReader:
        found, device, precision = self.checkpoint, self.device, self.precision
        if self.config.backend == "transformer_lens":
            dtype = torch.bfloat16 if precision == "bf16" else torch.float32
            return ActivationReader(LensBackend(found.folder, dtype, device), self.names, device)
        hooks = list(dict.fromkeys(map(source_of, self.names)))
        backend = load_backend(found, hooks, self.config.window, precision, device, self._adapt)
        # Rounding magnifies the last-bit changes that padding causes, so int8 never pads.
        padding = 0 if precision == "int8" else 0.1 if device.type == "cpu" else 0.3
        return ActivationReader(backend, self.names, device, padding)

    @property
    def widths(self) -> dict[str, int]:
        """Values per token under each name that comes from the backbone."""
        if not self.reader.widths:
            with torch.no_grad():
                self.activations([self._prompter(Record("a"))])
            for name, found in self.reader.widths.items():
                if kind := kind_of(name):
                    _check_width(name, found, kind.columns(self.checkpoint.config))
        return self.reader.widths

    @property
    def width(self) -> int:
        return sum(self.widths.values())

    @property
    def text_widths(self) -> dict[str, int]:
        """The same for the features that come from the text, and end the feature vector."""
        return {n: KINDS[n].columns(self.checkpoint.config) for n in text_kinds(self.config)}

    @property
    def kinds(self) -> list[Kind]:
        """The kind of each derived feature, in the order of their columns."""
        return list(filter(None, map(kind_of, [*self.names, *text_kinds(self.config)])))

    @property
    def derived_width(self) -> int:
        """How many columns at the end of the feature vector come from feature kinds."""
        return sum(kind.columns(self.checkpoint.config) for kind in self.kinds)

    @cached_property
    def arithmetic(self) -> str:
        """A hash of the model and of how it is read, whichever hooks are asked for."""
        model = (self.checkpoint.revision, self.config.backend, self.precision, self.device.type)
        return digest(model, str(cpu_floats()), repr(anatomy.ANATOMIES), _code())

    def key(self, example: Example) -> str:
        """A hash of everything that determines an example's activations."""
        return digest(self.arithmetic, [list(vars(window).values()) for window in example.windows])

    def activations(
        self, examples: Sequence[Example], to_host: bool = False, share: Sharer | None = None
    ) -> list[torch.Tensor]:
        """One (answer tokens, width) matrix per example."""
        windows = [window for example in examples for window in example.windows]
        parts = iter(self.reader(windows, to_host, share))
        return [
            torch.cat(list(islice(parts, len(example.windows)))) if example else torch.empty(0, 0)
            for example in examples
        ]

    def groups(self, examples: Iterable[Example], most: int = 64) -> Iterator[list[Example]]:
        """Consecutive examples: enough to sort into even batches, few enough to hold at once."""
        scale, width = 1 if self.device.type == "cpu" else GPU_GROUPS, self.width
        value_bytes = 4 if self.precision == "fp32" else 2
        limit = min(GROUP_VALUES * scale, GROUP_SHARE * free_memory(self.device) / value_bytes)
        group: list[Example] = []
        values = 0
        for example in examples:
            group.append(example)
            # A long context weighs too: its passage index lives as long as the example.
            values += len(example) * width + 32 * scale * len(example.record.context)
            if len(group) == most * scale or values >= limit:
                yield group
                group, values = [], 0
        if group:
            yield group


def _check_width(name: str, found: int, declared: int) -> None:
    if found != declared:
        raise InputError(f"The feature {name} gives {found} values a token, not its {declared}.")
